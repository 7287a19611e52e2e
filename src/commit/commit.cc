#include "commit/commit.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "commit/snapshot_builder.h"
#include "commit/validation.h"
#include "format/properties.h"
#include "util/error.h"
#include "util/random.h"

namespace bergy {
namespace {

// Waits for a random part of a time that doubles, so that racing writers fall out of step.
class Backoff {
 public:
  // Returns false, at once, if the table's properties allow no further try.
  bool Wait(const Properties& properties) {
    const std::optional<int64_t> most_retries = FindInteger(properties, property::kRetries);
    const auto elapsed =
        std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start_);
    if ((most_retries && retries_ >= *most_retries) ||
        elapsed.count() >= GetInteger(properties, property::kRetryTimeout)) {
      return false;
    }
    const Int128 doubled = Int128{GetInteger(properties, property::kRetryMinWait)}
                           << std::min<int64_t>(retries_++, 30);
    const auto longest = static_cast<int64_t>(
        std::min<Int128>(doubled, GetInteger(properties, property::kRetryMaxWait)));
    std::this_thread::sleep_for(
        std::chrono::milliseconds(longest - RandomPositiveLong() % (longest / 2 + 1)));
    return true;
  }

  int64_t tries() const { return retries_ + 1; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  int64_t retries_ = 0;
};

class Committer {
 public:
  Committer(Table table, const Commit& commit) : table_(std::move(table)), commit_(commit) {}

  Table Run() && {
    for (Backoff backoff;;) {
      try {
        Attempt();
        return std::move(table_);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kStale) throw;
        if (!backoff.Wait(table_.metadata->properties)) {
          throw Error(ErrorCode::kConflict, "cannot commit to {} after {}: {}", table_.FullName(),
                      backoff.tries() == 1 ? "1 try" : fmt::format("{} tries", backoff.tries()),
                      error.what())
              .WithHint("raise table property commit.retry.num-retries, or unset it");
        }
      }
      Reload();
    }
  }

 private:
  void Attempt() {
    const TableMetadata& base = *table_.metadata;
    Updates updates = commit_.plan ? commit_.plan(base) : Updates{};
    if (updates.empty() && !commit_.change) return;

    PendingFiles manifests(table_.io);
    if (commit_.change) {
      const Change& change = *commit_.change;
      TableState staged = table_;
      if (!updates.empty()) staged.metadata = std::make_shared<TableMetadata>(Apply(base, updates));
      CheckShape(change, *staged.metadata);
      Within("cannot commit to " + table_.FullName(), [&] { CheckConflicts(change, staged); });
      updates.emplace_back(
          update::AddSnapshot{BuildSnapshot(staged, change, snapshot_id_, manifests)});
      updates.emplace_back(MoveBranch(*staged.metadata, change.branch, snapshot_id_));
    }

    const auto keep_files = [&] {
      manifests.Keep();
      if (commit_.files != nullptr) commit_.files->Keep();
    };
    try {
      static_cast<TableState&>(table_) =
          table_.catalog->Commit(table_.name, RequirementsFor(base, updates), updates);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCommitUnknown && error.code() != ErrorCode::kStale) throw;
      // A request that was sent twice is rejected the second time, so a rejection is checked too.
      if (error.code() == ErrorCode::kCommitUnknown) keep_files();
      if (!FindOwnSnapshot()) {
        if (error.code() == ErrorCode::kStale) throw;
        throw Error(ErrorCode::kCommitUnknown, "cannot tell whether the commit to {} happened: {}",
                    table_.FullName(), error.what())
            .WithHint("no file was deleted; look at the table before you run the statement again");
      }
    } catch (...) {
      keep_files();
      throw;
    }
    keep_files();
  }

  bool FindOwnSnapshot() {
    if (!commit_.change) return false;
    try {
      Table current = LoadTable(table_.catalog, table_.name);
      if (current.metadata->FindSnapshot(snapshot_id_) == nullptr) return false;
      table_ = std::move(current);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void Reload() {
    Table current = LoadTable(table_.catalog, table_.name);
    if (table_.exists() && (!current.exists() || current.metadata->uuid != table_.metadata->uuid)) {
      throw Error(ErrorCode::kConflict, "table {} was dropped or renamed during the statement",
                  table_.FullName());
    }
    table_ = std::move(current);
  }

  Table table_;
  const Commit& commit_;
  const SnapshotId snapshot_id_ = RandomPositiveLong();
};

}  // namespace

Table CommitTo(Table table, const Commit& commit) {
  RequireWritable(table);
  return Committer(std::move(table), commit).Run();
}

}  // namespace bergy
