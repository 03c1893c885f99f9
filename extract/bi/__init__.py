"""What the readers of BI tools share: each says in SQL what its tool's files mean."""
