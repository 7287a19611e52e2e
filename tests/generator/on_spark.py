"""Statements on Spark, whose answers are kept in the user's cache folder."""

import hashlib
import json
import os
import re
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path

import pyspark
from outcomes import Failure
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from generator.statements import target
from generator.tables import contents

RULES = "org.apache.spark.sql.catalyst.optimizer"
SETTINGS = {
    # For tiny tables, preparing takes longer than running.
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.maxSinglePartitionBytes": str(2**63 - 1),
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    # With it, a correlated subquery above ORDER BY ... LIMIT makes Spark take other rows.
    "spark.sql.optimizer.excludedRules": f"{RULES}.PushProjectionThroughLimitAndOffset",
    # With it, -0.0 is NOT IN a subquery that has 0.0, though the two are equal.
    "spark.sql.optimizeNullAwareAntiJoin": "false",
    "spark.sql.catalog.memory": "org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.memory.catalog-impl": "org.apache.iceberg.inmemory.InMemoryCatalog",
    "spark.sql.catalog.memory.cache-enabled": "false",
}
# With no statistics, Iceberg skips nothing. It would skip rows that hold NaN or -0.0 wrongly.
PROPERTIES = """'write.format.default' = 'avro', 'write.metadata.metrics.default' = 'none',
    'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read',
    'write.merge.mode' = 'merge-on-read', 'write.distribution-mode' = 'none'"""
JARS = sorted(jar.name for jar in Path(sys.prefix).parent.glob("jars/iceberg*"))


class Spark:
    """`start` gives a session. It is called at the first statement whose answer is not kept."""

    def __init__(self, start):
        self.start = start
        self.views = {}
        self.stored = {}  # by table, the snapshot that has its rows
        self.thread = ThreadPoolExecutor(1)
        folder = Path(os.environ.get("BERGY_CACHE", Path(sys.prefix).parent.parent))
        self.kept = sqlite3.connect(
            folder / "spark-answers.db", timeout=60, autocommit=True, check_same_thread=False
        )
        self.kept.execute("PRAGMA journal_mode = WAL")
        self.kept.execute("PRAGMA synchronous = NORMAL")
        self.kept.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer TEXT)")

    @cached_property
    def session(self):
        session = self.start().newSession()
        for key, value in SETTINGS.items():
            session.conf.set(key, value)
            # A plan that is run directly gets its settings from the thread.
            session.sparkContext.setLocalProperty(key, value)
        session._jvm.SparkSession.setActiveSession(session._jsparkSession)
        session.sparkContext.setLogLevel("ERROR")
        session.sql("CREATE NAMESPACE memory.db")
        return session

    @cached_property
    def text_of(self):
        return self.session._jvm.scala.runtime.ScalaRunTime.stringOf

    def answers(self, tables, texts):
        return list(self.thread.map(partial(self.answer, tables), texts))

    def answer(self, tables, text):
        question = [pyspark.__version__, JARS, [(t.name, t.rows) for t in tables], text]
        key = hashlib.sha256(json.dumps(question).encode()).digest()
        if found := self.kept.execute("SELECT answer FROM answers WHERE key = ?", [key]).fetchone():
            answer = json.loads(found[0])
        else:
            answer = self.computed(tables, text)
            self.kept.execute("REPLACE INTO answers VALUES (?, ?)", [key, json.dumps(answer)])
        if isinstance(answer, str):
            # Nothing else in these statements should fail, so any other error is a limit of Spark.
            return Failure(answer, is_invalid="MERGE_CARDINALITY_VIOLATION" not in answer)
        return answer

    def computed(self, tables, text):
        """The rows, or the error's message."""
        for table in tables:
            if self.views.get(table.name) != table.rows:
                # Rows that are known to be in one partition are never shuffled.
                self.session.sql(table.query()).coalesce(1).createOrReplaceTempView(table.name)
                self.views[table.name] = table.rows
                self.stored.pop(table.name, None)
        if name := target(text):
            stored = self.fresh_table(name)
        try:
            if not name:
                return self.rows(text)
            self.session._jsparkSession.sql(text.replace(f" {name} ", f" {stored} ", 1))
            return self.rows(contents(stored))
        except (PySparkException, Py4JJavaError) as error:
            return str(error).strip()[:300]

    def fresh_table(self, name):
        """An Iceberg table with the rows of that view."""
        stored = f"memory.db.{name}"
        if name in self.stored:
            self.rows(f"CALL memory.system.set_current_snapshot('{stored}', {self.stored[name]})")
        else:
            self.session.sql(f"DROP TABLE IF EXISTS {stored}")
            self.session.sql(
                f"CREATE TABLE {stored} USING iceberg TBLPROPERTIES ({PROPERTIES}) AS TABLE {name}"
            )
            [[self.stored[name]]] = self.rows(f"SELECT snapshot_id FROM {stored}.refs")
        return stored

    def rows(self, query):
        """They come in one call, as text such as Array([1,a], [2,null])."""
        plan = self.session._jsparkSession.sql(query).queryExecution().executedPlan()
        text = self.text_of(plan.executeCollectPublic())
        return [row.split(",") for row in re.findall(r"\[(.*?)\]", text)]
