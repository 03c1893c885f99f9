create view staff as select ssn, team, _fivetran_synced from raw.erp_hr.staff;
create view stock as select units from raw.erp_stores.stock;
create view sickness as select days from raw.erp_hr.sickness;
create view audit_log as select who from raw.erp_audit.log;
create view costs as select cost_micros from raw.ads.campaign_stats;
create view keywords as select word from raw.ads.keyword;
create view budget as select amount from raw.sheets.budget;
