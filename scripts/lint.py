"""Runs the formatters and linters over the checkout: clang-format, ruff, mypy and clang-tidy.

clang-tidy is slow, so a pass is remembered under $BERGY_CACHE/lint by a hash of all that decides
it. The hash leaves out the checkout's path, so clones share their results.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ("clang-format", "clang-tidy", "ruff", "mypy")
INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)
# Whatever can change clang-tidy's verdict on every file at once.
SHARED_INPUTS = (".clang-tidy", "environment.yml")


@dataclass(frozen=True)
class Unit:
    """The sources that are compiled as one, with flags that clang understands."""

    main: Path  # the only source, or a file of the build's that includes them
    sources: tuple[Path, ...]
    flags: tuple[str, ...]
    include_dirs: tuple[Path, ...]


def output_of(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True)


def cache_dir() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("BERGY_CACHE") or user_cache / "bergy") / "lint"


def project_files(*patterns: str) -> list[str]:
    """Tracked files, and untracked ones that are not ignored, relative to the root."""
    listing = output_of("git", "ls-files", "-z", "-co", "--exclude-standard", "--", *patterns)
    return sorted({name for name in listing.split("\0") if (ROOT / name).is_file()})


def run_on(files: list[str], *command: str) -> bool:
    return not files or subprocess.run([*command, *files], cwd=ROOT).returncode == 0


@functools.cache
def standard_library_flags(compiler: str) -> tuple[str, ...]:
    """Points clang at GCC's C and C++ libraries, but not at GCC's intrinsics."""
    report = subprocess.check_output(
        [compiler, "-E", "-v", "-x", "c++", os.devnull],
        stderr=subprocess.STDOUT,
        env={**os.environ, "LC_ALL": "C"},
        text=True,
    )
    listing = report.partition("<...> search starts here:\n")[2].partition("End of search list")[0]
    builtin = Path(output_of(compiler, "-print-file-name=include").strip()).resolve()
    flags = ["-nostdlibinc"]
    for line in listing.splitlines():
        folder = Path(line.strip()).resolve()
        if folder not in (builtin, builtin.with_name("include-fixed")):
            flags += ["-isystem" if "c++" in folder.parts else "-idirafter", str(folder)]
    return tuple(flags)


def to_unit(main: Path, command: list[str]) -> Unit:
    """Keeps the flags that affect parsing."""
    flags: list[str] = []
    include_dirs: list[Path] = []
    words = iter(command[1:])
    for word in words:
        if word in ("-isystem", "-include"):
            flags += [word, next(words)]
        elif word.startswith(("-D", "-U", "-I", "-m", "-std=", "-pthread")):
            flags.append(word)
            if word.startswith("-I"):
                include_dirs.append(Path(word[2:]))
    sources = [main]
    if main.parent.name == "Unity":
        sources = [Path(name.decode()).resolve() for name in INCLUDE.findall(main.read_bytes())]
    flags += standard_library_flags(command[0])
    return Unit(main, tuple(sources), tuple(flags), tuple(include_dirs))


def load_units(database: Path) -> list[Unit]:
    units = {}
    for entry in json.loads(database.read_text()):
        main = Path(entry["directory"], entry["file"]).resolve()
        if main.is_file():
            units[main] = to_unit(main, shlex.split(entry["command"]))
    folders = [ROOT / name for name in ("src", "tests", "examples")]
    return [unit for unit in units.values() if any(map(unit.sources[0].is_relative_to, folders))]


def inputs_of(unit: Unit) -> list[Path]:
    """The sources and every project header that they may include, whatever the conditionals say."""
    found = list(unit.sources)
    for file in found:
        for name in INCLUDE.findall(file.read_bytes()):
            for folder in (file.parent, *unit.include_dirs):
                header = (folder / name.decode()).resolve()
                if header not in found and header.is_relative_to(ROOT) and header.is_file():
                    found.append(header)
    return found


def fingerprint(unit: Unit, tool_version: str) -> str:
    parts = [tool_version, *unit.flags]
    for file in [*(ROOT / name for name in SHARED_INPUTS), *inputs_of(unit)]:
        parts += [str(file), hashlib.sha256(file.read_bytes()).hexdigest()]
    return hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def tidy_unit(unit: Unit, stamp: Path) -> bool:
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit.main)]
    result = subprocess.run([*command, "--", *unit.flags], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def tidy(build: Path) -> bool:
    database = build / "compile_commands.json"
    units = load_units(database) if database.is_file() else []
    if not units:
        print(f"{database} is missing or lists none of this checkout's sources: run make build")
        return False
    version = output_of("clang-tidy", "--version").partition("Host CPU")[0]
    stamps = {unit: cache_dir() / fingerprint(unit, version) for unit in units}
    pending = {unit: stamp for unit, stamp in stamps.items() if not stamp.exists()}
    print(f"clang-tidy: {len(pending)} of {len(units)} units to check", flush=True)
    cache_dir().mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(tidy_unit, pending.keys(), pending.values()))
    return all(passed)


def main() -> int:
    parser = argparse.ArgumentParser(description="Run the formatters and linters.")
    parser.add_argument("build", type=Path, help="the folder that holds compile_commands.json")
    parser.add_argument("--fix", action="store_true", help="apply the formatters and stop")
    args = parser.parse_args()
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        sys.exit(f"not on PATH: {', '.join(missing)}; run this through make lint")

    cpp = project_files("*.cc", "*.h")
    python = project_files("*.py", "*.pyi")
    if args.fix:
        results = {
            "clang-format": run_on(cpp, "clang-format", "-i"),
            "ruff check": run_on(python, "ruff", "check", "--no-cache", "--fix-only"),
            "ruff format": run_on(python, "ruff", "format", "--no-cache"),
        }
    else:
        typed = [name for name in python if not name.startswith("tests/")]
        results = {
            "clang-format": run_on(cpp, "clang-format", "--dry-run", "--Werror"),
            "ruff check": run_on(python, "ruff", "check", "--no-cache"),
            "ruff format": run_on(python, "ruff", "format", "--no-cache", "--check"),
            "mypy": run_on(typed, "mypy", f"--cache-dir={cache_dir() / 'mypy'}"),
            "clang-tidy": tidy(args.build),
        }
    failed = [name for name, passed in results.items() if not passed]
    print(f"lint failed: {', '.join(failed)}" if failed else "lint passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
