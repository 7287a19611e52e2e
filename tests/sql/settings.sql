SET threads = 3;
SET threads;
--> threads,3
SET memory_limit = '200MB';
SET memory_limit;
--> memory_limit,200.0 MB
SET spark.sql.sources.partitionOverwriteMode;
--> spark.sql.sources.partitionOverwriteMode,STATIC
SET spark.sql.session.timeZone = Asia/Kolkata;
SELECT timestamp_seconds(0);
--> 1970-01-01 05:30:00
SET TIME ZONE '-08:00';
SELECT timestamp_seconds(0);
--> 1969-12-31 16:00:00
SET spark.sql.shuffle.partitions = 4;
--> status: no effect
SET spark.sql.ansi.enabled = true;

SET spark.sql.ansi.enabled = false;
--> error: not supported
SET threads = 0;
--> error: threads
SET threads = many;
--> error: many
SET memory_limit = 'lots';
--> error: lots
SET TIME ZONE 'Mars/Olympus';
--> error: Mars/Olympus
SET spark.sql.sources.partitionOverwriteMode = both;
--> error: both
SET thread = 1;
--> error: thread
--> hint: threads
SET threads;
--> threads,3

-- A time zone changes answers, so it cannot pass for tuning.
SET spark.driver.extraJavaOptions = '-Duser.timezone=Asia/Tokyo';
--> error: a time zone in spark.driver.extraJavaOptions is not supported

RESET s3.secret-access-key hunter2;
--> error: but found *******

SET spark.sql.mapKeyDedupPolicy = LAST_WIN;
SELECT map_keys(m), map_values(m) FROM (SELECT map(1, 'a', 2, 'b', 1, 'c') AS m);
--> "[1,2]","[""c"",""b""]"
SELECT map_concat(map(id, 'a'), map(0L, 'b'))[0], str_to_map('k:1,k:2')['k'] FROM range(1);
--> b,2
RESET spark.sql.mapKeyDedupPolicy;
SELECT map(1, 'a', 1, 'b');
--> error: has the key 1 twice
