"""df.write, for files that are no table's."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.errors import AnalysisException, PySparkException


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def rows(frame):
    return sorted(tuple(row) for row in frame.collect())


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_modes(spark, out):
    def write(number, mode=None):
        spark.range(number, number + 1).write.parquet(str(out), mode)
        return [row[0] for row in rows(spark.read.parquet(str(out)))]

    assert write(1) == [1]
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        write(2)
    assert write(3, "ignore") == [1]
    assert write(4, "append") == [1, 4]
    assert write(5, "overwrite") == [5]
    assert (out / "_SUCCESS").exists()


@pytest.mark.parametrize(
    ("kind", "options", "ending"),
    [
        ("parquet", {"compression": "zstd"}, ".zstd.parquet"),
        ("orc", {}, ".zstd.orc"),
        ("orc", {"compression": "none"}, ".orc"),
        ("csv", {"header": True, "compression": "gzip"}, ".csv.gz"),
        ("json", {}, ".json"),
        ("text", {}, ".txt"),
        ("xml", {"rowTag": "r"}, ".xml"),
    ],
)
def test_partitions_and_sizes(spark, out, kind, options, ending):
    frame = spark.sql("SELECT 'v' || id AS value, int(id % 2) AS p FROM range(9001)")
    frame.write.save(str(out), kind, partitionBy="P", maxRecordsPerFile=3000, **options)
    back = spark.read.load(str(out), kind, **options)
    assert (back.dtypes, rows(back)) == (frame.dtypes, rows(frame))
    files = sorted(out.glob("p=*/*"))
    assert all(file.name.endswith(ending) for file in files)
    counts = [spark.read.load(str(file), kind, **options).count() for file in files]
    assert counts == [3000, 1501, 3000, 1500]


def test_folders_are_escaped_and_keep_the_order_of_their_rows(spark, out):
    frame = spark.sql("SELECT id, array('../a=b%', '', NULL)[id % 3] AS `k:` FROM range(6)")
    frame.orderBy("id", ascending=False).write.partitionBy("k:").csv(str(out))
    assert {file.parent.name: file.read_text() for file in out.glob("*/*")} == {
        "k%3A=..%2Fa%3Db%25": "3\n0\n",
        "k%3A=__HIVE_DEFAULT_PARTITION__": "5\n4\n2\n1\n",
    }


def test_overwriting_partitions(spark, out):
    def write(values, **options):
        frame = spark.createDataFrame(values, "v INT, p INT")
        frame.write.save(str(out), mode="overwrite", partitionBy="p", **options)
        return rows(spark.read.schema(frame.schema).load(str(out)))

    write([(1, 1), (2, 10)])
    assert write([(3, 1)], partitionOverwriteMode="dynamic") == [(2, 10), (3, 1)]
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    assert write([]) == [(2, 10), (3, 1)]
    assert write([(4, 2)], partitionOverwriteMode="static") == [(4, 2)]
    assert {path.name for path in out.iterdir()} == {"p=2", "_SUCCESS"}


@pytest.mark.parametrize("mode", ["append", "overwrite"])
@pytest.mark.parametrize("partitions", [[], ["p"]])
def test_a_failed_write_changes_nothing(spark, out, mode, partitions):
    spark.range(1).write.json(str(out))
    before = contents(out.parent)
    late = spark.sql("SELECT id % 2 AS p, assert_true(id < 900000) AS v FROM range(900001)")
    with pytest.raises(PySparkException, match="is not true"):
        late.write.save(str(out), "json", mode, partitions, maxRecordsPerFile=100_000)
    assert contents(out.parent) == before


def test_an_interrupted_write_changes_nothing(spark, out):
    spark.range(1).write.json(str(out))
    before = contents(out.parent)
    endless = spark.range(10**12).where("id % 100000 = 0")
    with ThreadPoolExecutor(1) as thread:
        write = thread.submit(endless.write.json, str(out), "overwrite")
        while not write.done() and not any(out.glob(".*/*")):
            time.sleep(0.01)
        spark.interruptAll()
        assert "OPERATION_CANCELED" in str(write.exception())
    assert contents(out.parent) == before


def test_files_that_cannot_all_be_published_are_taken_back(spark, out):
    spark.range(1).write.json(str(out))
    before = contents(out.parent)
    frame = spark.sql("SELECT id, repeat('x', id * 300 + 1) AS p, 1 AS q FROM range(2)")
    with pytest.raises(PySparkException, match="too long"):
        frame.write.save(str(out), "json", "overwrite", ["q", "p"])
    assert contents(out.parent) == before


def test_inputs_and_tables_are_not_written_over(spark, out):
    spark.range(1).write.parquet(str(out))
    with pytest.raises(AnalysisException, match="the query reads"):
        spark.read.parquet(str(out)).write.parquet(str(out), "overwrite")
    spark.read.parquet(str(out)).write.parquet(str(out), "append")
    assert spark.read.parquet(str(out)).count() == 2
    spark.range(1).writeTo("t").create()
    folder = spark.sql("SELECT _file FROM t").first()[0].rsplit("/", 1)[0]
    for mode in ["append", "overwrite"]:
        with pytest.raises(AnalysisException, match="cannot (write in|overwrite)"):
            spark.range(1).write.parquet(folder, mode)


def test_the_session_chooses_a_codec(spark, out):
    spark.conf.set("spark.sql.parquet.compression.codec", "gzip")
    spark.range(1).write.parquet(str(out))
    assert len(list(out.glob("*.gz.parquet"))) == 1


def test_noop_runs_the_query(spark):
    spark.range(3).write.save(format="noop", mode="overwrite")
    with pytest.raises(PySparkException, match="is not true"):
        spark.sql("SELECT assert_true(id < 2) FROM range(3)").write.save(format="noop")


def test_refusals(spark, out):
    frame = spark.sql("SELECT 1 AS a, array(1) AS b")
    for arguments, message in [
        ({"partitionBy": "c"}, "PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA"),
        ({"partitionBy": "b"}, "INVALID_PARTITION_COLUMN_DATA_TYPE"),
        ({"partitionBy": ["a", "A"]}, "COLUMN_ALREADY_EXISTS"),
        ({"format": "text"}, "one column, of strings"),
        ({"maxRecordsPerFile": "many"}, "must be a number"),
        ({"parquet.bloom.filter.enabled": True}, "parquet.bloom.filter.enabled is not supported"),
    ]:
        with pytest.raises(PySparkException, match=message):
            frame.write.save(str(out), **arguments)
    with pytest.raises(AnalysisException, match="ALL_PARTITION_COLUMNS_NOT_ALLOWED"):
        spark.range(1).write.partitionBy("id").save(str(out))
    assert contents(out.parent) == {}
