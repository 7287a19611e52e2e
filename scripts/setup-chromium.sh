#!/usr/bin/env bash
# Provides $BERGY_CACHE/chromium/run for tests/interop. That is the chromium on PATH, if there is
# one. Otherwise Debian's packages are unpacked beside it, which needs no root and installs nothing.
set -euo pipefail

folder=${BERGY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bergy}/chromium

# `run` comes last, so an interrupted run is redone. So is one whose libraries have since gone.
if "$folder/run" --version &>/dev/null; then exit 0; fi
rm -rf "$folder"
mkdir -p "$folder"

if installed=$(command -v chromium); then
  ln -s "$installed" "$folder/run"
  exit 0
fi
if ! command -v apt-get >/dev/null; then
  echo "The tests need Chromium: install it, so that chromium is on PATH" >&2
  exit 1
fi

echo "Unpacking Chromium in $folder" >&2
mkdir -p "$folder"/apt/{lists,archives}/partial
apt=(apt-get -qq -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)"
  -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends chromium fonts-dejavu-core >/dev/null
for package in "$folder"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$folder/root"; done
rm -rf "$folder/apt"

cat >"$folder/run.new" <<'END'
#!/bin/sh
root=$(dirname "$0")/root
export LD_LIBRARY_PATH="$(printf '%s:' "$root"/usr/lib/*-linux-gnu "$root"/usr/lib/*/pulseaudio)$root/usr/lib/chromium"
export XDG_DATA_HOME="$root/usr/share" # where fonts are found
exec "$root/usr/lib/chromium/chromium" "$@"
END
chmod +x "$folder/run.new"
mv "$folder/run.new" "$folder/run"
"$folder/run" --version >&2
