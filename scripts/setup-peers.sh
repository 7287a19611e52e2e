#!/usr/bin/env bash
# Installs the engines that tests/interop runs against, under $BERGY_CACHE/peers:
#
#   venv/   PySpark, PyIceberg and pytest
#   java    a link to the home of a Java that Spark supports
#   jars/   Iceberg's Spark runtime and the SQLite JDBC driver
#
# BERGY_ENV is a conda prefix with Python; BERGY_CONDA is micromamba, mamba or conda.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
peers=${BERGY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bergy}/peers
python=${BERGY_ENV:?is not set: run this through make interop}/bin/python
requirements=$root/tests/interop/requirements.txt
artifacts=(
  org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0
  org.xerial:sqlite-jdbc:3.50.3.0
)

# Prints the home of the `java` on PATH if it is 17 or 21, the versions that Spark 4.1 supports.
system_java_home() {
  local settings
  settings=$(java -XshowSettings:properties -version 2>&1) || return 1
  grep -Eq 'java\.specification\.version = (17|21)$' <<<"$settings" || return 1
  sed -n 's/^ *java\.home = //p' <<<"$settings"
}

install_python_packages() {
  "$python" -m venv --clear "$peers/venv"
  "$peers/venv/bin/python" -m pip install --quiet --requirement "$requirements"
}

install_java() {
  local home
  rm -rf "$peers/java" "$peers/jdk"
  if ! home=$(system_java_home); then
    "${BERGY_CONDA:?is not set: run this through make interop}" create --yes --quiet \
      --prefix "$peers/jdk" --override-channels --channel conda-forge openjdk=17
    home=$peers/jdk/lib/jvm
  fi
  ln -s "$home" "$peers/java"
}

# Fetches the jars with the Ivy that PySpark ships.
install_jars() {
  local ivy=("$peers"/venv/lib/python*/site-packages/pyspark/jars/ivy-*.jar)
  local java=("$peers/java/bin/java" "-Divy.default.ivy.user.dir=$peers/ivy")
  local store artifact group name version
  # Conda's Java has its own list of authorities, which lacks any that the system has added.
  for store in /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts; do
    if [[ -d $peers/jdk && -r $store ]]; then java+=("-Djavax.net.ssl.trustStore=$store"); fi
  done
  rm -rf "$peers/jars" "$peers/ivy"
  for artifact in "${artifacts[@]}"; do
    IFS=: read -r group name version <<<"$artifact"
    "${java[@]}" -jar "${ivy[0]}" -warn -notransitive -confs default \
      -dependency "$group" "$name" "$version" -retrieve "$peers/jars/[artifact]-[revision].[ext]" \
      >"$peers/ivy.log" || { cat "$peers/ivy.log" >&2; return 1; }
  done
  rm -rf "$peers/ivy" "$peers/ivy.log"
}

mkdir -p "$peers"
if command -v flock >/dev/null; then
  exec 9>"$peers/lock"
  flock 9
fi

key=$({ cat "${BASH_SOURCE[0]}" "$requirements"; echo "$python"; "$python" --version; } | cksum)
if [[ -f $peers/stamp && $(<"$peers/stamp") == "$key" && -x $peers/java/bin/java &&
  -x $peers/venv/bin/python ]]; then
  exit 0
fi

# The stamp goes first and comes back last, so an interrupted run is redone from the start.
echo "Installing Spark and PyIceberg in $peers" >&2
rm -f "$peers/stamp"
install_python_packages
install_java
install_jars
echo "$key" >"$peers/stamp"
