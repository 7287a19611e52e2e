"""spark.catalog, and the SQL that must agree with it."""

import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql.types import StructType


def rows(spark, sql):
    return [tuple(row) for row in spark.sql(sql).collect()]


def condition(call, *arguments, **named):
    with pytest.raises(AnalysisException) as raised:
        call(*arguments, **named)
    return raised.value.getCondition()


def test_the_default_catalog_is_sparks(spark):
    catalog, space = spark.catalog, spark.catalog.currentDatabase()
    assert catalog.currentCatalog() == "spark_catalog"
    assert catalog.listCatalogs("spark*|local") == [("spark_catalog", None)]
    assert rows(spark, "SHOW CATALOGS LIKE 'spark*|local'") == [("spark_catalog",)]
    assert rows(spark, "SHOW CURRENT NAMESPACE") == [("spark_catalog", space)]
    assert rows(spark, f"DESCRIBE NAMESPACE {space}")[0] == ("Catalog Name", "spark_catalog")
    spark.sql("CREATE TABLE t (id INT)")
    assert ("Name", f"spark_catalog.{space}.t", "") in rows(spark, "DESCRIBE EXTENDED t")
    assert catalog.tableExists(f"local.{space}.t")
    assert condition(catalog.setCurrentCatalog, "absent") == "CATALOG_NOT_FOUND"


def test_a_catalog_that_the_client_configures_keeps_its_name(start_server, tmp_path):
    prefix = "spark.sql.catalog.local"
    spark = start_server().session(
        {
            prefix: "org.apache.iceberg.spark.SparkCatalog",
            f"{prefix}.type": "hadoop",
            f"{prefix}.warehouse": str(tmp_path / "hadoop"),
        }
    )
    assert [each.name for each in spark.catalog.listCatalogs()] == ["local", "spark_catalog"]
    spark.catalog.setCurrentCatalog("local")
    assert spark.catalog.currentCatalog() == "local"
    spark.stop()


def test_databases(spark):
    catalog, space = spark.catalog, spark.catalog.currentDatabase()
    spark.sql(f"CREATE DATABASE {space}_b COMMENT 'the second'")
    listed = catalog.listDatabases(f"{space}*|default")
    assert [each[:3] for each in listed] == [
        ("default", "spark_catalog", "default database"),
        (space, "spark_catalog", None),
        (f"{space}_b", "spark_catalog", "the second"),
    ]
    assert catalog.getDatabase(f"spark_catalog.{space}_b") == listed[2]
    assert listed[2].locationUri.endswith(f"{space}_b")
    assert rows(spark, "SHOW DATABASES LIKE 'def*'") == [("default",)]
    names = ("default", space, "absent", "spark_catalog")
    assert [catalog.databaseExists(name) for name in names] == [True, True, False, False]
    catalog.setCurrentDatabase(f"{space}_b")
    for call in (catalog.getDatabase, catalog.setCurrentDatabase, catalog.listTables):
        assert condition(call, "absent") == "SCHEMA_NOT_FOUND"
    assert catalog.currentDatabase() == f"{space}_b"


@pytest.mark.filterwarnings("ignore:`dbName` has been deprecated")
def test_tables_and_views(spark):
    catalog, space = spark.catalog, spark.catalog.currentDatabase()
    spark.sql("CREATE TABLE `a t` (id INT) COMMENT 'rows'")
    spark.sql("CREATE VIEW v COMMENT 'a query' AS SELECT 1 AS one")
    spark.range(1).createTempView("brief")
    spark.range(1).createGlobalTempView("wide")
    expected = [
        ("a t", "spark_catalog", [space], "rows", "MANAGED", False),
        ("v", "spark_catalog", [space], "a query", "VIEW", False),
        ("brief", None, [], None, "TEMPORARY", True),
    ]
    assert catalog.listTables() == expected
    assert [catalog.getTable(name) for name in ("`a t`", f"{space}.v", "brief")] == expected
    assert catalog.listTables(space, "V|b*") == expected[1:]
    assert catalog.listTables("global_temp", "w*") == [catalog.getTable("global_temp.wide")]
    assert [row[1] for row in rows(spark, "SHOW TABLES")] == ["a t", "v", "brief"]
    assert "Type: VIEW\n" in rows(spark, "SHOW TABLE EXTENDED LIKE 'v'")[0][3]
    for name in ("`a t`", "v", "brief", "global_temp.wide", f"{space}.`a t`.snapshots"):
        assert catalog.tableExists(name)
    assert catalog.tableExists("a t", space)
    assert not any(map(catalog.tableExists, ("wide", "absent.t", f"{space}.brief", "a.b.c.d")))
    assert condition(catalog.getTable, "absent") == "TABLE_OR_VIEW_NOT_FOUND"

    assert [catalog.dropTempView(name) for name in ("v", "wide", "BRIEF")] == [False, False, True]
    assert [catalog.dropGlobalTempView("wide") for _ in range(2)] == [True, False]
    assert catalog.listTables() == expected[:2]


def test_columns(spark):
    spark.sql(
        "CREATE TABLE t (id BIGINT NOT NULL COMMENT 'the key', site STRING, tags ARRAY<STRING>)"
        " PARTITIONED BY (site, bucket(4, id))"
    )
    assert spark.catalog.listColumns("t") == [
        ("id", "the key", "bigint", False, False, True, False),
        ("site", None, "string", True, True, False, False),
        ("tags", None, "array<string>", True, False, False, False),
    ]
    assert spark.table("t").schema["id"].metadata == {"comment": "the key"}
    spark.sql("CREATE VIEW v (place COMMENT 'where') AS SELECT site FROM t")
    assert spark.catalog.listColumns("v") == [
        ("place", "where", "string", True, False, False, False)
    ]
    spark.range(1).createTempView("t")
    assert spark.catalog.listColumns("t") == [("id", None, "bigint", False, False, False, False)]
    assert condition(spark.catalog.listColumns, "absent") == "TABLE_OR_VIEW_NOT_FOUND"


def test_functions(spark):
    catalog, space = spark.catalog, spark.catalog.currentDatabase()
    spark.sql("CREATE FUNCTION my_twice(x INT) RETURNS INT COMMENT 'doubles' RETURN x * 2")
    spark.sql("CREATE TEMPORARY FUNCTION my_one() RETURNS INT RETURN 1")
    expected = [
        ("abs", None, None, None, None, True),
        ("my_one", None, None, None, None, True),
        ("my_twice", "spark_catalog", [space], "doubles", None, False),
    ]
    assert catalog.listFunctions(pattern="my_*|abs") == expected
    assert [catalog.getFunction(name) for name in ("ABS", "my_one", "my_twice")] == expected
    assert catalog.functionExists(f"spark_catalog.{space}.my_twice")
    assert not any(map(catalog.functionExists, ("absent", "default.my_twice", "absent.abs")))
    assert condition(catalog.getFunction, "absent") == "UNRESOLVED_ROUTINE"


def test_a_table_is_created_once_however_its_frame_is_used(spark):
    schema = StructType().add("id", "long", False).add("name", "string")
    made = spark.catalog.createTable("t", schema=schema, description="people", colour="red")
    assert made.schema == schema
    spark.sql("INSERT INTO t VALUES (1, 'Ada')")
    assert made.collect() == [(1, "Ada")]
    assert made.count() == 1
    assert spark.catalog.getTable("t").description == "people"
    assert rows(spark, "SHOW TBLPROPERTIES t ('colour')") == [("colour", "red")]
    again = condition(spark.catalog.createTable, "t", schema=schema)
    assert again == "TABLE_OR_VIEW_ALREADY_EXISTS"
    spark.sql("DROP TABLE t")
    assert condition(made.collect) == "TABLE_OR_VIEW_NOT_FOUND"
    assert not spark.catalog.tableExists("t")


def test_a_table_is_never_made_over_files(spark, tmp_path):
    spark.sql(f"INSERT OVERWRITE DIRECTORY '{tmp_path}/files' USING parquet SELECT 1L AS id")
    schema = spark.range(1).schema
    with pytest.raises(PySparkException, match="without a schema"):
        spark.catalog.createTable("t", path=f"{tmp_path}/files")
    with pytest.raises(PySparkException, match="USING csv is not supported"):
        spark.catalog.createTable("t", source="csv", schema=schema)
    with pytest.raises(PySparkException, match="files that are already in"):
        spark.catalog.createTable("t", path=f"{tmp_path}/files", schema=schema)
    with pytest.raises(PySparkException, match="files that are already in"):
        spark.sql(f"CREATE TABLE t (id BIGINT) USING parquet LOCATION '{tmp_path}'")
    assert spark.catalog.listTables() == []
    for _ in range(2):
        spark.catalog.createTable("t", path=f"{tmp_path}/table", schema=schema)
        spark.sql("INSERT INTO t VALUES (1)")
        spark.sql("DROP TABLE t")


def test_ansi_mode_stays_on_if_the_user_allows_that(spark):
    with pytest.raises(PySparkException, match="first set spark.bergy.keepAnsi=true"):
        spark.conf.set("spark.sql.ansi.enabled", "false")
    spark.conf.set("spark.bergy.keepAnsi", "true")
    spark.conf.set("spark.sql.ansi.enabled", "false")
    assert spark.conf.get("spark.sql.ansi.enabled") == "true"
    assert spark.conf.getAll["spark.sql.ansi.enabled"] == "true"
    with pytest.raises(PySparkException, match="CAST_INVALID_INPUT"):
        spark.sql("SELECT CAST('a' AS INT)").collect()


def test_a_question_about_a_call_does_not_make_the_call(spark):
    from pyspark.sql.connect import plan
    from pyspark.sql.connect.dataframe import DataFrame

    spark.range(1).createTempView("v")
    drop = DataFrame(plan.DropTempView("v"), spark)
    assert drop.columns == ["value"]
    assert spark.catalog.tableExists("v")
    # This is how Scala's client asks.
    assert drop.head() == (True,)
    assert not spark.catalog.tableExists("v")


def test_sql_and_the_catalog_agree_on_what_is_cached(spark):
    catalog = spark.catalog
    spark.sql("CREATE TABLE t (id INT)")
    spark.sql("CACHE TABLE few AS SELECT 1")
    assert (catalog.isCached("t"), catalog.isCached("few")) == (False, True)
    for keep, release in [
        (lambda: spark.sql("CACHE TABLE t"), lambda: catalog.uncacheTable("t")),
        (lambda: catalog.cacheTable("t"), lambda: spark.sql("UNCACHE TABLE IF EXISTS t")),
        (lambda: catalog.cacheTable("t"), catalog.clearCache),
        (lambda: catalog.cacheTable("t"), lambda: spark.sql("CLEAR CACHE")),
    ]:
        keep()
        assert catalog.isCached(f"{catalog.currentDatabase()}.t")
        release()
        assert not catalog.isCached("t")
    catalog.cacheTable("t")
    spark.sql("DROP TABLE t")
    for call in (catalog.isCached, catalog.cacheTable, catalog.uncacheTable, catalog.refreshTable):
        assert condition(call, "t") == "TABLE_OR_VIEW_NOT_FOUND"
    spark.sql("CREATE TABLE t (id INT)")
    assert not catalog.isCached("t")


def test_a_view_of_a_cached_frame_is_cached(spark):
    frame = spark.range(3).cache()
    frame.createTempView("v")
    assert spark.catalog.isCached("v")
    spark.catalog.uncacheTable("v")
    assert not spark.catalog.isCached("v")
    assert not frame.storageLevel.useMemory


def test_a_refresh_has_cached_frames_read_again(spark, server, tmp_path):
    other, table = server.session(), f"{spark.catalog.currentDatabase()}.t"
    write = f"INSERT OVERWRITE DIRECTORY '{tmp_path}/files' USING parquet SELECT * FROM range"
    spark.sql("CREATE TABLE t AS SELECT 1 AS id")
    other.sql(f"{write}(1)")
    frames = [spark.table("t").cache(), spark.read.parquet(f"{tmp_path}/files").cache()]
    assert [frame.count() for frame in frames] == [1, 1]
    other.sql(f"INSERT INTO {table} VALUES (2)")
    other.sql(f"{write}(3)")
    other.stop()
    assert [frame.count() for frame in frames] == [1, 1]
    spark.catalog.refreshTable("t")
    assert [frame.count() for frame in frames] == [2, 1]
    spark.catalog.refreshByPath(f"{tmp_path}/files")
    assert [frame.count() for frame in frames] == [2, 3]


def test_partitions_are_not_recovered_as_with_iceberg_in_spark(spark):
    spark.sql("CREATE TABLE t (id INT) PARTITIONED BY (id)")
    assert condition(spark.catalog.recoverPartitions, "t") == "NOT_SUPPORTED_COMMAND_FOR_V2_TABLE"
