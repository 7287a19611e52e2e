"""Signed URLs, and the values of mistyped options, are not shown."""

import base64
import gzip
import re
import subprocess
import traceback
from pathlib import Path

import bergy
import pytest
from running import BERGY, PATIENCE, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

SIGNED = [
    "https://b.s3.invalid/f?X-Amz-Algorithm=AWS4&X-Amz-Credential=hunter2%2Fr&X-Amz-Signature=hunter2",
    "https://b.s3.invalid/f?AWSAccessKeyId=A&Signature=hunter2&x-amz-security-token=hunter2",
    "https://storage.invalid/b/f?X-Goog-Signature=hunter2",
    "https://a.blob.invalid/c/f?sv=2024&sig=hunter2&sp=r",
    "https://cdn.invalid/f?verify=1767225600-hunter2hunter2hunter2",
    "https://app.invalid/#access_token=hunter2",
    "https://app.invalid/f?sessionid=1767225600-hunter2hunter2hunter2",
    "https://hunter2@git.invalid/repository",
    "sig=hunter2&sv=2024",
    "AccountName=a;AccountKey=hunter2==;EndpointSuffix=invalid",
    "jdbc:sqlserver://db.invalid;user=me;password=a&hunter2",
    "jdbc:oracle:thin:me/hunter2@db.invalid",
    "host=db.invalid user=me password=hunter2 port=1",
    "Server=db.invalid; Uid=me; Pwd=hunter2",
    'PlainLoginModule required username="me" password="a hunter2";',
]
HARMLESS = [
    "https://wiki.invalid/page?id=17&lang=en",
    "abfss://container@account.invalid/t/token=abc/f.parquet",
    "me@example.invalid",
    "https://wiki.invalid:8443/people/@me",
    "https://wiki.invalid/d?id=123e4567-e89b-12d3-a456-426614174000",
]


def properties(values):
    return ", ".join(f"'p{number}' = '{value}'" for number, value in enumerate(values))


def test_signed_urls_are_hidden_wherever_metadata_is_shown():
    listed, comment = properties(SIGNED + HARMLESS), f"COMMENT 'from {SIGNED[0]}'"
    script = f"""CREATE TABLE t (a INT {comment}) {comment} TBLPROPERTIES ({listed});
        CREATE VIEW v {comment} TBLPROPERTIES ({listed}) AS SELECT 1 AS a;
        CREATE NAMESPACE n {comment} WITH PROPERTIES ({listed})"""
    shown = [run("sql", "--echo", "-c", script)[1]]
    statements = ["SHOW TBLPROPERTIES", "SHOW CREATE TABLE", "DESCRIBE EXTENDED"]
    for sql in [*(f"{s} {name}" for s in statements for name in "tv"), "DESC NAMESPACE EXTENDED n"]:
        shown.append("\n".join(rows(sql)))
    shown += [run("inspect", "t", *how)[0] for how in ([], ["--format=json"])]
    packed = re.findall('id="inspection">(.*?)<', run("inspect", "t", "--html=-")[0])[0]
    shown.append(gzip.decompress(base64.b64decode(packed)).decode())
    shown.append(str(bergy.connect().table("t").properties))
    for text in shown:
        assert "hunter2" not in text
        assert "token=abc" in text and "id=17" in text and "me@example" in text
        assert ":8443/people" in text and "426614174000" in text


def test_a_property_is_hidden_by_its_name_or_its_content():
    hidden = {"a": '{"password":"x"}', "b": "password=x host=h", "fs.azure.sas.c.a": "x"}
    hidden["tokenizer.password"] = "x"
    table = bergy.connect().create_table("t", {"a": [1]}, properties=hidden | {"tokenizer": "bpe"})
    assert {table.properties[key] for key in hidden} == {"*********(redacted)"}
    assert table.properties["tokenizer"] == "bpe"


def test_what_was_hidden_is_not_stored_again():
    db = bergy.connect()
    db.sql("CREATE TABLE t (a INT) TBLPROPERTIES ('api.token' = 'hunter2')")
    [(text,)] = db.sql("SHOW CREATE TABLE t").rows()
    with pytest.raises(bergy.Error, match="api.token has the mark that hides a secret"):
        db.sql(text.replace("CREATE", "REPLACE"))


def test_show_create_keeps_the_meaning_of_queries_and_defaults():
    url = "https://shop.invalid/p?key=colour&code=US"
    rows(f"""CREATE VIEW v AS SELECT '{url}' AS a;
        CREATE TABLE t (a STRING DEFAULT '{url}') TBLPROPERTIES ('format-version' = '3')""")
    for name in "tv":
        assert url in "".join(rows(f"SHOW CREATE TABLE {name}"))


def test_the_value_of_every_setting_is_echoed():
    for key, value in bergy.connect().sql("SET").rows():
        statement = f"SET {key} = '{value}'"
        assert statement in run("sql", "--echo", "-c", statement)[1]


@pytest.mark.parametrize(
    "sql",
    [
        f"FROM iceberg.`{SIGNED[3]}`",
        f"FROM read_csv('{SIGNED[3]}')",
        f"CREATE TABLE t (a INT) LOCATION '{SIGNED[3]}'",
        "SELECT 1 AS a 'https://h.invalid?sig=hunter2'",
        "CREATE TABLE t (a INT) TBLPROPERTIES ('s3.secret-access-key' = hunter2)",
        "CREATE TABLE t (a INT) TBLPROPERTIES ('api.tokne' = 'hunter2', 'pasword': 'hunter2')",
        "ALTER TABLE t SET TBLPROPERTIES (password = 'hunter2', api.token = 'hunter2', x)",
        "SET s3.secrt-acess-kye = hunter2",
        "SELECT 1;\n-- log in\nset tkn='a;hunter2'",
        "SET s3.secret-access-key hunter2",
        "SET s3.secret-access-key:hunter2",
        "SET `catalog.r.crednetial` TO 'me:hunter2'",
        "EXECUTE IMMEDIATE 'SET s3.secret-access-key hunter2'",
        'execute immediate " set tkn = hunter2" USING',
        "EXECUTE IMMEDIATE r'SET tkn hunter2'",
        "-- SET s3.secret-access-key = hunter2\nSET tkn hunter2",
        "/* log in */ SET tkn hunter2",
        "DECLARE q = 'SET s3.secret-access-key hunter2'; EXECUTE IMMEDIATE q",
    ],
)
def test_an_error_in_sql_shows_no_secret(sql):
    said = run("sql", "--echo", "-c", sql, status=1)[1]
    assert "***" in said
    assert "hunter2" not in said
    with pytest.raises(bergy.Error) as raised:
        bergy.connect().sql(sql).rows()
    assert "hunter2" not in "".join(traceback.format_exception_only(raised.value))


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("serve --tokn hunter2", 2, "no option --tokn; did you mean --token?"),
        ("serve --tokn=hunter2", 2, "no option --tokn;"),
        ("serve -thunter2", 2, "no option -t\n"),
        ("--token=hunter2 serve", 2, "Put --token after the command"),
        ("--tokn=hunter2 serve", 2, "no option --tokn"),
        ("token=hunter2 serve", 2, "more arguments"),
        ("token=hunter2", 2, "no command token..."),
        ("sql --cnf s3.secret-access-key=hunter2", 2, "did you mean --conf?"),
        ("sql -conf catalog.r.token=hunter2", 2, "more arguments"),
        ("sql --conf catalog.r.token= hunter2", 2, "more arguments"),
        ("sql --conf catalog.r.token hunter2", 2, "KEY=VALUE"),
        ("serve --port=--token=hunter2", 2, "must be a number"),
        ("sql --format token=hunter2", 2, "must be table"),
        ("sql --conf catalog.r.type=rest,catalog.r.token=hunter2 -c USE`r`", 1, "rest... catalogs"),
        ("sql --conf tokn=hunter2", 1, "setting tokn is not"),
        ("sql --conf token:hunter2==", 1, "setting token... is not"),
        ("sql --conf threads=2,s3.secret-access-key=hunter2", 1, "must be a number"),
        ("sql --conf spark.sql.catalog.r:hunter2==", 1, "must be org.apache"),
    ],
)
def test_a_mistyped_option_is_named_without_its_value(arguments, status, said):
    shown = "".join(run(*arguments.split(), status=status))
    assert said in shown
    assert "hunter2" not in shown


@pytest.mark.parametrize(
    "lines",
    [
        "token: *hunter2",
        "token:hunter2",
        "rest.sigv4-enabled: false\n      token:hunter2",
        "auth.type: oauth2\n      token:hunter2",
    ],
)
def test_a_mistyped_file_of_configuration_shows_no_secret(lines):
    Path(".bergy.yaml").write_text(f"catalog:\n  r:\n    uri: http://127.0.0.1:1\n    {lines}\n")
    assert "hunter2" not in run("sql", "-c", "SHOW NAMESPACES IN r", status=1)[1]


@pytest.mark.parametrize(
    "arguments",
    [
        {"target": "postgresql://me:hunter2@db.invalid/d"},
        {"conf": {"tokn": "hunter2"}},
        {"conf": {"token=hunter2": ""}},
        {"tokn": "hunter2"},
    ],
)
def test_a_mistyped_argument_in_python_shows_no_secret(arguments):
    with pytest.raises((bergy.Error, TypeError)) as raised:
        bergy.connect(**arguments)
    assert "hunter2" not in str(raised.value)


def test_the_list_of_processes_shows_no_secret():
    options = ["--conf", "catalog.r.token=hunter2", "--conf=catalog.r.tkn=hunter2"]
    command = [BERGY, "sql", *options, "--format=csv", "-c", "FROM range(1000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"id\n"
        shown = Path(f"/proc/{process.pid}/cmdline").read_text()
        process.communicate(timeout=PATIENCE)
    assert "catalog.r.token=***" in shown
    assert "hunter2" not in shown
