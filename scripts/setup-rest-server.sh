#!/usr/bin/env bash
# Installs the REST catalog server of Iceberg's own tests, under $BERGY_CACHE/rest-server. Run it
# after setup-peers.sh, whose Java and Ivy it uses.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${BERGY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bergy}
server=$cache/rest-server
list=$root/tests/interop/java/ivy.xml

# The copy of the list comes last, so an interrupted run is redone from the start.
if cmp -s "$list" "$server/ivy.xml"; then exit 0; fi
echo "Installing Java's REST catalog server in $server" >&2
rm -rf "$server"
mkdir -p "$server"
ivy=("$cache"/peers/venv/lib/python*/site-packages/pyspark/jars/ivy-*.jar)
options=("-Divy.default.ivy.user.dir=$server/ivy")
for store in /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts; do
  [[ -d $cache/peers/jdk && -r $store ]] && options+=("-Djavax.net.ssl.trustStore=$store")
done
if ! output=$("$cache/peers/java/bin/java" "${options[@]}" -jar "${ivy[0]}" -warn -ivy "$list" \
  -retrieve "$server/jars/[artifact]-[revision](-[classifier]).[ext]"); then
  echo "$output" >&2
  exit 1
fi
rm -rf "$server/ivy"
cp "$list" "$server/ivy.xml"
