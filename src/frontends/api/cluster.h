#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/api/table_calls.h"

// Reading, writing and compacting on many machines. The driver plans and commits. A worker has a
// Client with the same options, and is given a table's full name and some bytes. It may be given
// the same again, or die at any point: only what comes back to the driver is committed.
namespace bergy::api {

struct ReadTask {
  std::string bytes;
  int64_t size = 0;  // of its data files
};

struct ReadPlan {
  std::string table;
  std::shared_ptr<const Rows> rows;  // all of them, for their schema
  std::vector<ReadTask> tasks;
};

// Neighbouring files go together, into about `count` tasks.
ReadPlan PlanRead(Client& driver, const std::vector<std::string>& table, const Selection& selection,
                  int64_t count);
std::shared_ptr<const Rows> ReadShare(Client& worker, const std::string& table,
                                      const std::string& task);

// The state of a table, or of a branch of it, when a write began.
struct WriteStart {
  std::string table;  // with no branch
  std::string uuid;
  std::optional<SnapshotId> snapshot_id;
  int32_t spec_id = 0;
};

WriteStart StartWrite(Client& driver, const std::string& target);

// Writes the rows of a temporary view, by their names.
std::string WriteShare(Client& worker, const std::string& table, const std::string& view);

// If the commit is proven to have failed, it deletes the shares' files.
Reply CommitShares(Client& driver, const std::string& target, const WriteStart& start,
                   exec::InsertMode mode, const std::vector<std::string>& shares);

struct Scheduler {
  std::function<void(const std::string& table, const std::vector<std::string>& groups)> start;
  // Waits a moment for what RewriteShare gave for the group at this position.
  std::function<std::optional<std::string>(size_t group)> wait;
};

// Runs a CALL of rewrite_data_files, whose groups go to the scheduler.
Reply RewriteOn(const Scheduler& scheduler, Client& driver, const std::string& call,
                const Parameters& parameters);
std::string RewriteShare(Client& worker, const std::string& table, const std::string& group);

}  // namespace bergy::api
