snapshots:
  - name: customer_history
    relation: source('crm', 'customers')
    config: {strategy: check, unique_key: id, check_cols: [email]}
