#include "iceberg/scan/time_travel.h"

#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"

namespace bergy {
namespace {

constexpr std::string_view kBranch = "branch_";
constexpr std::string_view kTag = "tag_";
constexpr std::string_view kSnapshotId = "snapshot_id_";
constexpr std::string_view kAtTimestamp = "at_timestamp_";

TableScan AtSnapshot(const Table& table, const Snapshot& snapshot) {
  return {table, snapshot.id, snapshot.schema_id.value_or(table.metadata->current_schema_id)};
}

TableScan AtRef(const Table& table, const std::string& name) {
  const TableMetadata& metadata = *table.metadata;
  const auto ref = metadata.refs.find(name);
  if (ref == metadata.refs.end() && name != kMainBranch) {
    throw NotFound("table {} has no snapshot, branch or tag {}", table.FullName(), name);
  }
  if (ref != metadata.refs.end() && ref->second.is_tag)
    return AtSnapshot(table, *metadata.Head(name));
  return {table, IdOf(metadata.Head(name)), metadata.current_schema_id};
}

TableScan AtVersion(const Table& table, const std::string& version) {
  const Snapshot* snapshot = table.metadata->FindSnapshot(ParseInteger(version));
  return snapshot != nullptr ? AtSnapshot(table, *snapshot) : AtRef(table, version);
}

TableScan AtTime(const Table& table, int64_t micros) {
  const Snapshot* snapshot = SnapshotAsOf(*table.metadata, FloorDiv<int64_t>(micros, 1000));
  if (snapshot == nullptr) {
    throw NotFound("table {} has no snapshot from {} UTC or before", table.FullName(),
                   FormatTimestamp(micros, ' '))
        .WithHint(fmt::format("SELECT * FROM {}.history", table.FullName()));
  }
  return AtSnapshot(table, *snapshot);
}

}  // namespace

bool IsSnapshotSuffix(const std::string& suffix) {
  return std::ranges::any_of(std::array{kBranch, kTag, kSnapshotId, kAtTimestamp},
                             [&](std::string_view prefix) { return suffix.starts_with(prefix); });
}

TableScan ChooseSnapshot(const Table& table, const std::string& suffix,
                         const std::optional<std::string>& version, std::optional<int64_t> micros) {
  if (!suffix.empty() && (version || micros))
    throw Invalid("{} cannot be combined with AS OF", suffix);
  if (version) return AtVersion(table, *version);
  if (micros) return AtTime(table, *micros);
  if (suffix.starts_with(kBranch)) return AtRef(table, suffix.substr(kBranch.size()));
  if (suffix.starts_with(kTag)) return AtRef(table, suffix.substr(kTag.size()));
  if (suffix.starts_with(kSnapshotId)) return AtVersion(table, suffix.substr(kSnapshotId.size()));
  if (suffix.empty()) return AtRef(table, kMainBranch);
  const std::optional<int64_t> millis = ParseInteger(suffix.substr(kAtTimestamp.size()));
  if (!millis || __builtin_mul_overflow(*millis, 1000, &micros.emplace())) {
    throw Invalid("{} does not end in a time in milliseconds", suffix);
  }
  return AtTime(table, *micros);
}

}  // namespace bergy
