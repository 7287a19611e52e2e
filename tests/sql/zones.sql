-- Patterns print and read what people call a zone.
SET TIME ZONE 'Europe/Berlin';
SELECT current_timezone(), date_format(TIMESTAMP '2024-07-01', 'z|zzzz|O|OOOO'), date_format(TIMESTAMP '2024-01-01', 'z');
--> Europe/Berlin,CEST|Central European Summer Time|GMT+2|GMT+02:00,CET
SET TIME ZONE 'UTC';
SELECT to_timestamp('2024-07-01 12 ' || zone || '!', "yyyy-MM-dd HH z'!'")
FROM VALUES (1, 'EDT'), (2, 'Pacific Daylight Time'), (3, 'Asia/Kathmandu'), (4, 'UTC'), (5, 'GMT-03:30'), (6, 'CEST') v(n, zone) ORDER BY n;
--> 2024-07-01 16:00:00
--> 2024-07-01 19:00:00
--> 2024-07-01 06:15:00
--> 2024-07-01 12:00:00
--> 2024-07-01 15:30:00
--> 2024-07-01 10:00:00
SELECT to_timestamp('2024 GMT+5:30', 'yyyy O'), try_to_timestamp('2024 ??', 'yyyy z'), to_date('0044 BC', 'yyyy G'), date_format(now(), 'z|zzzz|O');
--> 2023-12-31 18:30:00,,-0043-01-01,UTC|Coordinated Universal Time|GMT
SELECT to_timestamp('2024 ??', 'yyyy z');
--> error: does not fit the pattern
--> condition: CANNOT_PARSE_TIMESTAMP
