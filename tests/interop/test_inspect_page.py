"""The page of `bergy inspect --html`, used in a real browser."""

import subprocess

import pytest
from chromium import Chromium
from paper_table import SNAPSHOT, File, write_hostile_table, write_table

# Of each tenth of the plot's height: where its ink starts and ends, as shares of the width.
INK = """{
    const {width, height} = plot;
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(plot, 0, 0);
    const {data} = copy.getImageData(0, 0, width, height);
    Array.from({length: 10}, (_, tenth) => {
        let [left, right] = [width, 0];
        for (let y = Math.ceil(tenth * height / 10); y < (tenth + 1) * height / 10; y++) {
            for (let x = 0; x < width; x++) {
                if (data[4 * (y * width + x) + 3] === 0) continue;
                [left, right] = [Math.min(left, x), Math.max(right, x + 1)];
            }
        }
        return [left / width, right / width];
    })
}"""
DIAGONAL = [pytest.approx([i / 10, (i + 1) / 10], abs=0.02) for i in range(10)]
BLOCK = [pytest.approx([0, 1], abs=0.02)] * 10


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Chromium(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser, bergy, tmp_path):
    """Opens a table's page. Afterwards, it must have loaded nothing else, and had no error."""
    page = tmp_path / "page.html"

    def open_page(table, *options):
        command = [bergy.command[0], "inspect", table, "--warehouse", bergy.warehouse, *options]
        subprocess.run([*command, "--html", page], check=True)
        browser.open(page)
        browser.wait_for("document.body.dataset.state")
        assert browser.evaluate("document.body.dataset.state") == "ready", browser.texts("#notice")
        return page

    yield open_page
    browser.evaluate("0")  # which collects the last events
    assert browser.problems() == []
    assert [url for url in browser.requests() if not url.startswith("data:")] == [page.as_uri()]


def totals(browser):
    return dict(zip(browser.texts("#totals dt"), browser.texts("#totals dd"), strict=True))


def choose_column(browser, number):
    before = browser.texts("#verdict b")[0]
    browser.click(f"#columns button:nth-child({number})")
    browser.wait_for(f"document.querySelector('#verdict b').textContent !== {before!r}")


def test_sorting_turns_a_block_into_a_diagonal(browser, bergy, show, table):
    insert = f"INSERT INTO {table} SELECT id * 10 + {{}} FROM range(20000)"
    bergy.run(f"CREATE TABLE {table} (id BIGINT)", *map(insert.format, range(10)))
    show(table)
    assert browser.evaluate(INK) == BLOCK
    assert browser.texts("#verdict") == ["id: a lookup of one value reads 10 of 10 files"]
    bergy.run(f"""CALL local.system.rewrite_data_files('{table}', strategy => 'sort',
        sort_order => 'id',
        options => map('rewrite-all', 'true', 'target-file-size-bytes', '20000'))""")
    show(table)
    ink = browser.evaluate(INK)
    assert ink == sorted(ink)
    assert max(right - left for left, right in ink) < 0.3
    assert browser.texts("#verdict")[0].startswith("id: a lookup of one value reads 1 of ")
    assert browser.texts("#plot-axis span") == ["0", "199999"]


def test_history_skew_deletes_and_the_tree(browser, bergy, show, table):
    bergy.run(f"""
        CREATE TABLE {table} (id BIGINT, p STRING) PARTITIONED BY (p)
          TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read');
        INSERT INTO {table} SELECT id, if(id < 9800, 'big', string(id % 2)) FROM range(10000);
        ALTER TABLE {table} CREATE TAG first; ALTER TABLE {table} CREATE BRANCH audit;
        INSERT INTO {table}.branch_audit VALUES (-1, 'x'); DELETE FROM {table} WHERE id < 2450""")
    show(table)
    expected = {"Rows": "7,550", "Deleted": "24.5%", "Data files": "3", "Partitions": "3"}
    assert expected.items() <= totals(browser).items()

    assert browser.texts("#snapshots .operation") == ["delete", "append", "append"]
    assert browser.texts("#snapshots .chips") == ["main", "audit", "first"]
    dots = browser.evaluate("[...document.querySelectorAll('circle')].map(c => c.cx.baseVal.value)")
    assert dots[0] == dots[2] < dots[1]
    browser.click("#refs .tag")
    assert "added-records10000" in browser.texts("#snapshot")[0]

    browser.hover(browser.point("#deletes .columns > :nth-child(5)"))
    assert browser.texts("#tip p") == ["20% to 25% deleted", "1 file"]
    assert "Under half of it: 3 files" in browser.texts("#sizes")[0]

    assert browser.texts("#tree .chip").count("deletion vector") == 1
    assert len(browser.texts("#tree .row")) == 8
    browser.click("#tree [aria-expanded]")
    assert len(browser.texts("#tree .row")) == 5
    assert browser.texts(".ranking .grow")[0] == "p=big"
    browser.click(".ranking")
    assert browser.texts("#matches") == ["2 files found"]
    assert "25% deleted" in browser.texts("#tree .chip")


def test_a_hundred_thousand_files(browser, show, tmp_path):
    def file(i):
        bounds = {"id": (10 * i, 10 * i + 9), "note": (f"a{i % 7}", f"z{i % 5}")}
        return File(f"{i:06}.parquet", f"r{i // 10}", size=1000 + 37 * i, bounds=bounds)

    manifests = [[file(i) for i in range(i, i + 1000)] for i in range(0, 100_000, 1000)]
    page = show(write_table(tmp_path / "t", manifests, spare=8), "--column", "id")
    assert page.stat().st_size < 6 << 20
    assert {"Data files": "100,000", "Partitions": "10,000"}.items() <= totals(browser).items()
    assert browser.evaluate(INK) == DIAGONAL
    widths = "[...document.querySelectorAll('.sketch :nth-child(6)')].map(i => i.style.width)"
    by_id, by_note, _ = (float(width[:-1]) for width in browser.evaluate(widths))
    assert by_id < 10 < 80 < by_note

    # Zooming twice gets from all the files to single ones.
    for _ in range(2):
        browser.drag(browser.point("#plot", down=0.5), browser.point("#plot", down=0.52))
    first, last = map(int, browser.texts("#plot-axis span"))
    assert 500_000 < first < last < first + 500 < 520_000
    browser.hover(browser.point("#plot", down=0.001))
    name = f"data/{first // 10:06}.parquet"
    assert browser.texts("#tip p")[:2] == [f"{first} to {first + 9}", name]
    browser.click("#plot", down=0.001)
    assert browser.texts("#tree .mono")[3:] == [name]

    choose_column(browser, 2)
    assert browser.texts("#verdict")[0].endswith("reads 100,000 of 100,000 files")
    assert all(right - left > 0.8 for left, right in browser.evaluate(INK))

    choose_column(browser, 4)
    assert "no file has bounds" in browser.texts("#verdict")[0]
    choose_column(browser, 11)
    assert "Name it with --column" in browser.texts("#verdict")[0]

    browser.type("#filter", ".parquet")
    assert browser.texts("#matches") == ["100,000 files found"]
    browser.evaluate("tree.scrollTop = tree.scrollHeight")
    browser.wait_for("tree.textContent.includes('data/000999.parquet')")
    assert browser.evaluate("document.querySelectorAll('*').length") < 2000


@pytest.mark.parametrize(
    "text",
    [
        "</script><script>window.broken = 1</script><!-- data -->",
        "\"'><img src=x onerror='window.broken = 1'>&amp;${window.broken = 1}",
        "__proto__",
    ],
    ids=["script", "image", "prototype"],
)
def test_text_from_the_table_stays_text(browser, show, tmp_path, text):
    show(write_hostile_table(tmp_path / "t", text), "--column", text)
    browser.click("#refs .tag")
    browser.hover(browser.point("#plot"))
    places = "columns verdict plot-axis partitions refs snapshots snapshot tree schema layout tip"
    for place in places.split():
        assert text in browser.texts(f"#{place}")[0], place
    assert browser.evaluate("[window.broken, document.images.length]") == [None, 0]
    assert browser.texts("main script") == []


def test_invisible_characters_are_spelt_out(browser, show, tmp_path):
    show(write_hostile_table(tmp_path / "t", "a\u202eb\x1b"))
    assert browser.texts("#refs .tag") == [r"a\u202Eb\x1B"]
    assert browser.texts("#snapshots .id") == [str(SNAPSHOT)]


def test_an_empty_table(browser, bergy, show, table):
    bergy.run(f"CREATE TABLE {table} (id INT)")
    show(table)
    assert totals(browser)["Rows"] == "0"
    assert "There are no snapshots yet." in browser.texts(".empty")


def test_it_fits_a_phone(browser, show, tmp_path):
    show(write_hostile_table(tmp_path / "t", "long" * 100))
    browser.resize(390, 800)
    try:
        assert browser.evaluate("document.documentElement.scrollWidth") <= 390
    finally:
        browser.resize()
