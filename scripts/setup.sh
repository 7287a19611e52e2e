#!/usr/bin/env bash
# Installs the toolchain, the libraries and DuckDB in $BERGY_ENV. The Makefile names that folder
# after the files read here, so a finished one is never changed.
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

echo "Fetching DuckDB" >&2
duckdb="$BERGY_ENV/duckdb"
downloads="$duckdb/downloads"
mkdir -p "$downloads" "$duckdb/source" "$duckdb/lib"

read -r _ package hash < <(grep '^source ' cmake/pinned.txt)
pip download --no-deps --no-binary duckdb --dest "$downloads" \
  --requirement <(echo "$package --hash=sha256:$hash")
tar --extract --gzip --file "$downloads"/duckdb-*.tar.gz --directory "$duckdb/source" \
  --strip-components 3 --wildcards '*/external/duckdb/'{LICENSE,src/include,extension/parquet,third_party}
echo "${package#*==}" >"$duckdb/source/VERSION"

read -r _ package hash < <(grep '^library ' cmake/pinned.txt)
"$BERGY_CONDA" create --yes --quiet --prefix "$downloads/node" \
  --override-channels --channel conda-forge nodejs
archive=$(cd "$downloads" && PATH="$downloads/node/bin:$PATH" npm pack --silent "$package")
sha256sum --check --quiet <<<"$hash $downloads/$archive"
tar --extract --gzip --file "$downloads/$archive" --directory "$duckdb/lib" \
  --strip-components 1 package/libduckdb.so

echo "Fetching DataSketches" >&2
read -r _ package hash < <(grep '^sketches ' cmake/pinned.txt)
pip download --no-deps --no-binary datasketches --dest "$downloads" \
  --requirement <(echo "$package --hash=sha256:$hash")
mkdir "$BERGY_ENV/include/DataSketches"
tar --extract --gzip --file "$downloads"/datasketches-*.tar.gz \
  --directory "$BERGY_ENV/include/DataSketches" --strip-components 3 \
  --wildcards --no-wildcards-match-slash '*/'{common,fi,hll,kll,theta}/include
tar --extract --gzip --file "$downloads"/datasketches-*.tar.gz \
  --directory "$BERGY_ENV/include/DataSketches" --strip-components 1 \
  --wildcards --no-wildcards-match-slash '*/'{LICENSE,NOTICE}
rm -rf "$downloads"

touch "$ready"
