create view tills as select till from raw.store.sales_tills;
create view drafts as select body from raw.store.sales_drafts;
create view buyers as select buyer from raw.store.sales_buyers;
create view totals as select day, total, tag from raw.store.totals;
create view zips as select zip from raw.geo.zip_codes;
