#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "base/workers.h"
#include "iceberg/catalog/catalog.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/scan/delete_index.h"
#include "iceberg/scan/predicate.h"

namespace bergy {

class PlanCache;

// What a commit did to some rows, as a changelog shows it.
struct ChangeLabel {
  enum class Kind : uint8_t { kDelete, kInsert, kUpdateBefore, kUpdateAfter };

  int32_t ordinal = 0;
  Kind kind = Kind::kDelete;
  SnapshotId commit = 0;

  std::strong_ordering operator<=>(const ChangeLabel&) const = default;
};

struct ScanTask {
  ManifestEntry data;  // with metrics only for the columns of the filter, and any more asked for
  std::vector<SharedEntry> deletes;

  // For a caller that picks rows by position. Each may be null.
  std::shared_ptr<const PositionSet> only;
  std::shared_ptr<const PositionSet> except;
  int64_t number = 0;  // the caller's name for the task
  ChangeLabel label;

  // Whether any of its deletes are of this kind.
  bool has(FileContent content) const;
};

struct ScanPlan {
  // Oldest first, so that rows tend to come in the order in which they were written.
  std::vector<ScanTask> tasks;
  int64_t manifests_read = 0;
  int64_t manifests = 0;
  int64_t data_files = 0;  // in the snapshot, as far as its manifest list and manifests read tell
};

// `table` with an earlier schema as the current one. A filter that is bound to that schema must be
// planned on this, since a date that has since become a timestamp counts in another unit.
TableState WithSchema(TableState table, int32_t schema_id);

// The files of `snapshot`, which may be null, that may have rows that match `filter`.
ScanPlan PlanScan(const TableState& table, const Snapshot* snapshot, const Predicate& filter,
                  const Workers& workers = {}, std::vector<FieldId> more_metrics = {},
                  PlanCache* cache = nullptr);

}  // namespace bergy
