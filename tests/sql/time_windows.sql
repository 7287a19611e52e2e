SET TIME ZONE 'UTC';
CREATE TABLE clicks (who STRING, at TIMESTAMP);
INSERT INTO clicks SELECT who, timestamp_seconds(minute * 60)
FROM VALUES ('a', -1), ('a', 0), ('a', 0), ('a', 5), ('a', 11), ('b', 8), ('b', NULL) AS t(who, minute);

SELECT window.start, window.end, count(*) FROM clicks GROUP BY window(at, '10 minutes') ORDER BY window.start;
--> 1969-12-31 23:50:00,1970-01-01 00:00:00,1
--> 1970-01-01 00:00:00,1970-01-01 00:10:00,4
--> 1970-01-01 00:10:00,1970-01-01 00:20:00,1

-- Windows that overlap, and start a minute after the epoch.
SELECT minute(window(at, '7 minutes', '3 minutes', '1 minute').start) AS m FROM clicks WHERE who = 'b' ORDER BY m;
--> 4
--> 7
SELECT minute(window.start) AS m, count(*) FROM clicks WHERE who = 'a'
GROUP BY window(at, '10 minutes', '5 minutes') HAVING count(*) > 1 ORDER BY m;
--> 0,3
--> 5,2
--> 55,3

SELECT window_time(w), n FROM (SELECT window(at, '1 day') AS w, count(*) AS n FROM clicks GROUP BY 1) ORDER BY n;
--> 1969-12-31 23:59:59.999999,1
--> 1970-01-01 23:59:59.999999,5
SELECT *, typeof(window(timestamp_ntz '2020-01-01', '1 hour')) FROM VALUES (1);
--> 1,"struct<start:timestamp_ntz,end:timestamp_ntz>"

-- A session lasts while rows come within the gap, or just at its end.
SELECT who AS w, minute(session_window.start), minute(session_window.end), count(*) FROM clicks
GROUP BY w, session_window(at, '5 minutes') ORDER BY w, session_window.start;
--> a,59,10,4
--> a,11,16,1
--> b,8,13,1
SELECT minute(session_window.start), minute(session_window.end), count(*) FROM clicks
GROUP BY session_window(at, CASE minute(at) WHEN 59 THEN '20 minutes' WHEN 0 THEN '0 minutes' ELSE '1 minute' END);
--> 59,19,4

SELECT window(at, '1 month') FROM clicks;
--> error: cannot be measured in months
SELECT window(at, '1 hour', '2 hours') FROM clicks;
--> condition: DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION
SELECT window(at, '0 hours') FROM clicks;
--> condition: DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE
SELECT window(at, '1 hour'), window(at, '2 hours') FROM clicks;
--> error: only one window of time
SELECT 1 FROM clicks WHERE window(at, '1 hour').start = at;
--> error: only in a select list and its GROUP BY
SELECT window_time(at) FROM clicks;
--> condition: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
