#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "upkeep/host.h"

namespace bergy {

struct MoveRequest {
  std::string source_prefix;
  std::string target_prefix;
  // Metadata files, by name or location. The target is taken to have the start version already.
  std::optional<std::string> start_version;
  std::optional<std::string> end_version;
  std::optional<std::string> staging;  // by default, a new folder among the table's metadata
  bool create_file_list = true;
};

struct StagedMove {
  std::string latest_version;            // the name of the metadata file to register
  std::optional<std::string> file_list;  // CSV of what to copy, and where to
  int64_t manifests = 0;
  int64_t delete_files = 0;
};

// Stages copies of all the files that hold locations, with the target prefix in place of the source
// prefix. The table does not change, and a failure leaves nothing staged.
StagedMove StageMove(const Host& host, const Table& table, const MoveRequest& request);

}  // namespace bergy
