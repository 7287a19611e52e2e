#pragma once

#include "upkeep/import/parquet_footer.h"

namespace bergy::ingest {

// The columns, size and rows of an ORC file, in the form that Parquet's have. Throws kCorrupt
// unless it is ORC.
ParquetFooter ReadOrcFooter(const InputFile& file);

}  // namespace bergy::ingest
