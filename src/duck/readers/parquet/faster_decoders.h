#pragma once

#include <parquet_reader.hpp>

// Stand-ins for the slowest parts of DuckDB's Parquet reader, which give the same values and
// errors.
namespace bergy {

// Call it between InitializeScan and the first read.
void UseFasterDecoders(const duckdb::ParquetReader& file, duckdb::ParquetReaderScanState& scan);

}  // namespace bergy
