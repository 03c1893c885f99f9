create view vans as select van_weight, plate, label, seats from raw.fleet.ora_vans;
create view scratch as select x from raw.fleet.ora_tmp1;
create view unprefixed as select y from raw.fleet.drivers;
create view slips as select net, bank_code from raw.pay.slips;
