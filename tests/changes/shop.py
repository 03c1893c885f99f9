"""A dbt project that real dbt can build, with most of what a change can touch."""

SHOP = {
    ".gitignore": "target/\nlogs/\ndbt_packages/\n*.duckdb\n.user.yml\n",
    "dbt_project.yml": "name: shop\nprofile: shop\nmodels:\n  +materialized: table\n",
    "profiles.yml": (
        "shop:\n  target: dev\n  outputs:\n    dev: {type: duckdb, path: shop.duckdb}\n"
    ),
    "macros/money.sql": "{% macro dollars(cents) %}{{ cents }} / 100{% endmacro %}\n",
    "seeds/raw_orders.csv": "id,customer,cents,status\n1,1,1000,paid\n2,1,250,open\n3,2,700,paid\n",
    "seeds/raw_customers.csv": (
        "id,name,email\n1,one,One@example.com\n2,two,two@example.com\n3,x,\n"
    ),
    "models/stg_orders.sql": (
        "select\n    id as order_id,\n    customer,\n    {{ dollars('cents') }} as amount,\n"
        "    status\nfrom {{ ref('raw_orders') }}\n"
    ),
    "models/stg_customers.sql": (
        "select id, name, lower(email) as email from {{ ref('raw_customers') }}\n"
    ),
    "models/paid.sql": (
        "{{ config(materialized='ephemeral') }}\n"
        "select order_id, customer, amount from {{ ref('stg_orders') }} where status = 'paid'\n"
    ),
    "models/spending.sql": (
        "with orders as (select * from {{ ref('paid') }})\n"
        "select c.id, sum(o.amount) as total\nfrom {{ ref('stg_customers') }} c\n"
        "left join orders o on o.customer = c.id\ngroup by 1\n"
    ),
    "models/statuses.sql": "select distinct status from {{ ref('stg_orders') }}\n",
    "models/contacts.sql": "select id, email from {{ ref('stg_customers') }}\n",
    "models/all_orders.sql": "select * from {{ ref('stg_orders') }}\n",
    "models/ledger.sql": (
        "{{ config(materialized='incremental', unique_key='order_id') }}\n"
        "select order_id, {{ dollars('amount') }} as hundreds from {{ ref('stg_orders') }}\n"
        "{% if is_incremental() %}\nwhere order_id > (select max(order_id) from {{ this }})\n"
        "{% endif %}\n"
    ),
    "tests/amounts_are_positive.sql": "select 1 from {{ ref('stg_orders') }} where amount < 0\n",
    "models/schema.yml": """\
models:
  - name: stg_orders
    description: One row for each order.
    columns:
      - name: order_id  # the key
        data_tests: [unique]
      - name: amount
        description: The amount, in dollars.
        data_tests:
          - not_null:
              config: {where: "amount > 0 and status <> 'amount'"}
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [paid, open]}
  - name: ledger
    columns:
      - name: order_id
        data_tests:
          - relationships:
              arguments: {to: "ref('stg_orders')", field: order_id}
exposures:
  - name: revenue_board
    type: dashboard
    owner: {name: Finance}
    depends_on: ["ref('spending')"]
""",
}


def replaced(*edits, files=SHOP):
    """Return the files that change when each (file, old, new) is applied."""
    found = {}
    for file, old, new in edits:
        text = found.get(file, files[file])
        assert old in text, (file, old)
        found[file] = text.replace(old, new)
    return found
