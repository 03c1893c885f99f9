"""Airflow 2 and 3, with Cosmos and gusty."""
