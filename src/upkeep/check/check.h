#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "upkeep/host.h"

namespace bergy {

class Engine;

enum class FaultKind : uint8_t {
  kMissing,
  kUnreadable,
  kSize,
  kCount,
  kDuplicate,
  kSequenceNumber,
  kDeletionVector,
  kRowId,
  kBounds,
  kPartition,
  kHistory,
  kAccess,  // storage failed, or the file is of a kind that Bergy cannot read
};

enum class Severity : uint8_t {
  kDamage,      // some engine fails to read the snapshots, or reads the wrong rows
  kUnverified,  // nothing is known either way
  kMinor,       // the format's rules are broken, but the rows read as they should
};

std::string_view ToString(FaultKind kind);
std::string_view ToString(Severity severity);

struct Fault {
  Severity severity = Severity::kDamage;
  FaultKind kind = FaultKind::kMissing;
  std::string file;
  std::string problem;
  // The snapshots that have it: how many, the newest, and the branches and tags that point at one.
  int64_t snapshots = 0;
  std::optional<SnapshotId> newest_snapshot;
  std::vector<std::string> refs;
};

struct CheckOptions {
  bool deep = false;  // also read every data and delete file
};

struct CheckReport {
  std::string table;
  int64_t snapshots = 0;
  int64_t manifests = 0;
  int64_t files = 0;  // of data, deletes and statistics
  int64_t rows_read = 0;
  std::vector<Fault> faults;  // the gravest first
  std::vector<std::string> not_checked;

  std::optional<SnapshotId> current_snapshot;
  // The newest with only minor faults, if any: among the current one's ancestors if possible.
  std::optional<SnapshotId> newest_whole_snapshot;
  // Statements that take each damaged branch back to a whole snapshot. For a table that was opened
  // by path, and so cannot be changed, a query of that snapshot.
  std::vector<std::string> way_back;
};

// Verifies all that a table's snapshots reach, and changes nothing.
// Faults are in the report; it throws only if it is interrupted.
CheckReport CheckTable(const Host& host, Engine& engine, const Table& table,
                       const CheckOptions& options);

}  // namespace bergy
