#!/usr/bin/env bash
# Builds the archive and the wheel in dist/. The wheel is for $PYTHON.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:?run this through make package}

python=${PYTHON:-python3}
can_build='import os, sys, sysconfig
sys.exit(sys.version_info < (3, 11) or not os.path.exists(sysconfig.get_path("include") + "/Python.h"))'
if ! "$python" -c "$can_build" 2>/dev/null; then
  if [ -n "${PYTHON:-}" ]; then
    echo "error: $PYTHON is not Python 3.11 or later with its headers" >&2
    exit 1
  fi
  python=$BERGY_ENV/bin/python
fi
python=$("$python" -c 'import sys; print(sys.executable)')

name=$("$build/bergy" --version | tr ' ' -)-linux-x86_64
rm -rf dist "$build/$name"
mkdir dist
"$BERGY_ENV/bin/cmake" --install "$build" --component native --prefix "$build/$name" >/dev/null
tar --create --gzip --owner=0 --group=0 --file "dist/$name.tar.gz" --directory "$build" "$name" &
archiving=$!
"$BERGY_ENV/bin/python" -m pip --python "$python" --quiet --disable-pip-version-check \
  wheel --no-deps --wheel-dir dist .
wait "$archiving"
rm -r "${build:?}/$name"
ls -1 dist/*
