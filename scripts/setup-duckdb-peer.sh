#!/usr/bin/env bash
# Installs DuckDB with its iceberg extension, for tests/interop, under $BERGY_CACHE/duckdb-peer.
# The extensions come as Python packages, so DuckDB downloads none. It checks their signatures.
set -euo pipefail

peer=${BERGY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bergy}/duckdb-peer
python=${BERGY_ENV:?is not set: run this through make interop}/bin/python
packages=(duckdb{,-extension-{avro,httpfs,iceberg}}==1.5.5)

key="${packages[*]} $("$python" --version)"
if [[ -f $peer/stamp && $(<"$peer/stamp") == "$key" ]]; then exit 0; fi

echo "Installing DuckDB in $peer" >&2
rm -rf "$peer"
"$python" -m pip install --quiet --no-deps --only-binary :all: --target "$peer" "${packages[@]}"
echo "$key" >"$peer/stamp"
