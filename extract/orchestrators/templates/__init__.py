"""Jinja, as Airflow or the code itself renders it."""
