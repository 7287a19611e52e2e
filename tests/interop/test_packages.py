"""What `make package` leaves in dist/, and pip's own build, as a user installs them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("isolated")

ROOT = Path(__file__).parents[2]
BUILD_ENVIRONMENT = Path(os.environ["BERGY_ENV"])
SYSTEM_PATH = os.pathsep.join(
    folder
    for folder in os.environ["PATH"].split(os.pathsep)
    if folder != f"{BUILD_ENVIRONMENT}/bin"
)
# As they were before the tests were fenced in, since pip needs its registry.
OUTSIDE = {
    name: value for name, value in os.environ.items() if name not in ("BERGY", "PYTHONPATH")
} | {"PATH": SYSTEM_PATH}
USE = """
import bergy
db = bergy.connect("tour/warehouse")
db.table("city.trips").append(db.sql("SELECT * FROM city.trips LIMIT 9"))
print(db.sql("SELECT count(*) FROM city.trips").rows())
"""
USE_SPARK = """
import subprocess
from bergy.spark.sql import SparkSession
with SparkSession.builder.config("spark.sql.warehouse.dir", "tour/warehouse").getOrCreate() as own:
    print(own.table("city.trips").count())
command = "bergy spark --port 0 --attached --warehouse tour/warehouse".split()
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
    with_command = SparkSession.builder.remote(server.stdout.readline().strip()).create()
    print(with_command.table("city.trips").count())
    with_command.stop()
"""


def run(*command, env=None):
    done = subprocess.run(command, env=env, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def run_apart(*command, path):
    """With none of the build's variables, and with a check that it loads nothing of the build's."""
    log = Path(os.environ["TMPDIR"], "loaded")
    variables = {"PATH": f"{path}:/usr/bin:/bin", "LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(log)}
    shown = run(*command, env=variables | {name: os.environ[name] for name in ("HOME", "TMPDIR")})
    loaded = {
        Path(file).resolve()
        for each in log.parent.glob("loaded.*")
        for file in re.findall(r"calling init: (.*)", each.read_text())
    }
    assert any("duckdb" in file.name for file in loaded)
    assert [file for file in loaded if file.is_relative_to(ROOT)] == []
    return shown, {file.name for file in loaded if file.is_relative_to(BUILD_ENVIRONMENT)}


def assert_stands_alone(folder):
    marks = [os.fsencode(path) for path in (BUILD_ENVIRONMENT, ROOT / "build")]
    for file in filter(Path.is_file, folder.rglob("*")):
        content = file.read_bytes()
        assert not any(mark in content for mark in marks), file


def assert_tours(folder, programs):
    shown, from_environment = run_apart(folder / "share/tour.sh", "tour", path=programs)
    assert "Loaded 700000 rows" in shown
    assert "no faults" in shown
    return from_environment


def new_environment(python):
    run(python, "-m", "venv", "--without-pip", "venv", env=OUTSIDE)
    return Path("venv/bin/python").absolute()


def install(python, what):
    run(sys.executable, "-m", "pip", "--python", python, "install", what, env=OUTSIDE)
    (folder,) = Path("venv").absolute().glob("lib/python*/site-packages/bergy")
    return folder


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    (archive,) = ROOT.glob("dist/*.tar.gz")
    run("tar", "--extract", "--file", archive, "--directory", folder, "--strip-components=1")
    return folder


def test_the_archive_runs_the_tour(unpacked):
    assert_stands_alone(unpacked)
    assert assert_tours(unpacked, unpacked / "bin") == set()
    assert "libduckdb 2." in (unpacked / "share/licenses/LIBRARIES").read_text()


def test_the_archive_serves_spark(unpacked):
    assert (unpacked / "bin/bergy-spark").exists()
    shown, borrowed = run_apart("bergy", "spark", "--port=0", "--attached", path=unpacked / "bin")
    assert shown.startswith("sc://localhost:")
    assert borrowed == set()


def test_the_cpp_example_builds_outside_the_tree(unpacked):
    shutil.copytree(ROOT / "examples/cpp", "example")
    tools = BUILD_ENVIRONMENT / "bin"
    compiler = shutil.which("g++", path=SYSTEM_PATH) or tools / "x86_64-conda-linux-gnu-g++"
    settings = [f"-DCMAKE_PREFIX_PATH={unpacked}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    run(tools / "cmake", "-S", "example", "-B", "build", *settings, env=OUTSIDE)
    run(tools / "cmake", "--build", "build", env=OUTSIDE)

    assert run("build/write_orders", "lake").count("Appended 100 rows in 1 file") == 2
    assert subprocess.run(["build/write_orders", "lake"], capture_output=True).returncode == 3
    assert run("build/list_files", "lake") == "2026-03-02: 100 rows\n"
    assert "duckdb" not in run("ldd", "build/list_files")
    included = {
        name
        for header in (unpacked / "include").rglob("*.h")
        for name in re.findall(r"#include [<\"](.*)[>\"]", header.read_text())
    }
    assert {name for name in included if "." in name} <= {"bergy/exception.h", "bergy/options.h"}


def test_the_wheel_runs_the_tour():
    (wheel,) = ROOT.glob("dist/*.whl")
    major, minor = re.search(r"-cp(\d)(\d+)-", wheel.name).groups()
    name = f"python{major}.{minor}"
    is_ours = (int(major), int(minor)) == sys.version_info[:2]
    python = new_environment(sys.executable if is_ours else shutil.which(name, path=SYSTEM_PATH))
    folder = install(python, wheel)
    assert_stands_alone(folder)
    borrowed = assert_tours(folder, python.parent)
    shown, more = run_apart(python, "-c", USE, path=python.parent)
    assert shown == "[(700010,)]\n"
    install(python, f"{wheel}[spark]")
    shown, for_spark = run_apart(python, "-c", USE_SPARK, path=python.parent)
    assert shown == "700010\n700010\n"
    more |= for_spark
    # A Python from the build environment has libraries of its own there.
    assert not [
        name for name in borrowed | more if not is_ours or re.search("arrow|duck|grpc", name)
    ]


def test_pip_installs_from_a_git_url():
    run("git", "init", "--quiet", "clone")
    names = run("git", "-C", ROOT, "ls-files", "-z", "-co", "--exclude-standard").split("\0")
    for name in filter(lambda name: (ROOT / name).is_file(), names):
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("clone", name))
    run("git", "-C", "clone", "add", ".")
    run("git", "-C", "clone", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All")

    python = new_environment(sys.executable)
    install(python, f"git+file://{Path('clone').absolute()}")
    script = "import bergy; bergy.connect().create_table('t', {'id': [7]})"
    run_apart(python, "-c", script, path=python.parent)
    shown, _ = run_apart("bergy", "sql", "--format=csv", "-c", "FROM t", path=python.parent)
    assert shown == "id\n7\n"
