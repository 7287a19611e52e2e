#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "duck/engine.h"
#include "iceberg/evolve/layout_change.h"
#include "upkeep/compact/row_map.h"
#include "upkeep/host.h"

// Compaction, in three steps: plan, rewrite each group, commit. What passes between them are plain
// values that can be serialised, so that other machines can do the middle one.
namespace bergy {

struct RewriteRequest {
  bool sort = false;  // by `order` or `z_order`, or else by the table's own order
  std::vector<SortTerm> order;
  std::vector<ColumnName> z_order;
  Predicate filter;  // picks the files that may have such rows
  std::string branch = kMainBranch;
  Properties options;                           // Spark's, by name
  std::function<bool(const Partition&)> picks;  // if not empty, it leaves out other partitions
};

// The state of a table that a plan was made from, and how the new files are to be written.
struct RewriteRecipe {
  std::string table_uuid;
  int32_t format_version = 0;
  std::string branch;
  SnapshotId snapshot_id = 0;
  // That the new files keep, so that later equality deletes apply to them. Nothing for a new one.
  std::optional<int64_t> sequence_number;
  int32_t schema_id = 0;
  int32_t spec_id = 0;
  std::vector<SortField> order;
  std::vector<FieldId> z_order;
  int64_t target_size = 0;

  bool operator==(const RewriteRecipe&) const = default;
};

struct RewriteGroup {
  RewriteRecipe recipe;
  std::vector<ScanTask> inputs;  // ScanTask::number is the old number of its first row: see RowMap

  int64_t rows() const { return inputs.back().number + inputs.back().data.file.record_count; }
};

struct RewrittenGroup {
  RewriteGroup group;
  std::vector<ContentFile> outputs;
  RowMap rows;
};

struct RewritePlan {
  std::vector<RewriteGroup> groups;
  bool partial_progress = false;
  size_t groups_per_commit = 1;
  int64_t most_failed_commits = 0;
  bool remove_dangling_deletes = false;
};

struct RewriteCounts {
  int64_t rewritten_files = 0;
  int64_t added_files = 0;
  int64_t rewritten_bytes = 0;
  int64_t failed_files = 0;
  int64_t removed_delete_files = 0;
  // The files of the groups that were left because another commit replaced one of their inputs.
  std::map<Partition, int64_t> overtaken;
};

// Does the middle step in other processes.
class RemoteRewriter {
 public:
  virtual ~RemoteRewriter() = default;

  virtual void Start(const Table& table, const std::vector<RewriteGroup>& groups) = 0;

  // Waits a moment for the group at this position. Nothing if it is not done yet.
  virtual std::optional<RewrittenGroup> Wait(size_t group) = 0;
};

// Reads only metadata.
RewritePlan PlanRewrite(const Host& host, const Table& table, const RewriteRequest& request);

// Writes a group's live rows to new files, which become the caller's; if it throws, it leaves none.
// `table` is the state that was planned on, or a later one. It releases the engine's sources.
RewrittenGroup RewriteFiles(const Host& host, Engine& engine, const Table& table,
                            const RewriteGroup& group);

// Commits groups of one plan as one snapshot, and adds to `counts`. Rows that were deleted by
// position since the plan are deleted from the new files too. A group with an input that another
// commit has replaced is left out and counted as overtaken, and if this returns, its outputs have
// been deleted. It deletes no other files: the row maps are of no use afterwards, and nor are the
// outputs if it throws any Error but kCommitUnknown.
void CommitRewrite(const Host& host, Engine& engine, const Table& table,
                   const std::vector<RewrittenGroup>& groups, RewriteCounts& counts);

// The last two steps, in this process unless there is a `remote`.
RewriteCounts RunRewrite(const Host& host, Engine& engine, const Table& table,
                         const RewritePlan& plan, RemoteRewriter* remote = nullptr);

// All three, and then RewriteOvertaken.
RewriteCounts RewriteDataFiles(const Host& host, Engine& engine, const Table& table,
                               const RewriteRequest& request, RemoteRewriter* remote = nullptr);

}  // namespace bergy
