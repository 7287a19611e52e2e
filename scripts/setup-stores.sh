#!/usr/bin/env bash
# Installs the object stores that tests/interop runs against, under $BERGY_CACHE/stores.
#
# BERGY_ENV is a conda prefix with Python; BERGY_CONDA is micromamba, mamba or conda.
set -euo pipefail

stores=${BERGY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bergy}/stores
conda=${BERGY_CONDA:?is not set: run this through make interop}

install_minio() {
  "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
    "minio-server=$2"
}

install_azurite() {
  "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge nodejs=22
  PATH="$1/bin:$PATH" npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$1/app" \
    "azurite@$2"
}

install_gcs() {
  "$BERGY_ENV/bin/python" -m venv "$1"
  "$1/bin/python" -m pip install --quiet --disable-pip-version-check "gcp-storage-emulator==$2"
}

# The stamp comes last, so an interrupted run is redone from the start.
provide() {
  local name=$1 version=$2
  local folder=$stores/$name
  if [[ -f $folder/stamp && $(<"$folder/stamp") == "$version" ]]; then return; fi
  echo "Installing $name in $folder" >&2
  rm -rf "$folder"
  "install_$name" "$folder" "$version"
  echo "$version" >"$folder/stamp"
}

mkdir -p "$stores"
if command -v flock >/dev/null; then
  exec 9>"$stores/lock"
  flock 9
fi

provide minio 2025.01.20.14.49.07
provide azurite 3.37.0
provide gcs 2026.7.19
