"""The examples in the docs, and the tour, run as they are written."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from running import BERGY

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SQL_BLOCK = re.compile(r"^```sql\n(.*?)^```", re.MULTILINE | re.DOTALL)
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
CONSOLE_BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_script(script, warehouse):
    done = subprocess.run(
        [BERGY, "sql", "--warehouse", warehouse, "--format", "csv"],
        input=script,
        capture_output=True,
        text=True,
        env={**os.environ, "TZ": "UTC"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if SQL_BLOCK.search(page.read_text())], ids=lambda p: p.name
)
def test_examples_give_the_rows_shown(page, tmp_path):
    script = "".join(SQL_BLOCK.findall(page.read_text()))
    steps = re.findall(r"(.*?;\n)((?:-->[^\n]*\n)*)", script, re.DOTALL)
    output = run_script("".join(f"{sql}SELECT 1 AS `----`;\n" for sql, _ in steps), tmp_path)
    results = output.split("----\n1\n")[:-1]
    assert any(shown for _, shown in steps)
    for (sql, shown), result in zip(steps, results, strict=True):
        if shown:
            assert result.splitlines()[1:] == [row[4:] for row in shown.splitlines()], sql


@pytest.mark.usefixtures("isolated")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if CONSOLE_BLOCK.search(page.read_text())], ids=lambda p: p.name
)
def test_commands_print_what_is_shown(page, monkeypatch):
    """They run after the page's SQL. `...` stands for any text, and a command may show none."""
    monkeypatch.setenv("PATH", str(BERGY.parent), prepend=os.pathsep)
    run_script("".join(SQL_BLOCK.findall(page.read_text())), "warehouse")
    session = "".join(CONSOLE_BLOCK.findall(page.read_text()))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    assert any(shown for _, shown in steps)
    for command, shown in steps:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["bash", "-c", command], text=True, **pipes)
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
        assert re.fullmatch(pattern, done.stdout, re.S) if shown else not done.returncode, done


@pytest.mark.usefixtures("isolated")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples_run(page):
    """Those that need Ray run in tests/interop."""
    script = "".join(PYTHON_BLOCK.findall((ROOT / page).read_text()))
    assert "assert" in script
    exec(script, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(errors="replace"), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
        assert not anchor or anchor in anchors


def test_the_properties_page_lists_what_the_code_acts_on():
    source = (ROOT / "src/iceberg/spec/properties.h").read_text()
    in_code = dict(re.findall(r'^  k\w+\{"([^"]+)"(?:, k\w+(?:, "([^"]*)")?)?', source, re.M))
    page = (ROOT / "docs/properties.md").read_text()
    assert dict(re.findall(r"^\| `([^`]+)` \| (?:`([^`]+)` )?\|", page, re.M)) == in_code


@pytest.mark.usefixtures("isolated")
def test_the_tour_does_what_it_says():
    shown = subprocess.check_output([ROOT / "examples/tour.sh", "tour"], text=True)
    assert "Loaded 700000 rows" in shown
    assert "1 row inserted, 1 updated" in shown
    assert "| PUFFIN " in shown
    assert re.findall(r"\| +(\d+) \|\n\+-+\+\n1 row", shown) == ["700001", "700001"]
    before, after = re.findall(r"(\d+) of (\d+) data files, ", shown)
    assert before[0] == before[1]
    assert after[0] == "7"
    assert re.search(r"data files +150 +1\n.*nothing is due.*no faults", shown, re.DOTALL)
    assert Path("tour/trips.html").exists()
