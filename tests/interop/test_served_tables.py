"""Spark, PyIceberg and DuckDB use `bergy serve`, while Bergy commits to the same tables."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from engines import PyIceberg, Spark, SqlEngine, plain
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import CommitFailedException, NoSuchTableError
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType
from served import bergy_serving

DUCKDB = Path(sys.prefix).parent.parent / "duckdb-peer"  # from scripts/setup-duckdb-peer.sh
TOKEN = "a-token-for-the-tests"
COLUMNS = pa.schema([("id", pa.int64()), ("name", pa.string())])


class DuckDb(SqlEngine):
    def __init__(self, url, home):
        sys.path.append(str(DUCKDB))
        import duckdb

        self.error = duckdb.Error
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "extension_directory": str(home),
                "secret_directory": str(home),
                "threads": 1,
            }
        )
        for name in ("avro", "httpfs", "iceberg"):
            self.run(f"LOAD '{next(DUCKDB.rglob(f'{name}.duckdb_extension'))}'")
        self.run(f"ATTACH 'local' AS served (TYPE iceberg, ENDPOINT '{url}', TOKEN '{TOKEN}')")

    def run(self, *statements):
        for statement in statements:
            self.connection.execute(statement)

    def query(self, sql):
        return plain(self.connection.execute(sql).to_arrow_table().to_pylist())


@pytest.fixture(scope="module")
def url(warehouse, tmp_path_factory):
    with bergy_serving(warehouse, tmp_path_factory.mktemp("server") / "log", TOKEN) as address:
        yield address


@pytest.fixture(scope="module")
def rest_spark(spark, url):
    prefix = "spark.sql.catalog.served"
    spark.session.conf.set(prefix, "org.apache.iceberg.spark.SparkCatalog")
    settings = {"type": "rest", "uri": url, "token": TOKEN, "cache-enabled": "false"}
    for key, value in {**settings, "rest-page-size": "2"}.items():
        spark.session.conf.set(f"{prefix}.{key}", value)
    return Spark(spark.session)


@pytest.fixture(scope="module")
def rest_pyiceberg(url):
    return PyIceberg(RestCatalog("served", uri=url, token=TOKEN))


@pytest.fixture(scope="module")
def rest_duckdb(url, tmp_path_factory):
    engine = DuckDb(url, tmp_path_factory.mktemp("duckdb"))
    yield engine
    engine.connection.close()


def served(table):
    return table.replace("local.", "served.", 1)


def rows(*ids):
    return [{"id": key, "name": f"n{key}"} for key in ids]


@pytest.fixture
def assert_all_read(bergy, rest_spark, rest_pyiceberg, rest_duckdb):
    def check(table, expected):
        assert bergy.read(table) == expected
        assert rest_spark.read(served(table)) == expected
        assert rest_pyiceberg.read(served(table)) == expected
        assert rest_duckdb.read(served(table)) == expected

    return check


@pytest.mark.parametrize("creator", ["spark", "pyiceberg", "duckdb"])
def test_all_append_at_once(
    bergy, rest_spark, rest_pyiceberg, rest_duckdb, assert_all_read, table, creator
):
    if creator == "pyiceberg":
        rest_pyiceberg.catalog.create_table(table.removeprefix("local."), COLUMNS)
    else:
        engine = rest_spark if creator == "spark" else rest_duckdb
        engine.run(f"CREATE TABLE {served(table)} (id BIGINT, name STRING)")
    bergy.run(f"ALTER TABLE {table} SET TBLPROPERTIES ('commit.retry.num-retries' = '100')")
    peers_done = threading.Event()

    def write(engine, name, first, conflict=()):
        """Appends three rows, one at a time, and again after each refusal."""
        written = []
        for _ in range(200):
            try:
                engine.append(name, rows(first + len(written)))
            except conflict as error:
                assert "another commit changed" in str(error) or "409" in str(error)
                continue
            written.append(first + len(written))
            if len(written) == 3:
                return written
        raise AssertionError(f"{type(engine).__name__} was always overtaken")

    def write_meanwhile():
        written = []
        while not written or not peers_done.wait(0.2):
            written.append(len(written))
            bergy.append(table, rows(written[-1]))
        return written

    with ThreadPoolExecutor(4) as pool:
        own = pool.submit(write_meanwhile)
        try:
            peers = [
                pool.submit(write, rest_spark, served(table), 10_000),
                pool.submit(write, rest_pyiceberg, served(table), 20_000, CommitFailedException),
                pool.submit(write, rest_duckdb, served(table), 30_000, rest_duckdb.error),
            ]
            ids = [key for each in peers for key in each.result()]
        finally:
            peers_done.set()
    assert_all_read(table, rows(*own.result(), *ids))


@pytest.mark.parametrize("version", [1, 3], ids="v{}".format)
def test_the_life_of_a_spark_table(bergy, rest_spark, table, version, warehouse):
    name = served(table)
    short = table.removeprefix("local.")
    rest_spark.run(
        f"CREATE TABLE {name} PARTITIONED BY (bucket(2, id))"
        f" TBLPROPERTIES ('format-version' = '{version}')"
        " AS SELECT CAST(id AS INT) id, concat('n', id) name FROM range(3)",
        f"ALTER TABLE {name} ALTER COLUMN id TYPE BIGINT",
        f"ALTER TABLE {name} CREATE TAG first RETAIN 1 DAYS",
        f"ALTER TABLE {name} REPLACE PARTITION FIELD id_bucket WITH truncate(10, id)",
        f"ALTER TABLE {name} WRITE ORDERED BY name",
    )
    bergy.append(table, rows(3))
    rest_spark.run(f"DELETE FROM {name} WHERE id = 1")
    assert bergy.read(table) == rest_spark.read(name) == rows(0, 2, 3)

    rest_spark.run(
        f"REPLACE TABLE {name} PARTITIONED BY (name) AS SELECT 'x' id, 5 name",
        f"ALTER TABLE {name} DROP TAG first",
        f"CALL served.system.compute_table_stats('{short}')",
        f"CALL served.system.expire_snapshots(table => '{short}',"
        " older_than => TIMESTAMP '2999-01-01', clean_expired_metadata => true)",
        f"ALTER TABLE {name} RENAME TO db.`{short[3:]} a/b+c`",
    )
    renamed = f"db.`{short[3:]} a/b+c`"
    assert bergy.read(renamed) == rest_spark.read(f"served.{renamed}") == [{"id": "x", "name": 5}]
    assert len(bergy.query(f"SELECT * FROM {renamed}.snapshots")) == 1
    listed = [row["tableName"] for row in rest_spark.query("SHOW TABLES IN served.db")]
    assert listed == [row["tableName"] for row in bergy.query("SHOW TABLES IN db")]
    rest_spark.run(f"DROP TABLE served.{renamed} PURGE")
    assert list((warehouse / table.replace(".", "/")).rglob("*.parquet")) == []


def test_the_life_of_a_pyiceberg_table(bergy, rest_pyiceberg, warehouse):
    catalog = rest_pyiceberg.catalog
    catalog.create_namespace("py.inner", {"a": "1"})
    assert catalog.list_namespaces("py") == [("py", "inner")]
    assert catalog.update_namespace_properties("py.inner", {"a", "z"}, {"b": "2"}).missing == ["z"]
    with catalog.create_table_transaction("py.inner.t", COLUMNS) as transaction:
        transaction.append(pa.Table.from_pylist(rows(1, 2), COLUMNS))
        assert not catalog.table_exists("py.inner.t")
    with catalog.load_table("py.inner.t").transaction() as transaction:
        transaction.update_schema().add_column("n", LongType()).commit()
        transaction.update_spec().add_field("id", BucketTransform(2)).commit()
        transaction.delete("id = 1")
    bergy.run("INSERT INTO py.inner.t VALUES (3, 'n3', 30)")

    location = catalog.load_table("py.inner.t").metadata_location
    catalog.drop_table("py.inner.t")
    catalog.register_table("py.inner.u", location)
    catalog.rename_table("py.inner.u", "py.inner.v")
    expected = [{"id": 2, "name": "n2", "n": None}, {"id": 3, "name": "n3", "n": 30}]
    assert bergy.read("py.inner.v") == rest_pyiceberg.read("py.inner.v") == expected
    catalog.purge_table("py.inner.v")
    assert [path for path in (warehouse / "local/py").rglob("*") if path.is_file()] == []
    with pytest.raises(NoSuchTableError):
        catalog.load_table("py.inner.v")
    catalog.drop_namespace("py.inner")


@pytest.mark.parametrize("version", [2, 3], ids="v{}".format)
def test_the_life_of_a_duckdb_table(bergy, rest_duckdb, assert_all_read, table, version):
    name = served(table)
    rest_duckdb.run(
        f"CREATE TABLE {name} WITH ('format-version' = '{version}')"
        " AS SELECT range AS id, 'n' || range AS name FROM range(4)"
    )
    bergy.append(table, rows(4))
    rest_duckdb.run(
        f"DELETE FROM {name} WHERE id = 1",
        f"UPDATE {name} SET id = 5, name = 'n5' WHERE id = 2",
        f"ALTER TABLE {name} ADD COLUMN n INT",
    )
    bergy.run(f"DELETE FROM {table} WHERE id = 3")
    assert_all_read(table, [row | {"n": None} for row in rows(0, 4, 5)])
    rest_duckdb.run(f"DROP TABLE {name}")
    assert table.rpartition(".")[2] not in [
        t["tableName"] for t in bergy.query("SHOW TABLES IN db")
    ]
