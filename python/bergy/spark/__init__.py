"""PySpark on a server of this process's own. Import `bergy.spark` in the place of `pyspark`.

Every name here is PySpark's, but for `SparkSession`, whose builder starts `bergy spark`.
"""

import os
import sys
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# The full PySpark would look for a JVM otherwise. Programs that this one starts do not inherit it.
os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
os.unsetenv("SPARK_CONNECT_MODE_ENABLED")
# gRPC reads this as it loads. Without it, a forked process shares its parent's connections.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "1")

try:
    import pyspark
    import pyspark.sql.connect.session
except ImportError as error:
    raise ImportError(
        f"bergy.spark needs PySpark's client: pip install 'bergy[spark]' ({error})"
    ) from error

from bergy.spark.sql import DataFrame as DataFrame
from bergy.spark.sql import SparkSession as SparkSession


class _Aliases(MetaPathFinder, Loader):
    """Imports `bergy.spark.X` as the very module `pyspark.X`, so that no class exists twice."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        real = "pyspark." + name.removeprefix("bergy.spark.")
        if name.startswith("bergy.spark.") and (real in sys.modules or find_spec(real)):
            return ModuleSpec(name, self, origin=real)
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(module.__spec__.origin)  # type: ignore


sys.meta_path.insert(0, _Aliases())
__getattr__ = partial(getattr, pyspark)
