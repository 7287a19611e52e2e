#include "upkeep/compact/busy_table.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/pause.h"
#include "base/text.h"
#include "iceberg/commit/commit.h"
#include "iceberg/commit/turn.h"
#include "iceberg/spec/properties.h"
#include "upkeep/compact/file_groups.h"

namespace bergy {
namespace {

class BusyTable {
 public:
  BusyTable(const Host& host, Engine& engine, const Table& table, const RewritePlanner& planner,
            RewriteCounts& counts)
      : host_(host),
        engine_(engine),
        table_(table),
        planner_(planner),
        counts_(counts),
        owed_(std::exchange(counts.overtaken, {})),
        turn_bytes_(2 * std::clamp<int64_t>(
                            GetInteger(table.metadata->properties, property::kTargetFileSize),
                            32 << 20, int64_t{1} << 40)) {}

  void Run() {
    while (!owed_.empty()) {
      const int64_t start = NowMillis();
      TakeTurn();
      if (!owed_.empty()) Sleep(NowMillis() - start, host_.check_cancelled);
    }
  }

 private:
  void TakeTurn() {
    const Turn turn(table_, Turn::kFirstTry + misses_, host_.check_cancelled);
    const Table current = Reload(table_);
    RewritePlan plan{NextGroups(current)};
    // The first miss may be a commit that was under way. Later ones are by a writer that does not
    // wait, so it tries the files that that one has left alone, and then fewer of them.
    if (misses_ > 1) KeepCalmFiles(plan.groups);
    if (plan.groups.empty()) return;
    plan.groups_per_commit = plan.groups.size();
    const RewriteCounts done = RunRewrite(host_, engine_, current, plan);
    counts_.rewritten_files += done.rewritten_files;
    counts_.added_files += done.added_files;
    counts_.rewritten_bytes += done.rewritten_bytes;
    counts_.removed_delete_files += done.removed_delete_files;

    misses_ = done.overtaken.empty() ? 0 : misses_ + 1;
    missed_.clear();
    for (const RewriteGroup& group : plan.groups) {
      for (const ScanTask& task : group.inputs) {
        const Partition& partition = task.data.file.partition;
        if (done.overtaken.contains(partition)) {
          missed_[task.data.file.path] = partition;
        } else if (--owed_[partition] <= 0) {
          owed_.erase(partition);
        }
      }
    }
  }

  // The groups for one turn. A partition that has nothing left to compact is no longer owed.
  std::vector<RewriteGroup> NextGroups(const Table& current) {
    // A small file costs more than its bytes.
    constexpr int64_t kLeastBytes = 256 << 10;
    RewriteRequest request{
        .options = {{std::string(option::kMaxGroupSize.name), std::to_string(turn_bytes_)}},
        .picks = [&](const Partition& partition) { return owed_.contains(partition); }};
    std::vector<RewriteGroup> groups;
    std::set<Partition> planned;
    int64_t bytes = 0;
    for (RewriteGroup& group : planner_(current, std::move(request)).groups) {
      for (const ScanTask& task : group.inputs) {
        planned.insert(task.data.file.partition);
        bytes += std::max(task.data.file.size, kLeastBytes);
      }
      if (groups.empty() || bytes <= turn_bytes_) groups.push_back(std::move(group));
    }
    std::erase_if(owed_, [&](const auto& entry) { return !planned.contains(entry.first); });
    return groups;
  }

  // If too few are left to merge, it gives up their partitions.
  void KeepCalmFiles(std::vector<RewriteGroup>& groups) {
    for (RewriteGroup& group : groups) {
      std::erase_if(group.inputs,
                    [&](const ScanTask& task) { return !missed_.contains(task.data.file.path); });
      if (misses_ > 2) group.inputs.resize(group.inputs.size() / 2);
      int64_t rows = 0;
      for (ScanTask& task : group.inputs)
        task.number = std::exchange(rows, rows + task.data.file.record_count);
    }
    std::erase_if(groups, [](const RewriteGroup& group) { return group.inputs.size() < 2; });
    if (!groups.empty()) return;
    for (const auto& [path, partition] : std::exchange(missed_, {})) {
      if (const auto left = owed_.extract(partition)) counts_.failed_files += left.mapped();
    }
    misses_ = 0;
  }

  const Host& host_;
  Engine& engine_;
  const Table& table_;
  const RewritePlanner& planner_;
  RewriteCounts& counts_;
  // How many files of each partition are still to be rewritten. It bounds the work, however fast a
  // writer makes more.
  std::map<Partition, int64_t> owed_;
  const int64_t turn_bytes_;
  int64_t misses_ = 0;                       // turns in a row in which a writer replaced some input
  std::map<std::string, Partition> missed_;  // the files that the last turn had to leave
};

}  // namespace

void RewriteOvertaken(const Host& host, Engine& engine, const Table& table,
                      const RewritePlanner& planner, RewriteCounts& counts) {
  const int64_t failed = counts.failed_files;
  BusyTable(host, engine, table, planner, counts).Run();
  if (counts.failed_files == failed) return;
  host.Warn(fmt::format("{} of {} could not be compacted, since a writer keeps replacing files",
                        Count(counts.failed_files - failed, "data file"), table.FullName()));
}

}  // namespace bergy
