"""UPDATE, DELETE and MERGE."""

from collections.abc import Iterator
from functools import partial

from bench.delta import delta_rs, filled_from
from bench.lab import COLUMNS, Lab, events
from bench.measure import Comparison, Contender
from bench.writing import changing


def update(lab: Lab) -> Iterator[Comparison]:
    """Copy-on-write, in a table of four files."""
    run = partial(changing, lab, "four_files", lambda: lab.events_table("four_files", 4, {}))
    fill = filled_from(lab.source(), lab.file_size(4))
    scattered, recent = "id % 100 = 7", f"id >= {lab.rows - lab.rows // 100} AND id % 2 = 0"
    for title, sql, call, over_spark in (
        (
            "UPDATE of one column in 1% of the rows",
            f"UPDATE local.db.four_files SET amount = amount + 1 WHERE {scattered}",
            f"update({{'amount': 'amount + 1'}}, predicate='{scattered}'",
            25,
        ),
        (
            "DELETE of recent keys",
            f"DELETE FROM local.db.four_files WHERE {recent}",
            f"delete('{recent}'",
            30,
        ),
    ):
        code = f"done = DeltaTable(path).{call}, writer_properties=zstd)"
        yield Comparison(
            f"{title}, copy-on-write",
            [
                Contender("Bergy", run(lab.bergy.run, sql)),
                delta_rs(lab, "four_files", fill, code, target=4),
                Contender("Spark", run(lab.spark.run, sql), over_spark),
            ],
        )


def merge_of(lab: Lab, keys: str, mode: str, files: int = 50) -> Comparison:
    """Nine in ten of the source's rows update, and the others insert."""
    count = lab.rows // 100
    step = 111 if keys == "scattered" else 2
    ids = (
        f"SELECT CASE WHEN range % 10 = 0 THEN {lab.rows} + range ELSE {lab.rows} - 1"
        f" - (range - range // 10) * {step} END AS id FROM range({count}) ORDER BY hash(range)"
    )
    source = lab.parquet(f"changes-{keys}", events(ids, seed=1))
    table = f"merge_{files}_{mode.replace('-', '_')}"
    modes: dict[str, object] = {
        f"write.{verb}.mode": mode for verb in ("merge", "update", "delete")
    }
    # The rows lie in the order of their ids. DuckDB changes no table that declares an order.
    run = partial(changing, lab, table, lambda: lab.events_table(table, files, modes))
    assignments = ", ".join(f"{name} = s.{name}" for name in COLUMNS.split()[2::2])
    values = ", ".join(f"s.{name}" for name in COLUMNS.split()[::2])
    merge = (
        f"MERGE INTO local.db.{table} t USING source s ON t.id = s.id"
        f" WHEN MATCHED THEN UPDATE SET {assignments}"
        f" WHEN NOT MATCHED THEN INSERT ({', '.join(COLUMNS.split()[::2])}) VALUES ({values})"
    )
    view = "CREATE OR REPLACE TEMPORARY VIEW source"
    from_file = f"{view} AS SELECT * FROM '{source}'"
    for_spark = f"{view} USING parquet OPTIONS (path '{source}')"
    over_spark, over_delta = (10, 2) if keys == "scattered" else (30, 4)
    upsert = f"""merge = DeltaTable(path).merge(
    pq.read_table('{source}'), 't.id = s.id', 's', 't', writer_properties=zstd, streamed_exec=False)
done = merge.when_matched_update_all().when_not_matched_insert_all().execute()"""
    fill = filled_from(lab.source(), lab.file_size(files))
    return Comparison(
        f"MERGE {count:,} {keys} keys into {files} files, {mode}",
        [
            Contender("Bergy", run(lab.served_bergy.run, from_file, merge)),
            delta_rs(lab, f"merge_{files}", fill, upsert, target=over_delta)
            if mode == "copy-on-write"
            else Contender("DuckDB", run(lab.duckdb.run, from_file, merge), 2),
            Contender("Spark", run(lab.spark.run, for_spark, merge), over_spark),
        ],
    )


def merge(lab: Lab) -> Iterator[Comparison]:
    for keys in ("scattered", "recent"):
        for mode in ("copy-on-write", "merge-on-read"):
            yield merge_of(lab, keys, mode)
    yield merge_of(lab, "recent", "copy-on-write", 4)
