"""Spark, PyIceberg and Bergy on one PostgreSQL catalog, and Spark and Bergy on a Hadoop one."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from engines import Bergy, PyIceberg
from pyiceberg.catalog.sql import SqlCatalog
from suites import run_suite


def share(bergy, spark, name, properties):
    """Configures a catalog in Spark, and returns Bergy with the very same settings."""
    prefix = f"spark.sql.catalog.{name}"
    settings = {prefix: "org.apache.iceberg.spark.SparkCatalog", f"{prefix}.cache-enabled": "false"}
    settings |= {f"{prefix}.{key}": value for key, value in properties.items()}
    for key, value in settings.items():
        spark.session.conf.set(key, value)
    return Bergy(bergy.command[0], bergy.warehouse, settings)


def ids(engine, table):
    return [row["id"] for row in engine.read(table)]


def names(engine, sql, column):
    return sorted(row[column] for row in engine.query(sql))


@pytest.mark.parametrize("first", ["bergy", "spark", "pyiceberg"])
def test_all_share_a_postgres_catalog_whoever_lays_it_out(bergy, spark, postgres, tmp_path, first):
    database, name = postgres(), f"by_{first}"
    bergy = share(bergy, spark, name, {**database.jdbc, "warehouse": f"file://{tmp_path}"})
    if first != "pyiceberg":
        {"bergy": bergy, "spark": spark}[first].run(f"CREATE NAMESPACE {name}.first")
    with SqlCatalog(name, uri=database.uri(), warehouse=f"file://{tmp_path}") as catalog:
        python = PyIceberg(catalog)
        bergy.run(f"CREATE NAMESPACE {name}.db WITH PROPERTIES ('a' = '1')")
        assert catalog.load_namespace_properties("db")["a"] == "1"
        spark.run(f"ALTER NAMESPACE {name}.db SET PROPERTIES ('b' = '2')")
        assert "((a,1), (b,2))" in bergy.run(f"DESCRIBE NAMESPACE EXTENDED {name}.db")

        bergy.create(f"{name}.db.b", "id INT")
        spark.create(f"{name}.db.s", "id INT")
        catalog.create_table("db.p", catalog.load_table("db.b").schema())
        for table in (f"{name}.db.{letter}" for letter in "bsp"):
            for number, engine in enumerate((bergy, spark, python, bergy)):
                engine.append(table, [{"id": number}])
            assert [ids(engine, table) for engine in (bergy, spark, python)] == [[0, 1, 2, 3]] * 3

        bergy.run(f"ALTER TABLE {name}.db.s RENAME TO {name}.db.r", f"DROP TABLE {name}.db.p")
        catalog.drop_table("db.b")
        assert catalog.list_tables("db") == [("db", "r")]
        for engine in (bergy, spark):
            assert names(engine, f"SHOW TABLES IN {name}.db", "tableName") == ["r"]


def test_spark_and_bergy_race_on_postgres(bergy, spark, postgres, tmp_path):
    bergy = share(bergy, spark, "race", {**postgres().jdbc, "warehouse": f"file://{tmp_path}"})
    spark.create("race.db.t", "id INT", properties={"commit.retry.num-retries": 50})
    inserts = [f"INSERT INTO race.db.t VALUES ({number})" for number in range(40)]
    with ThreadPoolExecutor() as pool:
        in_spark = pool.submit(spark.run, *inserts[:5])
        for insert in inserts[5:]:
            bergy.run(insert)
        in_spark.result()
    assert ids(spark, "race.db.t") == ids(bergy, "race.db.t") == list(range(40))


def test_spark_and_bergy_share_a_hadoop_catalog(bergy, spark, tmp_path):
    bergy = share(bergy, spark, "folders", {"type": "hadoop", "warehouse": str(tmp_path)})
    gzip = {"write.metadata.compression-codec": "gzip"}
    for table, maker, other in (("folders.db.b", bergy, spark), ("folders.db.in.s", spark, bergy)):
        maker.create(table, "id INT", properties=gzip if maker is spark else {})
        for number, engine in enumerate((other, maker, other, maker)):
            engine.append(table, [{"id": number}])
        other.run(f"DELETE FROM {table} WHERE id = 1")
        assert ids(spark, table) == ids(bergy, table) == [0, 2, 3]
    assert (tmp_path / "db/in/s/metadata/version-hint.text").read_text() == "6"

    bergy.run("CREATE NAMESPACE folders.b")
    spark.run("CREATE NAMESPACE folders.s")
    for engine in (bergy, spark):
        assert names(engine, "SHOW NAMESPACES IN folders", "namespace") == ["b", "db", "s"]
        assert names(engine, "SHOW TABLES IN folders.db", "tableName") == ["b"]
    spark.run("DROP NAMESPACE folders.b", "DROP TABLE folders.db.b")
    bergy.run("DROP NAMESPACE folders.s", "DROP TABLE folders.db.in.s")
    assert [path.name for path in tmp_path.rglob("*")] == ["db", "in"]


def test_maintenance_runs_on_a_hadoop_catalog(tmp_path):
    scripts = "Script.expiry_3*:Script.compaction_3*"
    run_suite("engine_tests", scripts, {"type": "hadoop", "warehouse": tmp_path})


def test_a_hadoop_catalog_in_s3_is_read_and_not_written(bergy, minio, tmp_path):
    def at(warehouse):
        properties = {"type": "hadoop", "warehouse": warehouse, **minio.properties}
        settings = {f"catalog.h.{key}": value for key, value in properties.items()}
        return Bergy(bergy.command[0], bergy.warehouse, settings)

    at(tmp_path).run("CREATE TABLE h.db.in.t AS SELECT 7 AS id")
    bucket = minio.new_bucket()
    for path in [path for path in tmp_path.rglob("*") if path.is_file()]:
        minio.write(f"{bucket}/{path.relative_to(tmp_path)}", path.read_bytes())
    at(tmp_path).run("DROP TABLE h.db.in.t")

    remote, files = at(bucket), minio.list(bucket)
    assert names(remote, "SHOW NAMESPACES IN h.db", "namespace") == ["db.in"]
    assert names(remote, "SHOW TABLES IN h.db.in", "tableName") == ["t"]
    assert ids(remote, "h.db.in.t") == [7]
    for sql in (
        "CREATE TABLE h.db.u AS SELECT 1 id",
        "CREATE NAMESPACE h.n",
        "DROP TABLE h.db.in.t",
    ):
        done = subprocess.run([*remote.command, sql], capture_output=True, encoding="utf-8")
        assert "read-only on this storage" in done.stderr, sql
    assert minio.list(bucket) == files


def test_other_engines_read_and_write_a_copied_warehouse(bergy, spark, tmp_path):
    original, copy = (Bergy(bergy.command[0], tmp_path / name) for name in ("original", "copy"))
    tables = {"v2": (2, "parquet"), "v3": (3, "parquet"), "orc": (2, "orc"), "avro": (2, "avro")}
    for name, (version, file_format) in tables.items():
        settings = {"write.delete.mode": "merge-on-read", "write.format.default": file_format}
        original.create(f"copied.db.{name}", "id BIGINT", "", version, settings)
        original.append(f"copied.db.{name}", [{"id": n} for n in range(4)])
        original.run(f"DELETE FROM copied.db.{name} WHERE id = 1")
    original.run("CREATE VIEW copied.db.v AS SELECT id FROM copied.db.v2")
    shutil.copytree(original.warehouse, copy.warehouse)
    copy.append("copied.db.v2", [{"id": 4}])
    shutil.rmtree(original.warehouse)

    file, folder = f"{copy.warehouse}/catalog.db", f"file://{copy.warehouse}/copied"
    with SqlCatalog("copied", uri=f"sqlite:///{file}", warehouse=folder) as catalog:
        assert ids(PyIceberg(catalog), "copied.db.v2") == [0, 2, 3, 4]
        assert ids(PyIceberg(catalog), "copied.db.v3") == [0, 2, 3]
    settings = {"type": "jdbc", "uri": f"jdbc:sqlite:{file}", "warehouse": folder}
    share(bergy, spark, "copied", settings | {"jdbc.schema-version": "V1"})
    assert ids(spark, "copied.db.v") == [0, 2, 3, 4]
    for name in ("v3", "orc", "avro"):
        spark.run(f"DELETE FROM copied.db.{name} WHERE id = 2")
        assert ids(spark, f"copied.db.{name}") == ids(copy, f"copied.db.{name}") == [0, 3]
    assert not original.warehouse.exists()
