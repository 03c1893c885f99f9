create view wards as select floor from raw.hospital.wards;
create view nurses as select grade from raw.hospital.nurses;
create view winds as select wind__speed from raw.weather_dataset.hourly;
create view sensors as select kind, _dlt_parent_id from raw.weather_dataset.stations__sensors;
