"""Results that leave as files, against DuckDB's COPY. DuckDB reads each file back, to check it."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial

from bench.engines import Run
from bench.lab import Lab
from bench.measure import Comparison, Contender, Sample, last

# The name that DuckDB's file has, and the options that make Bergy's alike.
FORMATS = {
    "Parquet": ("rows.parquet", "parquet"),
    "CSV": ("rows.csv", "csv OPTIONS (header true)"),
    "CSV in zstd": ("rows.csv.zst", "csv OPTIONS (header true, compression 'zstd')"),
    "JSON Lines": ("rows.json", "json"),
}
CHECKSUM = """SELECT count(*), sum(id), sum(user_id * quantity), sum(round(amount * 100)::BIGINT),
    sum(epoch(seen::TIMESTAMP)::BIGINT), sum(length(category) + ascii(note)) FROM '{}'"""


def export(lab: Lab) -> Iterator[Comparison]:
    """Both read the table's data files. Only Bergy syncs what it wrote."""
    lab.table("exported", lambda: lab.events_table("exported", 8, {}))
    folder = lab.folder / "exported"
    rows = lab.rows // 4

    def sample(engine: Callable[..., Run], statement: str, name: str) -> Sample:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        os.sync()
        taken = last(engine(statement))
        (file,) = folder.glob("*" + name.removeprefix("rows"))
        taken.result = lab.newest.rows(CHECKSUM.format(file))
        taken.figures["MB"] = file.stat().st_size / 1e6
        return taken

    for title, (name, using) in FORMATS.items():
        query = f"SELECT * FROM {{}} WHERE id < {rows}"
        ours = f"INSERT OVERWRITE DIRECTORY '{folder}' USING {using} {query}"
        files = f"'{lab.home('exported')}/data/*.parquet'"
        theirs = f"COPY ({query.format(files)}) TO '{folder / name}'"
        yield Comparison(
            f"Export {rows:,} rows as {title}",
            [
                Contender(
                    "Bergy", partial(sample, lab.bergy.run, ours.format("local.db.exported"), name)
                ),
                Contender("DuckDB", partial(sample, lab.newest.run, theirs, name), 2),
            ],
        )
    shutil.rmtree(folder, ignore_errors=True)
