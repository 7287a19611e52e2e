-- TIME has a precision, and a cast drops the digits past it.
SELECT typeof(TIME '07:15'), typeof(CAST('07:15' AS TIME(2))), CAST('07:15:09.98765' AS TIME(2));
--> time(6),time(2),07:15:09.98
SELECT CAST(t AS TIME(0)), CAST(t AS TIME WITHOUT TIME ZONE), time('7:5') FROM VALUES (TIME '23:59:59.75') v(t);
--> 23:59:59,23:59:59.75,07:05:00
SELECT typeof(coalesce(CAST('1:00' AS TIME(1)), CAST('1:00' AS TIME(4)))), CAST('1:00' AS TIME(0)) = '1:00:00.5';
--> time(4),false
SELECT CAST('07:15' AS TIME(7));
--> error: precision
--> condition: UNSUPPORTED_TIME_PRECISION
SELECT TIME '12:10 am', TIME '12:10:00 PM', TIME 'T4:05:06.5pm', try_cast('0:10 AM' AS TIME), try_cast('13:00 PM' AS TIME);
--> 00:10:00,12:10:00,16:05:06.5,,
SELECT TIME '25:00';
--> error: '25:00' is not a valid time
--> condition: INVALID_TYPED_LITERAL

-- As a number it counts seconds.
SELECT CAST(t AS INT), CAST(t AS DECIMAL(6, 1)), try_cast(t AS TINYINT) FROM VALUES (TIME '01:00:01.96') v(t);
--> 3601,3602.0,
SELECT CAST(TIME '20:00' AS SMALLINT);
--> error: out of range for smallint
--> condition: CAST_OVERFLOW
SELECT CAST(TIME '20:00' AS DOUBLE);
--> error: does not convert

-- A column keeps microseconds, whatever precision it was declared with.
CREATE NAMESPACE n;
CREATE TABLE n.shifts (id INT, starts TIME(3));
INSERT INTO n.shifts VALUES (1, TIME '06:00:00.123456'), (2, CAST('14:30:00.9' AS TIME(0))), (3, NULL);
SELECT typeof(starts), starts, hour(starts), minute(starts), second(starts), extract(SECOND FROM starts) FROM n.shifts ORDER BY id;
--> time(6),06:00:00.123456,6,0,0,0.123456
--> time(6),14:30:00,14,30,0,0.000000
--> time(6),,,,,
SELECT id FROM n.shifts WHERE CAST(starts AS TIME(0)) = TIME '06:00';
--> 1
SELECT extract(DAY FROM starts) FROM n.shifts;
--> error: has no DAY
--> condition: INVALID_EXTRACT_FIELD

SELECT starts + INTERVAL 90 MINUTES, INTERVAL 1 SECOND + starts, starts - INTERVAL 6 HOURS, TIME '12:00' - starts FROM n.shifts ORDER BY id;
--> 07:30:00.123456,06:00:01.123456,00:00:00.123456,INTERVAL '05:59:59.876544' HOUR TO SECOND
--> 16:00:00,14:30:01,08:30:00,INTERVAL '-02:30:00' HOUR TO SECOND
--> ,,,
SELECT typeof(t + INTERVAL 1 HOUR), typeof(t + INTERVAL 1 SECOND), typeof(time_trunc('hour', t)) FROM VALUES (CAST('1:00' AS TIME(2))) v(t);
--> time(2),time(6),time(2)
SELECT starts + INTERVAL 10 HOURS FROM n.shifts;
--> error: into another day
--> condition: DATETIME_OVERFLOW
SELECT try_subtract(TIME '00:30', INTERVAL 1 HOUR), try_add(TIME '00:30', INTERVAL 1 HOUR);
--> ,01:30:00
SELECT TIME '10:00' + INTERVAL 1 YEAR;
--> error: + is not supported for (time(6), interval year)

SELECT time_trunc('millisecond', starts), time_diff('Minute', TIME '07:00', starts) FROM n.shifts ORDER BY id;
--> 06:00:00.123,-59
--> 14:30:00,450
--> ,
SELECT time_trunc('day', starts) FROM n.shifts;
--> error: 'day' is not a unit of a time
--> condition: INVALID_PARAMETER_VALUE.TIME_UNIT
SELECT make_time(id, 2, 3.25), make_timestamp(DATE '2024-03-01', starts, '+05:45'), make_timestamp_ntz(DATE '2024-03-01', starts) FROM n.shifts ORDER BY id;
--> 01:02:03.25,2024-03-01 00:15:00.123456,2024-03-01 06:00:00.123456
--> 02:02:03.25,2024-03-01 08:45:00,2024-03-01 14:30:00
--> 03:02:03.25,,
SELECT make_timestamp(DATE '2024-03-01'), try_make_timestamp(DATE '2024-03-01', TIME '1:00', 'Nowhere');
--> 2024-03-01 00:00:00,
SELECT make_time(3, 4, 60);
--> error: there is no time 3:4:60
--> condition: DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION
SELECT to_time('8:09'), to_time('9.41 PM', 'h.mm a'), try_to_time('noon'), try_to_time('61', 'mm');
--> 08:09:00,21:41:00,,
SELECT to_time('noon');
--> error: 'noon' is not a valid time
--> condition: CANNOT_PARSE_TIME
SELECT typeof(current_time), typeof(current_time(3)), current_time() = to_time(date_format(now(), 'HH:mm:ss.SSSSSS'));
--> time(6),time(3),true

-- Words for times have a meaning in constants only.
SELECT DATE 'epoch', TIMESTAMP ' Epoch ', TIMESTAMP 'now' = now(), CAST('today' AS DATE) = current_date, datediff(DATE 'tomorrow', DATE 'yesterday UTC');
--> 1970-01-01,1970-01-01 00:00:00,true,true,2
SELECT id, try_cast(if(id = 1, 'today', '2020-01-02') AS DATE) FROM n.shifts WHERE id < 3 AND current_date + id > 'today' ORDER BY id;
--> 1,
--> 2,2020-01-02
SELECT DATE 'epoch', year('epoch');
--> columns: DATE '1970-01-01',year(epoch)
--> 1970-01-01,1970

-- An interval with no fields named has months, days and microseconds.
SELECT CAST('1 year 2 weeks -3 hours' AS INTERVAL), CAST('1 fortnight' AS INTERVAL), INTERVAL 'interval\t2\thours';
--> 1 years 14 days -3 hours,,INTERVAL '02' HOUR
SELECT i + i, i - make_interval(0, 1), -i, i * 1.5, 2 * i, i / 2 FROM VALUES (make_interval(0, 3, 0, 1, 2)) v(i);
--> 6 months 2 days 4 hours,2 months 1 days 2 hours,-3 months -1 days -2 hours,4 months 1 days 15 hours,6 months 2 days 4 hours,1 months 13 hours
SELECT extract(YEAR FROM i), extract(MONTH FROM i), extract(DAY FROM i), extract(HOUR FROM i), extract(SECOND FROM i) FROM VALUES (make_interval(1, 14, 0, 3, 26, 0, 1.5)) v(i);
--> 2,2,4,2,1.500000
SELECT width_bucket(INTERVAL 30 HOURS, INTERVAL 0 DAYS, INTERVAL 4 DAYS, 4);
--> 2
SELECT INTERVAL 1 DAY / 0;
--> error: division by zero
--> condition: INTERVAL_DIVIDED_BY_ZERO
SELECT INTERVAL 4611686018427387904 MICROSECONDS * 2.0D;
--> error: overflow
SELECT INTERVAL '1 hour 2' MINUTE;
--> error: must be a number

-- A failed cast names the value that is at fault.
SELECT CAST(array('1', 'x') AS ARRAY<INT>);
--> error: 'x' is not a valid int
--> condition: CAST_INVALID_INPUT
SELECT CAST('1000' AS DECIMAL(3, 0));
--> error: '1000' is not a valid decimal(3,0)
--> condition: NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION

-- The largest date and timestamp are values like any other.
SELECT year(d), month(d), day(d) FROM (SELECT date_from_unix_date(int(nullif(2147483647 - id, 2147483645))) d FROM range(3));
--> 5881580,7,11
--> 5881580,7,10
--> ,,
SELECT CAST(t AS DATE), year(t)FROM (SELECT timestamp_micros(9223372036854775807 - id) t FROM range(1));
--> +294247-01-10,294247
SELECT CAST(date_from_unix_date(int(2147483647 - id)) AS TIMESTAMP_NTZ) FROM range(1);
--> condition: CAST_OVERFLOW
SELECT CAST(array(timestamp_micros(9223372036854775807 - id)) AS ARRAY<DATE>)[0] FROM range(1);
--> +294247-01-10
