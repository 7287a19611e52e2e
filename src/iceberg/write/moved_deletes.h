#pragma once

#include <functional>
#include <string>

#include "iceberg/io/pending_files.h"
#include "iceberg/spec/manifest.h"

namespace bergy {

struct MovedDeletes {
  int64_t size = 0;
  // Of the data files that the rows now name. Both are empty for deletion vectors.
  std::string least_path;
  std::string greatest_path;
};

// Writes at `location` a copy of a file of position deletes or deletion vectors, in its format,
// with each data file's location passed through `move`. Rows lose the optional deleted row.
MovedDeletes MoveDeletes(FileIO& io, const ContentFile& file,
                         const std::function<std::string(const std::string&)>& move,
                         PendingFiles& files, const std::string& location);

}  // namespace bergy
