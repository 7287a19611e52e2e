"""delta-rs, the fastest native writer of a table format, as a peer in the cases that write."""

import os
import shutil

from bench.engines import TOOLS
from bench.lab import CHECKSUM, Lab
from bench.measure import Contender, Sample

# The code of a case has `path`, the table's folder, and `zstd`, for a writer's properties.
PRELUDE = """import sys; sys.path.append({tools!r})
import deltalake, pandas, pyarrow as pa, pyarrow.csv, pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
path = {path!r}; zstd = deltalake.WriterProperties(compression='ZSTD'); warm = pa.array([0])"""
FILES = "[[file] for file in DeltaTable(path).file_uris()]"


def delta_rs(lab: Lab, table: str, make: str, *steps: str, target: float) -> Contender:
    """`make` fills the table once, and every run starts from that. The last step is timed."""
    home, saved = lab.folder / "delta" / table, lab.folder / "delta/saved" / table
    prelude = PRELUDE.format(tools=str(TOOLS), path=str(home))

    def sample() -> Sample:
        shutil.rmtree(home, ignore_errors=True)
        if saved.exists():
            shutil.copytree(saved, home, copy_function=os.link)
        elif make:
            lab.python.run(prelude, make)
            shutil.copytree(home, saved, copy_function=os.link)
        os.sync()
        run = lab.python.run(prelude, *steps, FILES)
        files = [file for [file] in run.results[-1]]
        names = ", ".join(repr(file) for file in files)
        rows = f"read_parquet(array({names}))"
        result = lab.bergy.rows(CHECKSUM.replace("local.db.{}", rows))
        figures = {"files": len(files), "MB": sum(map(os.path.getsize, files)) / 1e6}
        return Sample(run.seconds[-2], run.peak_bytes, result, figures)

    return Contender("delta-rs", sample, target)


def filled_from(source: object, size: int) -> str:
    """Code that writes a Parquet file's rows, in order, to files of about this size."""
    return f"""file = pq.ParquetFile('{source}')
rows = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())
size = {{'delta.targetFileSize': '{size}'}}
options = dict(writer_properties=zstd, target_file_size={size}, configuration=size)
done = write_deltalake(path, rows, **options)"""
