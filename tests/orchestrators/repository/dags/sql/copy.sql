INSERT INTO {{ params.layer }}.{{ params.table }} (id)
SELECT id FROM landing.{{ params.table }}
WHERE day = '{{ ds }}'
