"""Strings in Parquet pages that have no dictionary, which are checked many at a time."""

import bergy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.usefixtures("isolated")


def read_back(column, **options):
    pq.write_table(pa.table({"v": column}), "rows.parquet", use_dictionary=False, **options)
    return bergy.connect().sql("FROM read_parquet('rows.parquet')").to_arrow()["v"]


@pytest.mark.parametrize("page_size", [100, 1 << 20])
@pytest.mark.parametrize("kind", [pa.string(), pa.binary()], ids=str)
def test_strings_of_every_size(kind, page_size):
    values = [None, *("é" * (size // 2) + "x" * (size % 2) for size in range(300)), "\0", ""] * 9
    column = pa.array(values, kind)
    found = read_back(column, compression="zstd", data_page_size=page_size, write_batch_size=7)
    assert found.combine_chunks() == column


@pytest.mark.parametrize(
    "values",
    [
        [b"a", b"\xff", b"b"],
        [b"a" * 200, b"b\xc3"],
        [b"\xc3", b"\xa9"],
        # With the first byte of the next one's size, this would be a character.
        [b"\xc3", b"a" * 0xA9],
    ],
    ids=["stray", "last", "split", "size"],
)
def test_text_that_is_not_utf8_is_refused(values):
    column = pa.array(values)
    assert read_back(column).to_pylist() == values
    with pytest.raises(bergy.Error, match="not valid UTF8"):
        read_back(column.view(pa.string()), write_statistics=False)
