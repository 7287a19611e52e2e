#!/usr/bin/env bash
# A tour of Bergy, in a folder that it makes. The command is $BERGY, else the bergy on the PATH.
set -euo pipefail
scripts=$(cd "$(dirname "$0")/tour" && pwd)
program=$(realpath "$(command -v "${BERGY:-bergy}")")
mkdir "${1:?name a new folder for the tour}"
cd "$1"
export BERGY_WAREHOUSE=warehouse TZ=UTC
exec 2>&1

bergy() { "$program" "$@"; }
chapter() { printf '\n\n==== %s ====\n' "$1"; }
show() {
  printf '\n$ %s\n' "$1"
  eval "$1"
}

chapter 'Load a CSV file into a table that is partitioned by day, with no column for the day'
bergy sql --format csv -f "$scripts/trips.sql" >trips.csv
show 'head -4 trips.csv'
show "bergy load city.trips trips.csv --partition-by 'days(started)' \\
    --types 'started TIMESTAMP, fare DECIMAL(7, 2)'"

chapter 'Query it, upsert, and travel in time'
bergy sql --echo -f "$scripts/changes.sql"

chapter 'Sort it, so that a lookup skips files'
bergy sql -c "ALTER TABLE city.trips SET TBLPROPERTIES ('write.target-file-size-bytes' = '131072');
              CALL system.rewrite_data_files('city.trips')" >/dev/null 2>&1
echo "Files are cut to 128 KB here, so that a small table has many."
show "echo \"SELECT sum(fare) FROM city.trips WHERE cab = '0421';\" >query.sql"
files_read='bergy sql -c "EXPLAIN ANALYZE $(cat query.sql)" | tail -1'
show "$files_read"
show 'bergy advise city.trips --queries query.sql | tee advice.sql'
show 'bergy sql -f advice.sql'
show "$files_read"

chapter 'Repair a table that a stream has written, in 150 small commits'
{
  echo "CREATE TABLE city.pings (cab INT, seen TIMESTAMP, speed INT);"
  for minute in $(seq 150); do
    echo "INSERT INTO city.pings SELECT id, timestamp_seconds(1772323200 + 60 * $minute),
            pmod(hash(id, $minute), 70) FROM range(200);"
  done
} | bergy sql 2>/dev/null
show 'bergy advise city.pings'
show 'bergy maintain city.pings --keep-snapshots-for 0s'
show 'bergy maintain city.pings --keep-snapshots-for 0s'

chapter 'Verify the tables, and look inside'
show 'bergy check city.trips --deep'
show 'bergy inspect city.pings'
show 'bergy inspect city.trips --html trips.html'
printf '\nOpen %s/trips.html in a browser, or go on with: bergy sql --warehouse %s/warehouse\n' "$1" "$1"
