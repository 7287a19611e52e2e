#!/usr/bin/env bash
# Installs the toolchain, the libraries and DuckDB's headers in $BERGY_ENV. The Makefile names that
# folder after the files read here, so a finished one is never changed.
set -euo pipefail
cd "$(dirname "$0")/.."

ready="$BERGY_ENV/.ready"
[ -f "$ready" ] && exit 0

if [ -z "$BERGY_CONDA" ]; then
  cat >&2 <<'END'
error: Bergy needs micromamba, mamba or conda to install its compiler and libraries
hint: install micromamba (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html), then run make again
END
  exit 1
fi

mkdir -p "$BERGY_CACHE"
exec 9>"$BERGY_CACHE/setup.lock"
flock 9
[ -f "$ready" ] && exit 0

echo "Installing the compiler and libraries in $BERGY_ENV" >&2
rm -rf "$BERGY_ENV"
mapfile -t packages < <(sed -n '/^dependencies:/,$ s/^  - \([^ ]*\).*/\1/p' environment.yml)
"$BERGY_CONDA" create --yes --quiet --prefix "$BERGY_ENV" \
  --override-channels --channel conda-forge "${packages[@]}"

pip() { "$BERGY_ENV/bin/python" -m pip --quiet --disable-pip-version-check "$@"; }
export PIP_ROOT_USER_ACTION=ignore
pip install --requirement tests/requirements.txt

echo "Fetching DuckDB's headers" >&2
headers="$BERGY_ENV/include/duckdb-source"
mkdir -p "$headers"
pip download --no-deps --no-binary duckdb --requirement cmake/duckdb-headers.txt --dest "$headers"
tar --extract --gzip --file "$headers"/duckdb-*.tar.gz --directory "$headers" \
  --strip-components 3 --wildcards '*/external/duckdb/*.hpp' '*/external/duckdb/*.h' \
  '*/external/duckdb/*.tcc'
archive=$(basename "$headers"/duckdb-*.tar.gz .tar.gz)
echo "${archive#duckdb-}" >"$headers/VERSION"
rm "$headers"/duckdb-*.tar.gz

touch "$ready"
