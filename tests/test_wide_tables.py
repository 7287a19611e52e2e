"""A table of 10,000 columns is read within a small memory limit."""

import pytest
from running import rows, run

pytestmark = pytest.mark.usefixtures("isolated")


@pytest.mark.parametrize("kind", ["int", "string"])
def test_its_changes(kind):
    values = ", ".join(f"{kind}(id + {number}) AS c{number}" for number in range(10_000))
    script = f"CREATE TABLE t AS SELECT {values} FROM range(3); UPDATE t SET c0 = 9 WHERE c0 = 1"
    run("sql", stdin=script)

    def ends(sql):
        cells = [line.split(",") for line in rows(sql, "--conf", "memory_limit=256MB")]
        return sorted(" ".join([row[0], *row[9999:-1]]) for row in cells if row[0].isdigit())

    assert len(ends("TABLE t")) == 3
    first = ["0 9999 INSERT 0", "1 10000 INSERT 0", "2 10001 INSERT 0"]
    assert len(ends("TABLE t.changes")) == 9
    view = "CALL system.create_changelog_view('t'{}); SELECT * FROM t_changes"
    assert ends(view.format("")) == sorted([*first, "1 10000 DELETE 1", "9 10000 INSERT 1"])
    updates = ["1 10000 UPDATE_BEFORE 1", "9 10000 UPDATE_AFTER 1"]
    assert ends(view.format(", identifier_columns => array('c1')")) == sorted(first + updates)
    net = ["0 9999 INSERT 1", "2 10001 INSERT 1", "9 10000 INSERT 1"]
    assert ends(view.format(", net_changes => true")) == net


def test_rows_that_are_passed_on_a_few_at_a_time_all_arrive():
    values = ", ".join(f"int(id + {number}) AS c{number}" for number in range(500))
    rows(f"CREATE TABLE t AS SELECT {values} FROM range(3000)")
    found = rows("SELECT * FROM t WHERE c0 % 7 > 0", "--conf", "memory_limit=64MB")
    assert found == [",".join(map(str, range(n, n + 500))) for n in range(3000) if n % 7]
