#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "iceberg/commit/file_walk.h"
#include "iceberg/commit/neighbours.h"
#include "iceberg/commit/other_versions.h"
#include "iceberg/io/real_paths.h"

namespace bergy {

// Files that a table has no more use for. Each is known under any spelling.
class Garbage {
 public:
  void Add(FileKind kind, const std::string& location);
  bool Has(const std::string& location);
  void Spare(const std::string& location);

  // Spares the data files whose locations pass `test`.
  void SpareData(const std::function<bool(const std::string&)>& test);

  // Spares what is not for `table` alone to delete: the files that it imported from outside its
  // folders, and those that another table or one of `versions` uses. Throws if it cannot tell.
  void SpareShared(const Table& table, Neighbours& neighbours,
                   const std::vector<OtherVersion>& versions);

  size_t size() const { return files_.size(); }
  bool has_content() const;  // any data or delete file
  std::map<FileKind, int64_t> Counts() const;
  std::vector<std::string> Locations() const;

 private:
  struct File {
    FileKind kind;
    std::string location;
  };

  RealPaths real_;
  std::unordered_map<std::string, File> files_;  // by real path
};

// Visits the files that a version needs to be read as it then was, through any branch or tag. Any
// of them may be missing.
void VisitHeads(const TableState& version, const FileWalk::Visit& visit);

}  // namespace bergy
