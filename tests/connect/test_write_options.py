"""Iceberg's options for reading and writing, and the settings that give their defaults."""

import pyarrow.parquet as pq
import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions


@pytest.fixture(autouse=True)
def table(spark):
    spark.sql("CREATE TABLE t (id INT NOT NULL, p INT) PARTITIONED BY (p)")
    spark.sql("INSERT INTO t VALUES (1, 1)")


def rows(spark, sql="SELECT * FROM t ORDER BY id"):
    return [tuple(row) for row in spark.sql(sql).collect()]


def writer(spark, values="2 AS id, 1 AS p", **options):
    named = {key.replace("_", "-"): value for key, value in options.items()}
    return spark.sql(f"SELECT {values}").writeTo("t").options(**named)


def head(spark):
    return rows(spark, "SELECT snapshot_id FROM t.refs WHERE name = 'main'")[0][0]


def test_merge_schema_needs_the_tables_consent(spark):
    wider = "'x' AS s, 2L AS id"
    with pytest.raises(AnalysisException, match="accept-any-schema"):
        writer(spark, wider, mergeSchema=True).append()
    spark.sql("ALTER TABLE t SET TBLPROPERTIES ('write.spark.accept-any-schema' = 'true')")
    with pytest.raises(AnalysisException):
        writer(spark, wider).append()
    with pytest.raises(PySparkException, match="NULL"):
        writer(spark, "nullif(1, 1) AS id, 1 AS other", mergeSchema=True).append()
    writer(spark, wider, mergeSchema=True).append()
    assert spark.table("t").dtypes == [("id", "bigint"), ("p", "int"), ("s", "string")]
    spark.conf.set("spark.sql.iceberg.merge-schema", "true")
    writer(spark, "3 AS id, 1 AS p, true AS b").overwrite(functions.expr("p = 1"))
    assert rows(spark) == [(2, None, "x", None), (3, 1, None, True)]


def test_the_checks_never_let_a_null_in(spark):
    writer(spark, "1 AS p, 2 AS id", check_nullability=False, check_ordering=False).append()
    with pytest.raises(PySparkException, match="NULL"):
        writer(spark, "nullif(1, 1) AS id, 1 AS p", check_nullability=False).append()
    assert rows(spark) == [(1, 1), (2, 1)]


@pytest.mark.parametrize("by_filter", [False, True])
def test_an_overwrite_is_validated_from_a_snapshot(spark, by_filter):
    def overwrite(level, start):
        write = writer(
            spark, "9 AS id, 1 AS p", isolation_level=level, validate_from_snapshot_id=start
        )
        write.overwrite(functions.expr("p = 1")) if by_filter else write.overwritePartitions()

    start = head(spark)
    writer(spark).append()
    with pytest.raises(PySparkException, match="added rows"):
        overwrite("serializable", start)
    overwrite("snapshot", start)
    with pytest.raises(PySparkException, match="removed data file"):
        overwrite("snapshot", start)
    start = head(spark)
    writer(spark, "3 AS id, 2 AS p").append()
    overwrite("serializable", start)
    with pytest.raises(AnalysisException, match="no such snapshot"):
        overwrite("snapshot", 5)
    assert rows(spark) == [(3, 2), (9, 1)]


def test_output_spec(spark):
    spark.sql("ALTER TABLE t DROP PARTITION FIELD p")
    writer(spark, output_spec_id=0).append()
    writer(spark, "3 AS id, 1 AS p").append()
    assert rows(spark, "SELECT _spec_id FROM t WHERE p = 1 ORDER BY id") == [(0,), (0,), (1,)]
    with pytest.raises(AnalysisException, match="no such spec"):
        writer(spark, output_spec_id=7).append()


def test_branch(spark):
    spark.sql("ALTER TABLE t CREATE BRANCH b")
    writer(spark, branch="b").append()
    assert (spark.table("t").count(), spark.read.option("branch", "b").table("t").count()) == (1, 2)
    with pytest.raises(AnalysisException, match="no branch c"):
        writer(spark, branch="c").append()
    with pytest.raises(AnalysisException, match="the option branch is main"):
        spark.table("t").writeTo("t.branch_b").option("branch", "main").append()


def test_settings_are_the_defaults_of_options(spark):
    spark.conf.set("spark.sql.iceberg.compression-codec", "gzip")
    spark.conf.set("spark.sql.iceberg.snapshot-property.Job", "nightly")
    spark.sql("INSERT INTO t VALUES (2, 2)")
    writer(spark, "3 AS id, 3 AS p", compression_codec="snappy").option(
        "snapshot-property.Job", "by hand"
    ).append()
    jobs = rows(spark, "SELECT summary['Job'] FROM t.snapshots ORDER BY committed_at")
    assert jobs == [(None,), ("nightly",), ("by hand",)]
    files = [
        row[0].removeprefix("file://") for row in rows(spark, "SELECT _file FROM t ORDER BY id")
    ]
    codecs = [pq.read_metadata(file).row_group(0).column(0).compression for file in files]
    assert codecs == ["ZSTD", "GZIP", "SNAPPY"]


def test_bad_options_are_named(spark):
    for options, message in [
        ({"isolation_level": "none"}, "isolation-level must be"),
        ({"merge_schema": "yes"}, "merge-schema must be"),
        ({"replaceWhere": "p = 1"}, "replacewhere is not supported"),
    ]:
        with pytest.raises(PySparkException, match=message):
            writer(spark, **options).append()


def test_a_metadata_table_of_a_path(spark):
    metadata = rows(spark, "SELECT max(file) FROM t.metadata_log_entries")[0][0]
    files = spark.read.format("iceberg").load(f"{metadata}#files")
    assert [row.record_count for row in files.collect()] == [1]
