#pragma once

#include <duckdb/common/file_system.hpp>
#include <string>

#include "iceberg/io/file_io.h"

// Lets DuckDB read a file that FileIO has opened, so that all access to tables has one door.
namespace bergy {

duckdb::unique_ptr<duckdb::FileSystem> MakeLentFileSystem();

// What to give DuckDB in place of a path. `file` must outlive its use.
duckdb::OpenFileInfo LendFile(const InputFile& file, const std::string& location);

// One of DuckDB's messages, with such files called by their locations.
std::string WithLocations(std::string message);

}  // namespace bergy
