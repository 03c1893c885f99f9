create view outside_dbt as select id from analytics.stg_orders;
