#pragma once

#include <functional>
#include <string>

#include "format/manifest.h"
#include "io/file_io.h"

namespace bergy {

struct MovedDeletes {
  std::string bytes;
  // Of the data files that a Parquet file's rows now name.
  std::string least_path;
  std::string greatest_path;
};

// A file of position deletes or deletion vectors, with each data file's location passed through
// `move`. Rows keep their order, and lose the optional copy of the deleted row.
MovedDeletes MoveDeletes(FileIO& io, const ContentFile& file,
                         const std::function<std::string(const std::string&)>& move);

}  // namespace bergy
