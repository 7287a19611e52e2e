#pragma once

#include <duckdb/common/file_system.hpp>
#include <memory>

#include "io/file_io.h"

namespace bergy {

// Lets read_csv and its like read from object stores, through `io`. It cannot write.
duckdb::unique_ptr<duckdb::FileSystem> MakeStoreFileSystem(std::shared_ptr<FileIO> io);

}  // namespace bergy
