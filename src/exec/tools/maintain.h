#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "exec/session/session.h"

namespace bergy {

struct MaintainOptions {
  std::optional<std::string> target;  // a table, a namespace or a catalog; else the current catalog
  bool dry_run = false;
  // In place of the default retention. A table that sets a longer one keeps that.
  std::optional<int64_t> keep_snapshots_ms;
};

struct TableMeasures {
  int64_t data_files = 0;
  int64_t delete_files = 0;
  int64_t manifests = 0;
  int64_t snapshots = 0;
  int64_t bytes = 0;  // of the current data files
};

struct MaintainReport {
  std::string table;
  std::vector<std::string> steps;  // that were done, or would be
  std::optional<TableMeasures> before;
  std::optional<TableMeasures> after;  // nothing in a dry run, or after a failure
  std::optional<Error> failure;
};

// Does the upkeep that is due on each table, and reports as it goes. It changes no row, schema,
// spec, property or format version. A failure ends only that table's turn; an interruption throws.
void Maintain(Session& session, const MaintainOptions& options, Output& output,
              const std::function<void(const MaintainReport&)>& report);

}  // namespace bergy
