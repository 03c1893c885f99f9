dataset = "billing"
prefix  = "pg_"
