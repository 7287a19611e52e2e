#pragma once

#include <duckdb/common/file_system.hpp>

// Makes each file that DuckDB spills a TemporaryFile.
namespace bergy {

// DuckDB's temporary directory. It is no folder on any disk.
inline constexpr const char* kSpillFolder = "/dev/null/spill";

duckdb::unique_ptr<duckdb::FileSystem> MakeSpillFileSystem();

}  // namespace bergy
