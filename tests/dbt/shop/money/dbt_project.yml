name: money
vars:
  rate_column: buy_rate
models:
  money:
    +schema: ledger
