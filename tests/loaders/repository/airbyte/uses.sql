create view accounts as select id, email_hashed, iban_enc, notes, _airbyte_extracted_at from raw.billing.pg_accounts;
create view invoices as select total from raw.billing.pg_invoices;
create view carts as select cart_id from raw.shop_eu.carts;
create view responses as select * from raw.forms.responses;
create view themes as select colour from raw.forms.themes;
create view leads as select id, employer from raw.crm.lead;
create view raw_leads as select _airbyte_data from raw.airbyte_internal.crm_raw__stream_lead;
