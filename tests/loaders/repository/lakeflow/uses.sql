create view machines as select serial from raw.plant.machines;
create view faults as select code from raw.plant_quality.faults;
