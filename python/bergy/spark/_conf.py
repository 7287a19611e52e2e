"""Spark's settings, as a connection takes them."""

import re
from collections.abc import Iterable, Mapping
from types import EllipsisType
from typing import Self

from bergy import Connection, connect
from bergy._sql import as_text, constant, quoted
from bergy.errors import NotFoundError
from bergy.spark._unsupported import Partial

_WAREHOUSE = "spark.sql.warehouse.dir"
_DEFAULT_CATALOG = "spark.sql.defaultCatalog"
_CATALOG = "spark.sql.catalog."
_TIME_ZONE = "spark.sql.session.timeZone"
# These set up or tune a JVM or a cluster, and change no answer.
_WITHOUT_EFFECT = (
    "spark.app.",
    "spark.cores.",
    "spark.default.parallelism",
    "spark.driver.",
    "spark.dynamicAllocation.",
    "spark.eventLog.",
    "spark.executor.",
    "spark.jars",
    "spark.local.",
    "spark.log.",
    "spark.master",
    "spark.memory.",
    "spark.serializer",
    "spark.sql.adaptive.",
    "spark.sql.autoBroadcastJoinThreshold",
    "spark.sql.catalogImplementation",
    "spark.sql.execution.arrow.",
    "spark.sql.extensions",
    "spark.sql.shuffle.",
    "spark.ui.",
)


class SparkConf(Partial):
    def __init__(self) -> None:
        self._values: dict[str, str] = {}

    def set(self, key: str, value: object) -> Self:
        self._values[key] = as_text(value)
        return self

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> Self:
        self._values |= {key: as_text(value) for key, value in pairs}
        return self

    def setAppName(self, name: str) -> Self:
        return self.set("spark.app.name", name)

    def setMaster(self, master: str) -> Self:
        return self.set("spark.master", master)

    def getAll(self) -> list[tuple[str, str]]:
        return list(self._values.items())


def open_connection(settings: Mapping[str, str]) -> Connection:
    conf = {key: value for key, value in settings.items() if not key.startswith(_WITHOUT_EFFECT)}
    java_options = settings.get("spark.driver.extraJavaOptions", "")
    if zones := re.findall(r"""-Duser\.timezone=["']?([^\s"']+)""", java_options):
        conf.setdefault(_TIME_ZONE, zones[-1])
    own = _CATALOG + "spark_catalog"
    has_own = own in conf and conf.get(own + ".type", "hive") != "hive"
    catalog = conf.pop(_DEFAULT_CATALOG, "spark_catalog" if has_own else None)
    warehouse = conf.pop(_WAREHOUSE, None)
    # In Spark the folder is for the session's own catalog, and has no say over one that is named.
    if any(f"{key}.".startswith(_CATALOG + "local.") for key in conf):
        warehouse = None
    return connect(warehouse, catalog=catalog, conf=conf)


class RuntimeConfig(Partial):
    def __init__(self, connection: Connection, settings: Mapping[str, str]) -> None:
        self._connection = connection
        self._given = dict(settings)

    def get(self, key: str, default: str | EllipsisType | None = ...) -> str | None:
        current: dict[str, str] = dict(self._connection.sql("SET").rows())
        if (value := current.get(key) or self._given.get(key)) is not None:
            return value
        if isinstance(default, EllipsisType):
            raise NotFoundError(f"setting {key} has no value")
        return default

    def set(self, key: str, value: object) -> None:
        text = as_text(value)
        if self._given.get(key) == text and (key == _WAREHOUSE or key.startswith(_CATALOG)):
            return
        if key == _DEFAULT_CATALOG:
            self._connection.sql(f"USE CATALOG {quoted(text)}")
        elif not key.startswith(_WITHOUT_EFFECT):
            self._connection.sql(f"SET {quoted(key)} = {constant(text)}")
        self._given[key] = text

    def unset(self, key: str) -> None:
        if not key.startswith(_WITHOUT_EFFECT):
            self._connection.sql(f"RESET {quoted(key)}")
        self._given.pop(key, None)
