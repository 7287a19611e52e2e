"""spark.read, for files that are no table's."""

import gzip
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions


@pytest.fixture
def put(tmp_path):
    """Writes a file, and gives its path."""

    def write(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), file)
        else:
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(file)

    return write


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def test_csv_is_strings_with_no_header_unless_asked(spark, put):
    file = put("a.csv", 'n,day,,N\n007,2026-01-02,"a\\"b",1.5\n\n8,,x,2\n')
    assert spark.read.csv(file).dtypes == [(f"_c{i}", "string") for i in range(4)]
    frame = spark.read.csv(file, header=True, inferSchema=True)
    assert frame.dtypes == [("n0", "int"), ("day", "date"), ("_c2", "string"), ("N3", "double")]
    assert rows(frame) == [(7, date(2026, 1, 2), 'a"b', 1.5), (8, None, "x", 2.0)]


def test_csv_dialects(spark, put):
    file = put("a.csv.gz", gzip.compress("#x\nd;s\n02/01/2026;'é;'\nNA;\n".encode("latin-1")))
    frame = spark.read.csv(
        file,
        "d DATE, s STRING",
        ";",
        "ISO-8859-1",
        "'",
        comment="#",
        header=True,
        nullValue="NA",
        dateFormat="dd/MM/yyyy",
    )
    assert rows(frame) == [(date(2026, 1, 2), "é;"), (None, None)]
    with pytest.raises(AnalysisException, match="line 3: the text is not UTF-8"):
        spark.read.csv(file).collect()


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("csv", ["1,a", "x,b", "3,c"]),
        ("json", ['{"n":1,"s":"a"}', '{"n":"x","s":"b"}', '{"n":3,"s":"c"}']),
    ],
)
def test_modes(spark, put, kind, lines):
    file = put("a", "\n".join(lines))
    kept = spark.read.load(
        file, kind, "n INT, bad STRING, s STRING", columnNameOfCorruptRecord="bad"
    )
    assert rows(kept) == [(1, None, "a"), (None, lines[1], "b"), (3, None, "c")]
    dropped = spark.read.load(file, kind, "n INT, s STRING", mode="DROPMALFORMED")
    assert (rows(dropped.select("s")), dropped.count()) == ([("a",), ("c",)], 2)
    with pytest.raises(PySparkException, match=r"MALFORMED_RECORD_IN_PARSING.*/a, line 2"):
        spark.read.load(file, kind, "n INT, s STRING", mode="FAILFAST").collect()


def test_a_header_may_have_to_match(spark, put):
    file = put("a.csv", "b,a\n1,2\n")
    assert rows(spark.read.csv(file, "a INT, b INT", header=True)) == [(1, 2)]
    with pytest.raises(AnalysisException, match="does not have the columns a, b"):
        spark.read.csv(file, "a INT, b INT", header=True, enforceSchema=False).collect()


def test_json(spark, put):
    frame = spark.read.json(put("a.json", '{"z":1}\n[{"a":[1.5]},{"z":2}]\n\n{oops\n'))
    assert frame.dtypes == [("_corrupt_record", "string"), ("a", "array<double>"), ("z", "bigint")]
    assert rows(frame) == [
        (None, None, 1),
        (None, [1.5], None),
        (None, None, 2),
        ("{oops", None, None),
    ]
    whole = put("b.json", json.dumps([{"a": 1}, {"a": 2}], indent=1))
    assert rows(spark.read.json(whole, multiLine=True)) == [(1,), (2,)]
    with pytest.raises(AnalysisException, match="needs the option multiLine"):
        spark.read.json(whole).collect()


def test_text(spark, put):
    file = put("a.txt", "a|b\r\n\nc")
    assert rows(spark.read.text(file)) == [("a|b",), ("",), ("c",)]
    assert rows(spark.read.text(file, lineSep="|")) == [("a",), ("b\r\n\nc",)]
    assert rows(spark.read.text(file, wholetext=True)) == [("a|b\r\n\nc",)]
    assert rows(spark.sql(f"SELECT count(value) FROM text.`{file}`")) == [(3,)]


@pytest.mark.parametrize(
    ("kind", "record", "options"),
    [
        ("csv", "{},{}\r\n", {"inferSchema": True}),
        ("csv", "{},{}\r", {"inferSchema": True}),
        ("csv", "{},{}||", {"inferSchema": True, "lineSep": "||"}),
        ("csv", '{},"\n{}\n"\n', {"inferSchema": True, "multiLine": True}),
        ("json", '{{"a":{},"b":"{}"}}\n', {}),
        ("xml", "<r><a>{}</a><b>{}</b></r><!-- <r/> -->", {"rowTag": "r"}),
    ],
)
def test_a_large_file_gives_each_record_once_and_in_order(spark, put, kind, record, options):
    lengths = [5_000_000 if i == 20_000 else i % 200 + 1 for i in range(40_000)]
    file = put("a", "".join(record.format(i, "x" * length) for i, length in enumerate(lengths)))
    frame = spark.read.load(file, kind, **options).toDF("a", "b")
    found = frame.selectExpr("a", "length(replace(b, '\\n')) AS n").toArrow().to_pydict()
    assert found == {"a": list(range(len(lengths))), "n": lengths}


def test_finding_files(spark, put, tmp_path):
    for name in ["a/1.txt", "a/2.log", "a/_x", "a/.x", "a/in/3.txt", "b/4.txt", "_temporary/5.txt"]:
        put(name, name.split("/")[-1][0])

    def found(paths, **options):
        frame = spark.read.text([f"{tmp_path}/{path}" for path in paths.split()], **options)
        return "".join(row.value for row in frame.collect())

    assert found("a") == "12"
    assert found("b a/1.txt") == "41"
    assert found("a", recursiveFileLookup=True, pathGlobFilter="*.{txt,csv}") == "13"
    assert found("*") == found("{a,b}") == "124"
    for path in ["c", "c*"]:
        with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
            found(path)


@pytest.mark.parametrize(("kind", "content"), [("parquet", {"v": [1]}), ("json", '{"v":1}')])
def test_partition_folders(spark, put, tmp_path, kind, content):
    first = put("k=0/t/n=01/s=a%2Fb/f", content)
    put("k=0/t/n=2/s=__HIVE_DEFAULT_PARTITION__/f", content)
    table = f"{tmp_path}/k=0/t"
    frame = spark.read.load(table, kind)
    assert frame.dtypes == [("v", "bigint"), ("n", "int"), ("s", "string")]
    assert rows(frame) == [(1, 1, "a/b"), (1, 2, None)]
    assert rows(frame.where("n = 1").select(functions.input_file_name())) == [(f"file://{first}",)]
    assert rows(spark.read.load(table, kind, "n STRING, v LONG").limit(1)) == [(1, "01", "a/b")]
    assert rows(spark.read.load(f"{table}/n=2", kind).selectExpr("s", "typeof(s)")) == [
        (None, "void")
    ]
    assert spark.read.load(first, kind, basePath=table).columns == ["v", "n", "s"]
    put("k=0/t/stray", content)
    with pytest.raises(AnalysisException, match="CONFLICTING_PARTITION_COLUMN_NAMES"):
        spark.read.load(table, kind).collect()


def test_parquet_schemas(spark, put, tmp_path):
    put("1.parquet", {"a": [1], "o": [{"x": 1, "y": 2}]})
    put("2.parquet", {"b": ["s"], "A": [2]})
    assert spark.read.parquet(str(tmp_path)).columns == ["a", "o"]
    merged = spark.read.parquet(str(tmp_path), mergeSchema=True)
    assert rows(merged.orderBy("a")) == [(1, (1, 2), None), (2, None, "s")]
    given = spark.read.schema("o STRUCT<y: LONG>, a SMALLINT, c DATE").parquet(str(tmp_path))
    assert given.dtypes == [("o", "struct<y:bigint>"), ("a", "smallint"), ("c", "date")]
    assert rows(given.orderBy("a")) == [((2,), 1, None), (None, 2, None)]


@pytest.mark.parametrize("kind", ["parquet", "orc", "csv", "json"])
def test_an_empty_folder_needs_a_schema(spark, tmp_path, kind):
    assert rows(spark.read.load(str(tmp_path), kind, "a INT")) == []
    with pytest.raises(AnalysisException, match="UNABLE_TO_INFER_SCHEMA"):
        spark.read.load(str(tmp_path), kind).collect()


def test_refusals(spark, put):
    file = put("a.csv", "1\n")
    for kind, options, message in [
        ("csv", {"heder": True}, "did you mean header"),
        ("csv", {"modifiedAfter": "2026-01-01T00:00:00"}, "modifiedAfter is not supported"),
        ("csv", {"ignoreCorruptFiles": True}, "ignoreCorruptFiles is not supported"),
        ("csv", {"mode": "strict"}, "must be PERMISSIVE"),
        ("csv", {"basePath": "/elsewhere"}, "not within the basePath"),
        ("csv", {"schema": "a ARRAY<INT>"}, "CSV cannot hold"),
        ("xml", {}, "XML_ROW_TAG_MISSING"),
        ("orc", {}, "a.csv: it is not an ORC file"),
        ("avro", {}, "format avro is not supported"),
    ]:
        with pytest.raises(PySparkException, match=message):
            spark.read.load(file, kind, **options).collect()
    with pytest.raises(PySparkException, match="compression bz2 is not supported"):
        spark.read.csv(put("a.csv.bz2", "BZh")).collect()
