create view marts.people_report as select id, full_name, mail_hash, phone from raw.tap_chat.people;
create view eu_rooms as select id, title from raw.tap_chat_eu.rooms;
create view devices as select model from raw.app.devices;
create view sessions as select began from raw.app.sessions;
