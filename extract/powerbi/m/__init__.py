"""Power Query: M is evaluated with tables as symbols, and each step becomes a CTE."""
