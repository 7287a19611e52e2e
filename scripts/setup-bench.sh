#!/usr/bin/env bash
# Installs what only the benchmarks need, under $BERGY_CACHE/bench-tools: the newest DuckDB, as a
# command and for Python, delta-rs, and the generators and queries of TPC-H and TPC-DS.
set -euo pipefail

tools=${BERGY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bergy}/bench-tools
python=${BERGY_ENV:?is not set: run this through make bench}/bin/python
packages=(duckdb{,-cli}==2.0.1 duckdb-extension-{tpch,tpcds}==1.5.5 tpchgen-cli==4.0.0
  pysail==0.7.2 deltalake==1.8.0 arro3-core==0.9.1 deprecated==1.3.1 wrapt==2.0.1)

if [[ -f $tools/stamp && $(<"$tools/stamp") == "${packages[*]}" ]]; then exit 0; fi

echo "Installing the benchmarks' tools in $tools" >&2
rm -rf "$tools"
PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --no-deps --only-binary :all: \
  --target "$tools" "${packages[@]}"
chmod +x "$tools/duckdb_cli/duckdb"
echo "${packages[*]}" >"$tools/stamp"
