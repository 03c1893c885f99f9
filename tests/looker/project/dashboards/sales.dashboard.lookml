- dashboard: frame
  extension: required
  filters:
    - name: Country
      type: field_filter
      model: store
      explore: purchases
      field: buyer.country

- dashboard: sales
  extends: frame
  elements:
    - name: trend
      model: store
      explore: purchases
      fields: [purchases.placed_month, purchases.paid_share]
      filters:
        purchases.period: 30 days
      sorts: [purchases.placed_month desc]
