terms:
  - name: Customer
    kind: entity
    synonyms: [shopper, buyer]
    definition: Someone who has opened an account, whether or not they have ordered.
    columns: [customers.customer_id]

  - name: Lifetime value
    kind: measure
    synonyms: [LTV, customer value]
    definition: All that a customer has spent, after discounts.
    owner: Finance
    status: approved
    approved_on: 2025-06-02
    columns: [customers.lifetime_value]
    grain: customer
    required_filters:
      - raw_orders.status <> 'cancelled'

  - name: Email address
    synonyms: [contact]
    sensitivity: pii
    columns: [customers.email]
