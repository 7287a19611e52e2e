"""spark.read and df.write give the same through `bergy spark` as in Spark itself."""

import gzip
import sys
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException

sys.path.append(str(Path(__file__).parent.parent))
from spark_server import SparkServer

FILES = {
    "plain.csv": 'id,name,,ID\n1, a ,x,2\n\n  \n2,"b,c","",3\n3\n4,d,e,5,6\n',
    "quotes.csv": 'a,b\n"x\\"y"\n"x""y",2\nx"y,3\n"x" ,4\n "x",5\n"a\\\\b",6\n"a\\b",7\n"open,8\n',
    "rfc.csv": 'a,b\r\n"x""y","1\n2"\r\n"",\r\n\r\n"p,q","r"\r\nlast,"a\r\nb"',
    "types.csv": (
        "i,l,d,x,b,day,at,mix,none,big,sci\n"
        "1,3000000000,1.5,NaN,true,2026-01-02,2026-01-02 03:04:05,2026-01-02,,"
        "123456789012345678901,1e3\n"
        "007,+1,2,-Inf,FALSE,2026-12-31,2026-01-02T03:04:05.678+02:00,2026-01-02 03:04:05,,1,2\n"
    ),
    "european.csv": "\ufeff# made by hand\nday;n\n02/01/2026;NA\n#x\n31/12/2025;7\n",
    "latin.csv": "caf\xe9\tb\n".encode("latin-1"),
    "cr.csv": "a||b\r1||2\r3||4",
    "bad.csv": "1,a\nx,b\n3\n4,c,d\n5,\n",
    "parts/1.csv.gz": gzip.compress(b"a,b\n1,2\n"),
    "parts/2.csv": "a,b\n3,4.5\n",
    "parts/3.csv": "",
    "parts/_SUCCESS": "",
    "parts/.hidden.csv": "a,b\n9,9\n",
    "parts/inner/4.csv": "a,b\n5,6\n",
    "rows.json": (
        '{"b":1,"a":{"y":[1,2.5],"x":null},"e":{}}\n\n[{"b":2},{"b":"t"}]\n[]\n'
        "{'c':true}\n{broken\n7\n"
        '{"n":123456789012345678901234,"s":""} trailing\n'
    ),
    "typed.json": '{"n":1,"t":"2026-01-02T03:04:05Z"}\n{"n":"x","t":1}\n{"n":1.5,"m":{"k":1}}\n',
    "doubled.csv": '"""q""",1\n"""",2\n"a""",3\n',
    "digits.json": '{"a":1.50,"b":{"c":[1e2,12345678901234567890.12]}}',
    "whole.json": '[\n {"a": 1},\n {"a": 2, "b": [\n"x"]}\n]\n',
    "lines.txt": "\ufeffone\r\n\ntwo|three\rfour\n",
    "people.xml": (
        '<?xml version="1.0"?><all><!-- <p>no</p> --><p id="1"><n>a</n><v>1</v><v>2</v></p>\n'
        '<pp/><p id="2"><n><![CDATA[</p>]]></n><v>3</v></p></all>'
    ),
    "hive/n=007/day=2026-01-02/s=a%2Fb/x=1/t=2026-01-02 03%3A04%3A05/f.csv": "1\n",
    "hive/n=8/day=__HIVE_DEFAULT_PARTITION__/s=1/x=1.5/t=2026-01-03/f.csv": "2\n",
    "overlap/a=5/f.json": '{"a":"own","z":1}\n',
}
HEADED = {"header": True}
INFERRED = {"header": True, "inferSchema": True}
KEPT = "n INT, s STRING, _corrupt_record STRING"
# The format, the path, the schema and the options.
READS = [
    ("csv", "plain.csv", None, {}),
    ("csv", "plain.csv", None, INFERRED),
    ("csv", "plain.csv", None, {**HEADED, "nullValue": "x", "ignoreLeadingWhiteSpace": True}),
    ("csv", "quotes.csv", None, HEADED),
    ("csv", "quotes.csv", None, {"quote": ""}),
    ("csv", "rfc.csv", None, {**HEADED, "multiLine": True, "escape": '"'}),
    ("csv", "types.csv", None, INFERRED),
    ("csv", "types.csv", None, {**INFERRED, "preferDate": False}),
    (
        "csv",
        "european.csv",
        None,
        {**INFERRED, "sep": ";", "comment": "#", "nullValue": "NA", "dateFormat": "dd/MM/yyyy"},
    ),
    ("csv", "latin.csv", None, {"sep": "\\t", "encoding": "ISO-8859-1"}),
    ("csv", "cr.csv", None, {**INFERRED, "sep": "||"}),
    ("csv", "bad.csv", KEPT, {}),
    ("csv", "bad.csv", "n INT, s STRING", {"mode": "DROPMALFORMED"}),
    ("csv", "parts", None, INFERRED),
    ("csv", "parts", None, {**HEADED, "recursiveFileLookup": True, "pathGlobFilter": "*.csv"}),
    ("csv", "parts/{2.*,inn*}", None, HEADED),
    ("json", "rows.json", None, {}),
    ("json", "rows.json", None, {"mode": "DROPMALFORMED", "primitivesAsString": True}),
    ("json", "typed.json", "n INT, t TIMESTAMP, m MAP<STRING, INT>, _corrupt_record STRING", {}),
    ("csv", "doubled.csv", None, {}),
    ("json", "digits.json", "a STRING, b STRING", {}),
    ("json", "whole.json", None, {"multiLine": True}),
    ("text", "lines.txt", None, {}),
    ("text", "lines.txt", None, {"lineSep": "|"}),
    ("text", "whole.json", None, {"wholetext": True}),
    ("xml", "people.xml", None, {"rowTag": "p"}),
    ("csv", "hive", None, {}),
    ("csv", "hive", "n STRING, v INT", {}),
    ("csv", "hive/n=8", None, {}),
    ("csv", "hive/n=8", None, {"basePath": "{root}/hive"}),
    ("json", "overlap", None, {}),
]
SCALARS = """
    id, 'a b/c:%é' || id AS p, if(id = 1, NULL, DATE '2026-01-02') AS day, id / 4 AS d,
    1.25 AS n, id > 0 AS b, 'x,"y\\\\' AS s, TIMESTAMP '1969-01-02 03:04:05.678' AS at
"""
NESTED = ", array(id, 2) AS xs, named_struct('k', map('a', id)) AS o"


@pytest.fixture(scope="module")
def sessions(spark, tmp_path_factory):
    with SparkServer(tmp_path_factory.mktemp("server")) as server:
        ours = server.session()
        yield ours, spark.session
        ours.client.close()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def shown(frame):
    return frame.dtypes, sorted(repr(row.asDict(True)) for row in frame.collect())


@pytest.mark.parametrize(("kind", "path", "schema", "options"), READS)
def test_files_are_read_as_spark_reads_them(sessions, root, kind, path, schema, options):
    given = {key: str(value).format(root=root) for key, value in options.items()}
    ours, theirs = (
        shown(each.read.load(f"{root}/{path}", kind, schema, **given)) for each in sessions
    )
    assert ours == theirs


def test_orc_keeps_the_instants_of_a_writer_in_another_zone(sessions, tmp_path):
    ours, theirs = sessions
    zones = theirs._jvm.java.util.TimeZone
    usual = zones.getDefault()
    zones.setDefault(zones.getTimeZone("Asia/Tokyo"))
    try:
        theirs.sql("SELECT timestamp_seconds(86400) AS t").write.orc(f"{tmp_path}/out")
    finally:
        zones.setDefault(usual)
    assert ours.read.orc(f"{tmp_path}/out").selectExpr("unix_seconds(t)").first()[0] == 86400


@pytest.mark.parametrize("kind", ["parquet", "orc", "csv", "json", "xml"])
def test_each_reads_what_the_other_wrote(sessions, tmp_path, kind):
    query = f"SELECT {SCALARS} {'' if kind == 'csv' else NESTED} FROM range(3)"
    options = {"csv": INFERRED, "xml": {"rowTag": "row"}}.get(kind, {})
    results, folders = [], []
    for writer in sessions:
        out = tmp_path / str(len(folders))
        writer.sql(query).write.save(str(out), kind, partitionBy=["p", "day"], **options)
        folders.append({file.parent.relative_to(out) for file in out.rglob("part-*")})
        results += [shown(reader.read.load(str(out), kind, **options)) for reader in sessions]
    assert folders[0] == folders[1]
    assert results == [results[-1]] * 4


@pytest.mark.parametrize("kind", ["parquet", "orc", "json"])
def test_an_object_store(minio, tmp_path, kind):
    out = f"{minio.new_bucket()}/out"
    settings = [f"--conf={key}={value}" for key, value in minio.properties.items()]
    with SparkServer(tmp_path, *settings) as server:
        session = server.session()

        def write(first, end, mode, **options):
            frame = session.range(first, end).selectExpr("id", "id % 2 AS p")
            frame.write.save(out, kind, mode, "p", **options)

        def ids(path):
            return sorted(row.id for row in session.read.load(path, kind).collect())

        with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
            ids(out)
        write(0, 2, "error")
        with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
            write(0, 2, "error")
        write(2, 4, "append")
        write(5, 6, "overwrite", partitionOverwriteMode="dynamic")
        assert ids(out.replace("s3:", "s3a:")) == ids(f"{out}/p=*") == [0, 2, 5]
        assert ids(f"{out}/p={{1,7}}/part-*") == [5]
        session.client.close()
