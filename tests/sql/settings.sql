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
