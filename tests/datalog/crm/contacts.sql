CREATE VIEW mart.contacts AS
WITH cleaned AS (
    SELECT
        id,
        lower(email) AS address
    FROM raw.users
    WHERE country = 'NO'
)
SELECT * FROM cleaned;
