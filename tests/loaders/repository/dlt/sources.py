import dlt
from dlt.sources.rest_api import rest_api_source
from dlt.sources.sql_database import sql_database

TABLES = ["Wards", "beds"]


def load_hospital():
    pipeline = dlt.pipeline("hospital", destination="snowflake", dataset_name="Hospital")
    source = sql_database("postgresql://u:hunter2-dlt@db.example.com/h", schema="care")
    pipeline.run(source.with_resources(*TABLES))


def load_weather():
    source = rest_api_source(
        {
            "client": {"base_url": "https://example.com", "auth": {"token": "hunter2-rest"}},
            "resources": ["stations", {"name": "readings", "table_name": "hourly"}],
        },
        name="meteo",
    )
    dlt.pipeline(pipeline_name="weather", destination="snowflake").run(source)
