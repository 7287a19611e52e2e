#!/usr/bin/env bash
# Installs PostgreSQL for tests/interop, under $BERGY_CACHE/postgres. Run it after setup-peers.sh.
#
#   server/  PostgreSQL
#   python/  the driver for PyIceberg
#   jars/    the driver for Spark
set -euo pipefail

cache=${BERGY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bergy}
folder=$cache/postgres
server=postgresql=18
python_driver=psycopg2-binary==2.9.13
java_driver=(org.postgresql postgresql 42.7.15)

# The stamp comes last, so an interrupted run is redone from the start.
key="$server $python_driver ${java_driver[*]} $("$cache/peers/venv/bin/python" --version)"
if [[ -f $folder/stamp && $(<"$folder/stamp") == "$key" ]]; then exit 0; fi
echo "Installing PostgreSQL in $folder" >&2
rm -rf "$folder"
"${BERGY_CONDA:?is not set: run this through make interop}" create --yes --quiet \
  --prefix "$folder/server" --override-channels --channel conda-forge "$server"
"$cache/peers/venv/bin/python" -m pip install --quiet --target "$folder/python" "$python_driver"

java=("$cache/peers/java/bin/java" "-Divy.default.ivy.user.dir=$folder/ivy")
for store in /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts; do
  if [[ -d $cache/peers/jdk && -r $store ]]; then java+=("-Djavax.net.ssl.trustStore=$store"); fi
done
"${java[@]}" -jar "$cache"/peers/venv/lib/python*/site-packages/pyspark/jars/ivy-*.jar -warn \
  -notransitive -confs default -dependency "${java_driver[@]}" \
  -retrieve "$folder/jars/[artifact].[ext]" >"$folder/ivy.log" || { cat "$folder/ivy.log" >&2; exit 1; }
rm -rf "$folder/ivy" "$folder/ivy.log"
echo "$key" >"$folder/stamp"
