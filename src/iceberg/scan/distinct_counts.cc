#include "iceberg/scan/distinct_counts.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/codec/json.h"

namespace bergy {
namespace {

// Each takes time to parse, and older ones say little.
constexpr int kMostFiles = 4;

// A column with a new value in more than one of this many rows is taken to grow with its table, as
// a key does. Any other has met all of its values already.
constexpr int64_t kRowsForEachValue = 10;

int64_t Adjusted(int64_t count, const Snapshot& then, const Snapshot& now) {
  const int64_t old_rows = then.Metric("total-records").value_or(0);
  const int64_t rows = now.Metric("total-records").value_or(0);
  if (old_rows <= 0 || rows <= 0) return std::max<int64_t>(count, 1);
  const bool grows = count > old_rows / kRowsForEachValue;
  return static_cast<int64_t>(
      std::clamp<Int128>(grows ? Int128{count} * rows / old_rows : count, 1, rows));
}

}  // namespace

DistinctCounts RecordedCounts(const StatisticsFile& file) {
  DistinctCounts counts;
  for (const auto& [key, text] : file.extras.members) {
    if (key != "blob-metadata") continue;
    for (const Json& blob : ParseJson(text)) {
      try {
        JsonObject members(blob, "a blob");
        const Json& fields = AsArray(members.Member("fields"), "fields");
        const std::optional<int64_t> count = ParseInteger(members.StringMap("properties")["ndv"]);
        if (members.Get<std::string>("type") == kThetaSketch && fields.size() == 1 && count >= 0)
          counts.emplace(As<FieldId>(fields[0], "a field"), *count);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a query can do without it
      }
    }
  }
  return counts;
}

DistinctCounts EstimateDistinct(const TableMetadata& table, const Snapshot& snapshot) {
  DistinctCounts counts;
  if (table.statistics.empty()) return counts;
  int files = 0;
  for (const Snapshot* ancestor : Ancestry(table, &snapshot)) {
    const auto file =
        std::ranges::find(table.statistics, ancestor->id, &StatisticsFile::snapshot_id);
    if (file == table.statistics.end()) continue;
    for (const auto& [column, count] : RecordedCounts(*file))
      counts.emplace(column, Adjusted(count, *ancestor, snapshot));
    if (++files == kMostFiles) break;
  }
  return counts;
}

}  // namespace bergy
