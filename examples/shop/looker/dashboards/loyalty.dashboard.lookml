- dashboard: loyalty
  title: Loyalty
  elements:
    - name: refunds_by_level
      type: looker_bar
      model: shop
      explore: members
      fields: [members.level, members.total_refunded]
