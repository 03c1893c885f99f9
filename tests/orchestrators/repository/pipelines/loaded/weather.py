from dagster import asset


@asset
def stations():
    return []


@asset
def readings(stations):
    return stations
