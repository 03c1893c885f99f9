name: shop
profile: shop

models:
  shop:
    staging:
      +materialized: view
    marts:
      +materialized: table

# So that dbt can run before the first sync of loaders/helpdesk.yaml.
on-run-start:
  - create schema if not exists helpdesk
  - create table if not exists helpdesk.tickets (id int, customer_id int, refund_cents int)
