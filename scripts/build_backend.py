"""scikit-build-core, with the compiler and the libraries that `make` sets up."""

import os
import subprocess
from typing import Any

from scikit_build_core import build


def _enter_environment() -> None:
    # These isolate this build, and would hide the environment's packages from its own Python.
    isolation = ("PYTHONPATH", "PYTHONNOUSERSITE", "PIP_BUILD_TRACKER")
    outside = {name: value for name, value in os.environ.items() if name not in isolation}
    subprocess.check_call(["make", "--silent", "setup"], env=outside)
    listing = subprocess.check_output(
        ["make", "--silent", "--no-print-directory", "environment"], env=outside
    )
    for variable in os.fsdecode(listing).split("\0")[:-1]:
        name, _, value = variable.partition("=")
        if name.startswith(("BERGY_", "CCACHE_")) or name == "PATH":
            os.environ[name] = value
    os.environ["CMAKE_EXECUTABLE"] = os.environ["BERGY_ENV"] + "/bin/cmake"
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))


def build_sdist(*args: Any, **kwargs: Any) -> str:
    _enter_environment()
    return str(build.build_sdist(*args, **kwargs))


def prepare_metadata_for_build_wheel(*args: Any, **kwargs: Any) -> str:
    _enter_environment()
    return str(build.prepare_metadata_for_build_wheel(*args, **kwargs))


def build_wheel(*args: Any, **kwargs: Any) -> str:
    _enter_environment()
    return str(build.build_wheel(*args, **kwargs))
