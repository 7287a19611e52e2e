CREATE NAMESPACE n;
CREATE TABLE n.t (id INT, at TIMESTAMP) PARTITIONED BY (hours(at));
INSERT INTO n.t VALUES (1, TIMESTAMP '2023-12-31 18:29:59Z'), (2, TIMESTAMP '2023-12-31 18:30:00Z'),
  (3, TIMESTAMP '2024-01-01 18:29:59Z'), (4, TIMESTAMP '2024-01-01 18:30:00Z');

-- Midnight falls within a partition.
SET TIME ZONE '+05:30';
SELECT current_timezone(), at, CAST(at AS DATE), CAST(at AS TIMESTAMP_NTZ), year(at), day(at), minute(at), date_trunc('hour', at) FROM n.t WHERE id < 3 ORDER BY id;
--> +05:30,2023-12-31 23:59:59,2023-12-31,2023-12-31 23:59:59,2023,31,59,2023-12-31 23:00:00
--> +05:30,2024-01-01 00:00:00,2024-01-01,2024-01-01 00:00:00,2024,1,0,2024-01-01 00:00:00
SELECT id FROM n.t WHERE CAST(at AS DATE) = DATE '2024-01-01' ORDER BY id;
--> 2
--> 3
SELECT id FROM n.t WHERE at >= DATE '2024-01-02';
--> 4
SELECT unix_seconds(TIMESTAMP '1970-01-01'), TIMESTAMP 'epoch', TIMESTAMP_NTZ 'epoch', hour(TIMESTAMP 'today'), convert_timezone('UTC', TIMESTAMP_NTZ '2024-01-01 00:00');
--> -19800,1970-01-01 05:30:00,1970-01-01 00:00:00,0,2023-12-31 18:30:00

SET TIME ZONE 'GMT+5:45';
SELECT current_timezone(), CAST(at AS TIMESTAMP_NTZ), date_format(at, 'VV|z|O|ZZZZ') FROM n.t WHERE id = 2;
--> GMT+05:45,2024-01-01 00:15:00,GMT+05:45|GMT+05:45|GMT+5:45|GMT+05:45
SET spark.sql.session.timeZone;
--> spark.sql.session.timeZone,GMT+5:45
SET TIME ZONE INTERVAL '-00:00:01' HOUR TO SECOND;
SELECT current_timezone(), at, CAST(at AS TIMESTAMP_NTZ) FROM n.t WHERE id = 2;
--> -00:00:01,2023-12-31 18:29:59,2023-12-31 18:29:59
SET TIME ZONE INTERVAL 9 HOURS 30 MINUTES;
SELECT current_timezone();
--> +09:30

-- A zone that is refused leaves the last one.
SET TIME ZONE INTERVAL 19 HOURS;
--> error: at most 18 hours
--> condition: INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE
SET TIME ZONE 'GMT+19';
--> error: unknown time zone 'GMT+19'
--> condition: INVALID_CONF_VALUE.TIME_ZONE
SELECT at FROM n.t WHERE id = 2;
--> 2024-01-01 04:00:00
SELECT from_utc_timestamp(at, 'Nowhere') FROM n.t;
--> error: unknown time zone 'Nowhere'
--> condition: INVALID_TIMEZONE

-- Patterns print and read what people call a zone.
SET TIME ZONE 'europe/berlin';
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
