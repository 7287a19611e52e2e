#pragma once

#include <string>
#include <vector>

#include "iceberg/io/file_io.h"
#include "upkeep/host.h"

namespace bergy::ingest {

// The files that a path, a location, a folder or a glob stands for, in order, and at least one. A
// name that exists as it is written is never taken for a glob. `**` stands for any folders.
std::vector<std::string> FindFiles(const std::string& pattern, FileIO& io, const Host& host);

}  // namespace bergy::ingest
