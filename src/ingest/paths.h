#pragma once

#include <string>
#include <vector>

#include "iceberg/io/file_io.h"
#include "upkeep/host.h"

namespace bergy::ingest {

// The files that a path, a location, a folder or a glob stands for, in order, and at least one. A
// name that exists as it is written is never taken for a glob. `**` stands for any folders.
std::vector<std::string> FindFiles(const std::string& pattern, FileIO& io, const Host& host);

// What a name that Spark takes stands for.
struct Root {
  std::string location;
  bool is_folder = false;  // on an object store, one that may not exist
};

// As FindFiles, but a folder is not listed, a glob matches folders too, and there may be none.
std::vector<Root> FindRoots(const std::string& pattern, FileIO& io, const Host& host);

// Whether a file's name matches a glob, which may have choices such as {a,b}.
bool MatchesGlob(const std::string& name, const std::string& pattern);

}  // namespace bergy::ingest
