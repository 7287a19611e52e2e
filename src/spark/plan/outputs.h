#pragma once

#include "spark/plan/relation.h"

// The commands that read rows, and write files that hold no table's rows.
namespace bergy::plan {

// What a DataFrame's write does if its table or its directory is there already.
enum class SaveMode : uint8_t { kOverwrite, kAppend, kFail, kIgnore };

// INSERT OVERWRITE DIRECTORY, or df.write.save(path).
struct InsertDirectory {
  std::optional<std::string> path;  // otherwise it is among the options
  bool is_local = false;
  std::string format;
  Properties options;
  Relation source;
  SaveMode mode = SaveMode::kOverwrite;
  std::vector<std::string> partitions;  // columns that become the names of directories
};

// ANALYZE TABLE, or ANALYZE TABLES of a namespace.
struct Analyze {
  Name name;  // with no parts for the current namespace
  bool is_namespace = false;
  bool scans = true;
  std::vector<Name> columns;  // empty for all
};

}  // namespace bergy::plan
