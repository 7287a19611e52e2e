"""bergy load: CSV and JSON as people save them, and the values in them."""

import csv
import io
from decimal import Decimal

import pytest
from loading import load, refusal, save, table, types
from running import rows, run

pytestmark = pytest.mark.usefixtures("isolated")

HEADER = "id,name,zip,amount,day\n"
BODY = '1,Zoë €,01234,1234.5,2026-03-04\n2,"Smith, Al",90210,-7.25,2026-03-14\n'
CLEAN = HEADER + BODY
GERMAN = "id;name;zip;amount;day\n1;Zoë €;01234;1.234,5;04.03.2026\n"
GERMAN += "2;Smith, Al;90210;-7,25;14.03.2026\n"
ROWS = [
    (1, "Zoë €", "01234", Decimal("1234.5"), "2026-03-04"),
    (2, "Smith, Al", "90210", Decimal("-7.25"), "2026-03-14"),
]
OBJECTS = [
    '{"id": 1, "name": "Zoë €", "zip": "01234", "amount": 1234.5, "day": "2026-03-04"}',
    '{"ID": 2, "day": "2026-03-14", "name": "Smith, Al", "zip": "90210", "amount": -725e-2}',
]


def written(**options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "UTF-16 with tabs": written(delimiter="\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "German": GERMAN,
    "sep=": "sep=;\r\n" + GERMAN,
    "all quoted": written(quoting=csv.QUOTE_ALL, delimiter="|"),
    "title": "Orders\n" + CLEAN,
    "padded title": "Orders, all;;;;\n;;;;\n" + GERMAN,
    "export details": 'Report,"Q1" orders\nMade,2026-04-01\nBy,Al\n\n' + CLEAN,
    "empty rows": "\n" + HEADER + ",,,,\n  \n" + BODY + ",,,,\n\n",
    "joined files": CLEAN.replace("\n2", "\n\ufeff" + HEADER + "2"),
    "headers in capitals": HEADER.upper().replace(",", " ,") + BODY,
    "empty last column": CLEAN.replace("\n", ",\n"),
    "spaces after commas": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "American": HEADER + '1,Zoë €,01234,"1,234.50",3/4/26\n2,"Smith, Al",90210,(7.25),3/14/26\n',
    "named months": CLEAN.replace("2026-03-04", "04-Mar-26").replace("2026-03-14", "14 March 2026"),
    "JSON Lines": "\r\n\r\n".join(OBJECTS).encode("utf-8-sig"),
    "JSON": f"[\n{OBJECTS[0]},\n{OBJECTS[1]},\n]".replace(', "', ',\n  "').encode("utf-16"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_loads_as_a_clean_one_does(way):
    load(save("a", SAVED[way]))
    assert list(types().values()) == ["bigint", "string", "string", "double", "date"]
    assert table() == ROWS
    rows("""CREATE OR REPLACE TABLE t
        (id INT, name STRING, zip STRING, amount DECIMAL(9, 2), day DATE)""")
    load("a")
    assert table() == ROWS


@pytest.mark.parametrize(
    ("content", "cause", "options", "expected"),
    [
        (
            "day\n03/04/2026\n",
            "a, line 2, column day: '03/04/2026' may be 2026-04-03 or 2026-03-04",
            ["--date-order", "mdy"],
            [("2026-03-04",)],
        ),
        ("day\n26/03/04\n", "or 2026-03-04", ["--date-order", "ymd"], [("2026-03-04",)]),
        ("day\n23.11.55\n", "in 1955 or 2055", ["--first-year", "1930"], [("1955-11-23",)]),
        ("1,2\n,\n", "line 1: this looks like a row", ["--header"], [(None, None)]),
        ('n\n"1,234"\n', "line 2, column n: '1,234' may", ["--decimal", "point"], [(1234,)]),
        ("a;n\nx;1.234\n", "column n: '1.234' may", ["--decimal", "comma"], [("x", 1234)]),
        (
            "a\tb\n1,2\t2.125\n3\t1.250\n",
            "line 2, column b: '2.125' may",
            ["--decimal", "point"],
            [("1,2", Decimal("2.125")), ("3", Decimal("1.25"))],
        ),
        ("a|b\n0,5|1,250\n", "'1,250' may", ["--decimal", "comma"], [(0.5, 1.25)]),
        ("a,b|c\n1,x|y\n", "may be '|' or ','", ["--delimiter", ","], [(1, "x|y")]),
        ("name,,\nbob,x,y\n", "line 1 or line 2", ["--skip", "0"], [("bob", "x", "y")]),
        ("1,Al\n", "line 1: this looks like a row", ["--columns", "id,name"], [(1, "Al")]),
        ("a,2026\nx,1\n", "line 1: this looks like a row", ["--skip", "0"], [("x", 1)]),
        ("By,Al\na,b,c\n1,2,3\n", "may be line 1 or line 2", ["--skip", "1"], [(1, 2, 3)]),
        ("By,Al\n\na,b\n1,2\n", "may be line 1 or line 3", ["--skip", "2"], [(1, 2)]),
        ("Sales, May\n\nname,city\nAnn,Rome\n", "or line 3", ["--skip", "2"], [("Ann", "Rome")]),
        ("Sales, May\na,b\nx,5\ny,7\n", "or line 2", ["--skip", "1"], [("x", 5), ("y", 7)]),
        ("For:,Al\nIn:,May\n\na,b\nx,5\n", "or line 4", ["--skip", "3"], [("x", 5)]),
        ("a,b\n1,2\n\nc,d,e\n3,4,5\n", "may be line 1 or line 4", ["--skip", "3"], [(3, 4, 5)]),
        ("a,n\nx,1\nTotal,1\n\n", "line 3: the last row", ["--skip-footer", "1"], [("x", 1)]),
        ("a,n\nTotal,1\n", "may hold totals", ["--skip-footer", "0"], [("Total", 1)]),
        ("a,A\n1,2\n", "columns 1 and 2 are both", ["--columns", "a,b", "--skip", "1"], [(1, 2)]),
        (
            "name\nПривет\n".encode("cp1251"),
            "a, line 2: the text is not UTF-8",
            ["--encoding", "windows-1251"],
            [("Привет",)],
        ),
        (
            "name\nAl\nZoë €\n".encode("cp1252"),
            "a, line 3: the text is not UTF-8",
            ["--encoding", "windows-1252"],
            [("Al",), ("Zoë €",)],
        ),
        (
            "name\nAl\n".encode("utf-16-le"),
            "a, line 1: the text is not UTF-8",
            ["--encoding", "utf-16le"],
            [("Al",)],
        ),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(content, cause, options, expected):
    message = refusal(save("a", content))
    assert cause in message
    assert options[0] in message
    load("a", *options)
    assert table() == expected


def test_a_byte_order_mark_outranks_the_option():
    names = [save(name, "a\né\n".encode(name)) for name in ("cp1252", "utf-8-sig", "utf-16")]
    load(*names, "--encoding", "windows-1252")
    assert table() == [("é",)] * 3


def test_a_character_may_straddle_the_blocks_that_are_checked():
    text = ("a\n" + "€" * 400_000 + "\n").encode()
    assert "line 3: the text is not UTF-8" in refusal(save("a", text + b"\xe2\x82"))
    load(save("a", text))
    assert table("length(a) FROM t") == [(400_000,)]


def test_other_columns_settle_a_convention_but_other_files_do_not():
    save("a.csv", "a;b;c;d\n03/04/2026;13/04/2026;1.234;0,5\n")
    assert "column a is read as day, month, year" in load("a.csv")
    assert table() == [("2026-04-03", "2026-04-13", 1234, Decimal("0.5"))]
    assert "b.csv, line 2, column a" in refusal("a.csv", save("b.csv", "a\n03/04/2026\n"))
    assert "--date-order" in refusal(save("c.csv", "a;b\n03/04/2026;13.04.2026\n"))


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (["TRUE", "false", ""], "boolean", [True, False, None]),
        (["-9223372036854775808", " 7 "], "bigint", [-(2**63), 7]),
        (["9223372036854775808"], "decimal(38,0)", [2**63]),
        (["0.30000000000000004", "NaN"], "double", [Decimal("0.30000000000000004"), "NaN"]),
        (["9007199254740993", "0.5"], "decimal(38,1)", [2**53 + 1, Decimal("0.5")]),
        (["1" * 39], "string", None),
        (["12", "007"], "string", None),
        (["+4930123", "12E3"], "string", None),
        (["1234", "12E3"], "string", None),
        (["1e5", "2.5e3"], "double", [100000, 2500]),
        (["1e5"] * 200 + ["0.5"], "double", [100000] * 200 + [0.5]),
        (["01e5", "0.5"], "string", None),
        (["101,102,103", "104,105", "106"], "string", None),
        (["101,102,103", "1,234"], "bigint", [101102103, 1234]),
        (["1.2.10", "1.2.11"], "string", None),
        (["1,2", "3,4"], "string", None),
        (["2026-02-28", "2026-02-30"], "string", None),
        (["13/04/2026", "04/13/2026"], "string", None),
        (["2026-03-04T10:00:00.123456789Z"], "string", None),
        (["2026-03-04T10:00Z", "2026-03-04T10:00"], "string", None),
        (["2026-03-04T10:00+02:00"], "timestamp", ["2026-03-04 08:00:00"]),
        (
            ["2026-03-04", "2026-03-04 10:15 PM"],
            "timestamp_ntz",
            ["2026-03-04 00:00:00", "2026-03-04 22:15:00"],
        ),
        ([" a ", ""], "string", None),
    ],
)
def test_a_new_column_holds_every_value_exactly(values, kind, expected):
    load("-", stdin="id,v\n" + "".join(f'{i},"{value}"\n' for i, value in enumerate(values)))
    assert types()["v"] == kind
    assert [value for _, value in table()] == (expected or values)


def test_a_long_column_of_text_and_then_numbers_is_a_string():
    load("-", stdin="v\n" + "x\n" * 200 + "1.50\n" * 300)
    assert table("v, count(*) FROM t GROUP BY v ORDER BY v") == [("1.50", 300), ("x", 200)]


def test_what_is_assumed_of_a_new_column_is_said():
    said = load("-", stdin='n,none,ids\n"1,102,103",,"101,102,103"\n')
    assert "column n is read as numbers with thousands separators" in said
    assert "column none has no values, so it is a string" in said
    assert "has '101,102,103', which may be a list; see --decimal" in said
    assert table() == [(1102103, None, "101,102,103")]
    rows("DROP TABLE t")
    load("-", "--decimal", "point", stdin='n\n"101,102,103"\n')
    assert table() == [(101102103,)]


def test_a_stray_text_among_numbers_is_pointed_out():
    said = load(save("a.csv", "id,n\n1,5\n2,n/a\n3,6\n"))
    assert "column n is taken as a string, since a.csv, line 3 has 'n/a'; see --null" in said
    rows("DROP TABLE t")
    load("a.csv", "--null", "n/a")
    assert table() == [(1, 5), (2, None), (3, 6)]


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("INT", "1.5", "does not fit exactly in type int"),
        ("INT", "2147483648", "does not fit exactly in type int"),
        ("INT", "12 kg", "is not a number"),
        ("INT", "01234", "would lose its leading zeros"),
        ("DECIMAL(5, 2)", "1.005", "does not fit exactly in type decimal(5,2)"),
        ("DECIMAL(5, 2)", "1000", "does not fit exactly in type decimal(5,2)"),
        ("FLOAT", "16777217", "does not fit exactly in type float"),
        ("DOUBLE", "1e999", "does not fit exactly in type double"),
        ("DATE", "2026-02-30", "is not a date"),
        ("DATE", "46085", "is not a date, but a number"),
        ("DECIMAL(5, 2)", "NaN", "does not fit exactly in type decimal(5,2)"),
        ("DATE", "2026-03-04 10:00", "would lose its time"),
        ("TIMESTAMP_NTZ", "2026-03-04T10:00+02:00", "would lose its zone"),
        ("TIMESTAMP", "2026-03-04 10:00:00.0000001", "does not fit exactly"),
        ("BOOLEAN", "2", "is not true or false"),
        ("ARRAY<INT>", "1", "is not of type array<int>"),
    ],
)
def test_a_value_that_does_not_fit_is_placed_and_nothing_is_stored(kind, value, cause):
    rows(f"CREATE TABLE t (id STRING, v {kind})")
    message = refusal(save("a.csv", f'id,v\n"two\nlines",\n\nx,{value}\n'))
    assert f"a.csv, line 5, column v: '{value}' {cause}" in message


def test_leading_zeros_go_if_the_type_is_repeated():
    rows("CREATE TABLE t (month INT)")
    load("-", "--types", "month INT", stdin="month\n03\n")
    assert table() == [(3,)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\nx,y\nx,y,z\n", "line 3, column 3: the row has 3 fields, but the header has 2"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2, column 3: the row has 3 fields"),
        ("a,b\n1,2\n3", "line 3, column b: the row has 1 field"),
        ('a,b\n1,"x\n2,y\n', "line 2, column b: a quote is never closed"),
        ('a,b\n1,"x"y\n', "line 2, column b: there is more text after a closing quote"),
        ('{"a": 1}\n{"a": 1 "b": 2}\n', "line 2: the JSON is malformed at byte 9"),
        ('{"a": 1}\n{"a": "x\n{"a": 3}\n', "line 2: the JSON is malformed"),
        ('{"a": 1}\n{"a": 01}\n', "line 2: the JSON is malformed at byte 7"),
        ('{"a": 1}\n{"a": [,]}\n', "line 2: the JSON is malformed at byte 8"),
        ('{"a": 1}\n{"a": "x\ty"}\n', "line 2: the JSON is malformed at byte 9"),
        ('{"a": 1}\n{"a": "\\ud800"}\n', "line 2: the JSON is malformed at byte 7"),
        ('{"a": [1,],\n"b": nul}\n', "line 2: the JSON is malformed at byte 6"),
        ('{"a": 1}\n{"a": 2', "line 2: the JSON is malformed"),
        ('[{"a": 1},\n{"a": 2}', "line 2: the file ends inside an array"),
        ('{"a": 1}\n7\n', "line 2: a row must be a JSON object, not '7'"),
        ('{"a": 1}\n{"a": 1, "A": 2}', "line 2, column a: it is given twice"),
        ("a\né\n".encode() + b"\xe9\n", "line 3: the text is not UTF-8"),
    ],
)
def test_a_malformed_row_is_placed(content, message):
    assert f"error: f, {message}" in refusal(save("f", content))


@pytest.mark.parametrize(
    ("content", "names", "expected"),
    [
        (",n,\n0,5,\n", ["_c0", "n"], [(0, 5)]),
        ("land,2025,2026\nDE,1,2\n", ["land", "2025", "2026"], [("DE", 1, 2)]),
        ('a\nb;c\nd\n""\n', ["a"], [("b;c",), ("d",), ("",)]),
        ("a,b\nx;y,z;w\n", ["a", "b"], [("x;y", "z;w")]),
    ],
)
def test_odd_headers(content, names, expected):
    load("-", stdin=content)
    assert (list(types()), table("* FROM t")) == (names, expected)


def test_an_empty_string_in_json_is_not_null():
    load(save("a.json", '{"a": ""} {"a": "2024-01-01"}'))
    assert table() == [("",), ("2024-01-01",)]
    rows("CREATE OR REPLACE TABLE t (a DATE, b BINARY, c ARRAY<INT>)")
    message = refusal("a.json")
    assert "line 1, column a: '' is not of type date" in message
    assert "--null ''" in message
    assert "column c: '' is not of type array<int>" in refusal("-", stdin='{"c": ""}')
    load("a.json", "--null", "")
    load("-", stdin='{"a": "2025-01-01", "b": ""}')
    assert table("a, length(b) FROM t ORDER BY a") == [
        (None, None),
        ("2024-01-01", None),
        ("2025-01-01", 0),
    ]


def test_json_may_have_trailing_commas_and_numbers_that_are_not_finite():
    load("-", stdin='{"a": [1, 2, ], "s": ",]", "x": NaN,}\n{"x": -Infinity}')
    assert table("size(a), s, string(x) FROM t") == [(2, ",]", "NaN"), (None, None, "-Infinity")]


def test_json_keeps_its_shape_and_its_digits():
    load(
        "-",
        stdin="""{"id": 1, "at": {"zip": "12", "n": [1, 2.5]}, "any": 1.10, "none": [], "e": {}}
        {"id": 12345678901234567890, "at": {"ok": true}, "any": {"k": [1.0, "x"]}}""",
    )
    assert types() == {
        "id": "decimal(38,0)",
        "at": "struct<zip:string,n:array<double>,ok:boolean>",
        "any": "string",
        "none": "array<string>",
        "e": "string",
    }
    assert table() == [
        (1, {"zip": "12", "n": [1, Decimal("2.5")], "ok": None}, "1.10", [], "{}"),
        (12345678901234567890, {"zip": None, "n": None, "ok": True}, '{"k":[1.0,"x"]}', None, None),
    ]


@pytest.mark.parametrize("form", ["csv", "json"])
def test_what_bergy_prints_loads_back(form, monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    rows("""CREATE TABLE s TBLPROPERTIES ('format-version' = '3') AS SELECT true b, float(0.1) f,
            double('-Infinity') d, 1.234 n, TIMESTAMP '2026-07-01 10:00:00.5' ts, X'00FF' x, '' e,
            CAST('10:15:00' AS TIME) tm, CAST('f79c3e09-677c-4bbd-a479-3f349cb785e7' AS UUID) u,
            map(1, array(DATE '2026-03-04', NULL)) m, named_struct('a', 'x"y', 'b', 1.5) st,
            parse_json('{"k": [1, 2.50]}') v;
        CREATE TABLE t TBLPROPERTIES ('format-version' = '3') AS SELECT * FROM s WHERE false""")
    load("-", stdin=run("sql", "--format", form, "-c", "SELECT * FROM s")[0])
    assert table() == table("* FROM s")
