CREATE VIEW mart.mailing AS
SELECT
    c.address AS recipient,
    o.amount
FROM mart.contacts AS c
JOIN raw.orders AS o ON o.user_id = c.id;

CREATE VIEW mart.volume AS
SELECT count(*) AS letters FROM mart.mailing;
