// Findings about how well files can be skipped: their order, and their metrics.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "iceberg/scan/column_range.h"
#include "iceberg/write/encoders/metrics.h"
#include "upkeep/advise/advice.h"
#include "upkeep/compact/overlaps.h"
#include "upkeep/file_ranges.h"

namespace bergy {
namespace {

// A lookup of one value within one partition, on average.
struct Lookup {
  double reads = 0;
  double files = 0;

  std::string Describe(const std::string& column, bool is_partitioned) const {
    return fmt::format("A lookup of one {} reads {:.0f}% of {} files ({:.0f} of {:.0f}).", column,
                       100 * reads / files, is_partitioned ? "its partition's" : "the", reads,
                       files);
  }
};

Lookup LookupOf(const Advice& advice, FieldId id) {
  const Field& column = *FindField(advice.metadata.schema().fields, id);
  const auto total = static_cast<double>(advice.survey.tasks.size());
  Lookup lookup;
  for (const auto& [partition, files] : advice.survey.partitions) {
    std::vector<FileRange> ranges;
    for (const ContentFile* file : files) ranges.push_back({RangeInFile(*file, id, column.type)});
    lookup.reads +=
        PlaceRanges(std::move(ranges)).lookup_files * static_cast<double>(files.size()) / total;
    lookup.files += static_cast<double>(files.size() * files.size()) / total;
  }
  return lookup;
}

bool HasBounds(const MetricsModes& modes, FieldId id) {
  return modes.contains(id) && modes.at(id).kind >= MetricsMode::Kind::kTruncate;
}

bool IsPartitionSource(const TableMetadata& table, FieldId id) {
  return std::ranges::any_of(table.spec().fields, [&](const PartitionField& field) {
    return field.source_id == id && field.transform.kind != Transform::Kind::kVoid;
  });
}

// Whether all the rows of a file have one value of it.
bool IsConstantInFile(const TableMetadata& table, FieldId id) {
  return std::ranges::any_of(table.spec().fields, [&](const PartitionField& field) {
    return field.source_id == id && field.transform.kind == Transform::Kind::kIdentity;
  });
}

// What orders the rows of one partition.
std::vector<SortField> OrderInPartition(const TableMetadata& table) {
  std::vector<SortField> order = table.sort_order().fields;
  std::erase_if(order,
                [&](const SortField& key) { return IsConstantInFile(table, key.source_id); });
  return order;
}

// The table's own order, which its files have drifted from.
void Overlaps(Advice& advice) {
  constexpr double kManyReads = 3.5;
  const TableMetadata& table = advice.metadata;
  const std::vector<SortField> order = OrderInPartition(table);
  const MetricsModes modes = MetricsModesOf(table);
  if (order.empty() || order[0].transform.kind == Transform::Kind::kBucket ||
      !HasBounds(modes, order[0].source_id) ||
      std::ranges::any_of(table.sort_order().fields, [&](const SortField& key) {
        return !modes.contains(key.source_id) || key.transform.kind == Transform::Kind::kUnknown;
      })) {
    return;
  }
  const Lookup lookup = LookupOf(advice, order[0].source_id);
  const auto can_improve = [&](const auto& partition) {
    return !FindOverlaps(table, table.sort_order().fields, partition.second).empty();
  };
  if (lookup.reads < kManyReads || std::ranges::none_of(advice.survey.partitions, can_improve))
    return;
  advice.findings.push_back(
      {"overlapping-ranges",
       "Each write is sorted by itself, so the ranges of files overlap. " +
           lookup.Describe(advice.ColumnName(order[0].source_id), !table.spec().is_unpartitioned()),
       {advice.Call("rewrite_data_files",
                    "strategy => 'sort', options => map('incremental', 'true')")}});
}

// Says whether it found a better order.
bool BetterOrder(Advice& advice) {
  constexpr size_t kMostKeys = 3;
  constexpr double kSeveralReads = 1.5;
  const TableMetadata& table = advice.metadata;
  const ColumnUses& uses = *advice.uses;
  std::vector<FieldId> keys = uses.ByFilters();
  std::erase_if(keys, [&](FieldId id) { return IsConstantInFile(table, id); });
  keys.resize(std::min(keys.size(), kMostKeys));
  const std::vector<SortField> order = OrderInPartition(table);
  const auto present = order.empty() ? uses.filters.end() : uses.filters.find(order[0].source_id);
  if (keys.empty() ||
      (present != uses.filters.end() && present->second >= uses.filters.at(keys[0])))
    return false;
  const Lookup lookup = LookupOf(advice, keys[0]);
  if (lookup.reads < kSeveralReads) return false;
  std::vector<std::string> names;
  for (const FieldId key : keys) names.push_back(advice.ColumnName(key));
  advice.findings.push_back(
      {"sort-order",
       fmt::format("{} of {} queries filter on {}, and files are not sorted by it. {}",
                   uses.filters.at(keys[0]), uses.statements, names[0],
                   lookup.Describe(names[0], !table.spec().is_unpartitioned())),
       {advice.Alter("WRITE ORDERED BY " + Join(names, ", ")), advice.RewriteAll()}});
  return true;
}

void Metrics(Advice& advice) {
  const TableMetadata& table = advice.metadata;
  const MetricsModes modes = MetricsModesOf(table);
  const std::string bounded(property::kDefaultMetrics.fallback);
  std::vector<std::string> unused;
  std::vector<std::string> missing;
  Properties settings;
  ForEachField(table.schema().fields, [&](const FieldPath& path) {
    if (!CanHaveBounds(path)) return;
    const FieldId id = path.back()->id;
    const std::string key = std::string(property::kColumnMetrics.name) + DottedName(path);
    const bool is_filtered = advice.uses->filters.contains(id);
    const bool is_needed =
        is_filtered || advice.uses->others.contains(id) || IsPartitionSource(table, id) ||
        std::ranges::count(table.sort_order().fields, id, &SortField::source_id) > 0 ||
        std::ranges::count(table.schema().identifier_ids, id) > 0;
    if (is_filtered && !HasBounds(modes, id)) {
      missing.push_back(advice.ColumnName(id));
      settings[key] = bounded;
    } else if (!is_needed && HasBounds(modes, id) && !table.properties.contains(key)) {
      unused.push_back(advice.ColumnName(id));
      settings[key] = "counts";
    }
  });
  if (missing.empty() && unused.size() < 2) return;
  std::string evidence;
  if (!missing.empty())
    evidence = "Queries filter on " + Join(missing, ", ") + ", of which files record no range. ";
  if (!unused.empty()) {
    evidence += "No query compares " + Join(unused, ", ") +
                ", yet manifests hold every file's bounds of them. ";
  }
  advice.findings.push_back({"metrics",
                             evidence + "The change applies to files as they are written.",
                             {advice.SetProperties(settings)}});
}

}  // namespace

void AdviseOnOrder(Advice& advice) {
  // Metrics come first, so that the files that a sort writes have the new ones.
  if (advice.uses) Metrics(advice);
  if (!advice.uses || !BetterOrder(advice)) Overlaps(advice);
}

}  // namespace bergy
