"""Lays out Bergy's binaries with every library that they take from the build environment.

The libraries get private names, so that a process can load them beside pyarrow's or DuckDB's.
Whatever they would look for in the environment, they look for in the system instead.
"""

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

ENVIRONMENT = Path(os.environ["BERGY_ENV"])
# A C++ program must share this with the libraries that it links.
CPP_RUNTIME = "libstdc++.so.6"
# A process cannot mix two of these: the C library unwinds stacks with the system's, and a
# sanitizer's is loaded before the program.
ONE_PER_PROCESS = ("libgcc_s.so", "libasan.so")
# By their paths in the environment. The first that fits is taken.
SYSTEM_PATHS = {
    b"/ssl/cacert.pem": b"/etc/ssl/certs/ca-certificates.crt",
    b"/ssl": b"/etc/ssl",
    b"/etc": b"/etc",
    b"/var": b"/var",
    b"/share/terminfo": b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
    # Plug-ins that were built for the system's own copy of a library must not be loaded.
    b"": b"/nonexistent",
}
SECTION_DYNSYM = 11
BINDING_WEAK, BINDING_UNIQUE = 2, 10


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def needed(binaries: list[Path]) -> dict[str, Path]:
    """The environment's libraries that these load, by the names that they ask for."""
    found = re.findall(r"^\t(\S+) => (.+) \(0x", output_of("ldd", *binaries), re.MULTILINE)
    files = {
        name: Path(path).resolve() for name, path in found if not name.startswith(ONE_PER_PROCESS)
    }
    root = ENVIRONMENT.resolve()
    return {name: file for name, file in files.items() if file.is_relative_to(root)}


def weaken_unique_symbols(elf: bytearray) -> None:
    """The loader would share these with any other library that has them, of whatever version."""
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    entry_size, count = struct.unpack_from("<HH", elf, 0x3A)
    for header in range(table, table + entry_size * count, entry_size):
        _, kind, _, _, start, size = struct.unpack_from("<IIQQQQ", elf, header)
        if kind != SECTION_DYNSYM:
            continue
        for info in range(start + 4, start + size, 24):
            if elf[info] >> 4 == BINDING_UNIQUE:
                elf[info] = BINDING_WEAK << 4 | elf[info] & 0xF


def point_at_system(elf: bytearray) -> None:
    """Conda leaves room after each text that holds its prefix."""
    prefix = os.fsencode(ENVIRONMENT)
    paths = re.compile(re.escape(prefix) + b"(%b)" % b"|".join(map(re.escape, SYSTEM_PATHS)))
    for found in list(re.finditer(re.escape(prefix) + rb"[^\0]*\0+", bytes(elf))):
        room = len(found[0])
        text = paths.sub(lambda path: SYSTEM_PATHS[path[1]], found[0].rstrip(b"\0"))
        if len(text) >= room:
            raise SystemExit(f"there is no room in a library for {text!r}")
        elf[found.start() : found.end()] = text.ljust(room, b"\0")


def private(name: str) -> str:
    """It has the same length, so that it can take the name's place within a file."""
    return "brg" + name[3:]


def place(source: Path, target: Path, renamed: re.Pattern[bytes], libraries: Path) -> None:
    if target.exists() and target.stat().st_mtime >= source.stat().st_ctime:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(target.name + ".draft")
    subprocess.check_call(
        [tool("x86_64-conda-linux-gnu-strip"), "--strip-unneeded", "-o", draft, source]
    )
    if not source.is_relative_to(ENVIRONMENT.resolve()):
        search = "$ORIGIN/" + os.path.relpath(libraries, target.parent)
        subprocess.check_call([tool("patchelf"), "--force-rpath", "--set-rpath", search, draft])
    elf = bytearray(
        renamed.sub(lambda name: private(name[0].decode()).encode(), draft.read_bytes())
    )
    weaken_unique_symbols(elf)
    point_at_system(elf)
    draft.write_bytes(elf)
    draft.chmod(0o755)
    draft.replace(target)


def tool(name: str) -> Path:
    return ENVIRONMENT / "bin" / name


def copy_licences(files: set[Path], folder: Path) -> None:
    root = ENVIRONMENT.resolve()
    wanted = {file.relative_to(root).as_posix() for file in files}
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for record in sorted((ENVIRONMENT / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if wanted.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
        texts = Path(package.get("extracted_package_dir") or record, "info", "licenses")
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"], dirs_exist_ok=True)
    duckdb = ENVIRONMENT / "duckdb" / "source"
    lines.append(f"libduckdb {(duckdb / 'VERSION').read_text().strip()}: MIT\n")
    for text in [duckdb / "LICENSE", *duckdb.glob("third_party/*/LICENSE*")]:
        target = folder / "libduckdb" / text.relative_to(duckdb)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(text, target)
    lines.append("datasketches: Apache-2.0\n")
    (folder / "datasketches").mkdir(exist_ok=True)
    for name in "LICENSE", "NOTICE":
        shutil.copy(ENVIRONMENT / "include" / "DataSketches" / name, folder / "datasketches")
    (folder / "LIBRARIES").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--commands", type=Path, nargs="+", required=True)
    parser.add_argument("--libraries", type=Path, nargs="+", required=True)
    parser.add_argument("--also", type=Path, required=True, help="a library loaded on first use")
    parser.add_argument("--module", type=Path, help="the Python extension")
    args = parser.parse_args()

    outside = needed([*args.commands, *args.libraries, args.also])
    outside[output_of(tool("patchelf"), "--print-soname", args.also).strip()] = args.also.resolve()
    hidden = {name for name in outside if args.module or name != CPP_RUNTIME}
    renamed = re.compile(b"lib(?:%b)\0" % b"|".join(re.escape(n[3:].encode()) for n in hidden))

    lib = args.folder / "lib"
    targets = {lib / (private(n) if n in hidden else n): file for n, file in outside.items()}
    targets |= {lib / library.name: library for library in args.libraries}
    targets |= {args.folder / "bin" / command.name: command for command in args.commands}
    if args.module:
        targets[args.folder / args.module.name] = args.module
    for target, source in targets.items():
        place(source, target, renamed, lib)
    copy_licences(set(outside.values()), args.folder / "share" / "licenses")


if __name__ == "__main__":
    main()
