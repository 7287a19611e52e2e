"""Options and properties that say where data goes are honoured, or refused."""

import json
from pathlib import Path

import bergy
import pytest
from running import error, files, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

NAMES = "SELECT a.n, b.n m FROM t a, shop.db.t b"


def make(name):
    tables = (f"CREATE TABLE {table} AS SELECT '{name}' n" for table in ("t", "shop.db.t"))
    rows(";".join(tables), "--warehouse", name)


@pytest.fixture(params=[".bergy.yaml", "../home/.pyiceberg.yaml", "variables"])
def configured(request, isolated, monkeypatch):
    """Catalogs local and shop are configured to be those of the warehouse `real`."""
    make("real")
    make("scratch")
    catalogs = {
        name: {"uri": "sqlite:///real/catalog.db", "warehouse": f"real/{name}"}
        for name in ("local", "shop")
    }
    if request.param != "variables":
        Path(request.param).write_text(json.dumps({"catalog": catalogs}))
        return
    for name, properties in catalogs.items():
        for key, value in properties.items():
            monkeypatch.setenv(f"PYICEBERG_CATALOG__{name}__{key}".upper(), value)


@pytest.mark.usefixtures("configured")
def test_a_named_warehouse_takes_the_place_of_configured_catalogs(monkeypatch):
    assert rows(NAMES) == ["real,real"]
    assert rows(NAMES, "--warehouse", "scratch") == ["scratch,scratch"]
    assert bergy.connect("scratch").sql(NAMES).rows() == [("scratch", "scratch")]
    assert rows("DROP TABLE IF EXISTS t PURGE; FROM shop.db.t", "--warehouse", "new") == ["real"]
    assert "does not exist" in run("inspect", "t", "--warehouse", "new", status=1)[1]
    monkeypatch.setenv("BERGY_WAREHOUSE", "scratch")
    assert rows(NAMES) == ["scratch,scratch"]
    assert rows(NAMES, "--warehouse", "real") == ["real,real"]


def test_two_options_cannot_both_say_what_a_catalog_is(monkeypatch):
    make("real")
    local = "--conf=catalog.local.uri=sqlite:///real/catalog.db"
    assert "cannot be configured too" in error("DROP TABLE t PURGE", "--warehouse=scratch", local)
    assert rows("FROM t", "--warehouse=real", local) == ["real"]
    monkeypatch.setenv("BERGY_WAREHOUSE", "scratch")
    assert rows("FROM t", local) == ["real"]


def set_by_another_engine(properties):
    rows("CREATE TABLE t (id INT)")
    [file] = Path("warehouse").rglob("*.metadata.json")
    metadata = json.loads(file.read_text())
    file.write_text(json.dumps(metadata | {"properties": properties}))


OLD_NAMES = {"write.object-storage.path": "objects", "write.folder-storage.path": "folders"}


@pytest.mark.parametrize(
    ("more", "folder"),
    [
        ({}, "folders"),
        ({"write.object-storage.enabled": "true"}, "objects"),
        ({"write.object-storage.enabled": "true", "write.data.path": "data"}, "data"),
    ],
)
def test_the_old_names_of_the_data_path_are_honoured_and_cannot_be_set(more, folder):
    set_by_another_engine(OLD_NAMES | more)
    assert rows("INSERT INTO t VALUES (1); FROM t") == ["1"]
    assert [path.parts[0] for path in files() if path.suffix == ".parquet"] == [folder]
    for key in OLD_NAMES:
        assert "write.data.path" in error(f"ALTER TABLE t SET TBLPROPERTIES ('{key}' = 'x')")


@pytest.mark.parametrize(
    "key",
    [
        *("write.location-provider.impl", "write.py-location-provider.impl", "io-impl"),
        *("encryption.key-id", "parquet.encryption.footer.key", "orc.encrypt", "s3.sse.type"),
    ],
)
def test_a_table_whose_files_bergy_would_misplace_or_expose_gets_none(key):
    set_by_another_engine({key: "com.example.Own"})
    before = files()
    assert key in error("INSERT INTO t VALUES (1)")
    assert key in error(f"CREATE TABLE u TBLPROPERTIES ('{key}' = 'com.example.Own') AS SELECT 1 a")
    assert files() == before
    unset = f"ALTER TABLE t UNSET TBLPROPERTIES ('{key}')"
    assert rows(f"{unset}; INSERT INTO t VALUES (1); FROM t") == ["1"]


def test_a_catalog_with_its_own_file_io_is_refused():
    catalog = ("--conf=catalog.h.type=hadoop", "--conf=catalog.h.warehouse=lake")
    create = "CREATE TABLE h.db.t (id INT)"
    assert "com.example.Own" in error(create, *catalog, "--conf=catalog.h.io-impl=com.example.Own")
    rows(create, *catalog, "--conf=catalog.h.io-impl=org.apache.iceberg.hadoop.HadoopFileIO")


def test_a_relative_metadata_path_is_found_from_another_folder(monkeypatch):
    rows("CREATE TABLE t TBLPROPERTIES ('write.metadata.path' = 'meta') AS SELECT 1 id")
    monkeypatch.chdir("..")
    assert rows("FROM t", "--warehouse", "here/warehouse") == ["1"]
