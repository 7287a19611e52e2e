#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/io/pending_files.h"

// Rewrites the files of a table that hold locations, for a table that is to be in another place.
namespace bergy {

// Says where each file goes. It is called on several threads at once.
class MovePlan {
 public:
  virtual ~MovePlan() = default;

  // The new location of a file that is needed as it is, such as a data file. It is `is_old` if the
  // target has it already.
  virtual std::string Carry(const std::string& location, bool is_old) = 0;

  // The same for a file that is only mentioned, which the table may have long since given up.
  virtual std::string Mention(const std::string& location) = 0;

  struct Placement {
    std::string written_at;
    std::string known_as;
  };

  // For a manifest list, a manifest or a file of position deletes. It is asked once for each.
  virtual Placement Rewrite(const std::string& location, bool is_old) = 0;

  // Whether the target has the file already. The rewrite of such a file is not kept.
  virtual bool IsOld(const std::string& /*location*/, std::optional<SnapshotId> /*added_by*/) {
    return false;
  }

  // The size of an old file at the target, if that can be seen.
  virtual std::optional<int64_t> SizeAtTarget(const std::string& /*location*/) {
    return std::nullopt;
  }
};

// It is called on the thread that started the work, and may throw to stop it. `total` may be 0.
using ProgressReport = std::function<void(std::string_view activity, int64_t done, int64_t total)>;

struct MovedSnapshots {
  std::vector<Snapshot> snapshots;  // in the order given
  int64_t manifests = 0;            // that were written
  int64_t delete_files = 0;
};

MovedSnapshots MoveSnapshots(const TableState& table, std::vector<Snapshot> snapshots,
                             MovePlan& plan, PendingFiles& files, const Workers& workers,
                             const ProgressReport& report);

}  // namespace bergy
