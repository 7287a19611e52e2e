#!/usr/bin/env bash
# Installs dbt and Ibis, for tests/interop, under $BERGY_CACHE/clients. They get PySpark's client
# alone, which cannot share an environment with the whole of PySpark.
# Installing dbt-core 1.12 would download a program from outside the registry. With sqlglot 30,
# Ibis leaves the name out of DROP VIEW.
set -euo pipefail

clients=${BERGY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bergy}/clients
python=${BERGY_ENV:?is not set: run this through make interop}/bin/python
packages=(dbt-core==1.11.17 dbt-spark==1.11.0 ibis-framework==12.0.0 pyspark-client==4.1.3
  grpcio==1.86.1 pandas==2.3.3 pyarrow==27.0.0 pyarrow-hotfix==0.7 sqlglot==28.10.0)

key="${packages[*]} $python $("$python" --version)"
if [[ -f $clients/stamp && $(<"$clients/stamp") == "$key" ]]; then exit 0; fi

echo "Installing dbt and Ibis in $clients" >&2
"$python" -m venv --clear "$clients"
"$clients/bin/python" -m pip install --quiet --no-compile "${packages[@]}"
echo "$key" >"$clients/stamp"
