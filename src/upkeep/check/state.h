#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "base/error.h"
#include "iceberg/scan/column_range.h"
#include "iceberg/spec/manifest.h"
#include "upkeep/check/check.h"
#include "upkeep/host.h"

namespace bergy {
class Engine;
}

// A check never looks at one snapshot at a time. It reads each manifest and file once, and keeps
// with it the set of snapshots that reach it. Two entries are live together where their sets meet.
namespace bergy::check {

// Snapshots, by their places in State::snapshots. It is small if they are mostly consecutive.
class SnapshotSet {
 public:
  SnapshotSet() = default;
  explicit SnapshotSet(size_t place) : edges_{place, place + 1} {}

  bool empty() const { return edges_.empty(); }
  bool Contains(size_t place) const;
  size_t newest() const { return edges_.back() - 1; }  // the set must not be empty
  int64_t size() const;
  std::vector<size_t> Places() const;

  SnapshotSet& operator|=(const SnapshotSet& other);
  SnapshotSet operator&(const SnapshotSet& other) const;
  SnapshotSet operator-(const SnapshotSet& other) const;

 private:
  SnapshotSet Combine(const SnapshotSet& other, bool (*keep)(bool, bool)) const;

  std::vector<size_t> edges_;  // where each run starts, and where it has ended
};

// What manifests say of a live file, and the snapshots in which they say it.
struct Record {
  ContentFile file;  // with metrics only in a deep check
  int64_t sequence_number = 0;
  SnapshotSet snapshots;
};

using Records = std::vector<Record>;

SnapshotSet SnapshotsOf(const Records& records);

// Where a fault is.
struct Place {
  std::string file;
  SnapshotSet snapshots;
};

// What the steps of a check share. They may report from many threads.
class State {
 public:
  State(const Table& checked, const Host& runner, const CheckOptions& options);

  void Report(Severity severity, FaultKind kind, const Place& place, std::string problem);

  template <typename... Args>
  void Damage(FaultKind kind, const Place& place, fmt::format_string<Args...> format,
              Args&&... args) {
    Report(Severity::kDamage, kind, place, fmt::format(format, std::forward<Args>(args)...));
  }

  template <typename... Args>
  void Minor(FaultKind kind, const Place& place, fmt::format_string<Args...> format,
             Args&&... args) {
    Report(Severity::kMinor, kind, place, fmt::format(format, std::forward<Args>(args)...));
  }

  // Runs `read` on a file, which is a `noun`, and reports its failure as no worse than `worst`.
  // Returns whether it succeeded.
  bool Try(const Place& place, std::string_view noun, const std::function<void()>& read,
           Severity worst = Severity::kDamage);

  void NotChecked(std::string what);

  // Calls `work` with each index, on the threads that suit the table's storage.
  void ForEach(std::string_view activity, size_t count,
               const std::function<void(size_t)>& work) const;

  // Empty if the table has no such snapshot.
  SnapshotSet Only(std::optional<SnapshotId> id) const;

  const Table& table;
  const TableMetadata& metadata;
  const Host& host;
  const bool deep;
  std::vector<const Snapshot*> snapshots;  // oldest first

  std::mutex mutex;                        // guards the rest while threads are at work
  std::map<std::string, Records> files;    // data and delete files, by path
  std::map<std::string, Records> vectors;  // by the path of their data file
  SnapshotSet incomplete;                  // those of which some entries could not be read
  std::unordered_set<std::string> unopened;
  std::map<std::tuple<Severity, FaultKind, std::string, std::string>, SnapshotSet> faults;
  CheckReport report;

 private:
  std::map<SnapshotId, size_t> places_;
};

// What is wrong with recorded bounds, which a reader takes as `range`, of values from `least` to
// `greatest`. Empty if nothing is.
std::string BoundsProblem(const std::optional<std::string>& lower,
                          const std::optional<std::string>& upper, const ColumnRange& range,
                          const Literal& least, const Literal& greatest, const Type& type);

// A value, cut to a length that suits a message.
std::string Brief(const Literal& value, const Type& type);

// The steps, in order.
void CheckHistory(State& state);    // the metadata file by itself
void CheckManifests(State& state);  // reads them and their lists, and fills in the records
void CheckRecords(State& state);    // against each other
void CheckFiles(State& state);      // sizes, and the contents of Puffin files
void CheckRows(State& state, Engine& engine);

}  // namespace bergy::check
