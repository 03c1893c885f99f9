sources:
  - name: shop
    tables:
      - name: orders
