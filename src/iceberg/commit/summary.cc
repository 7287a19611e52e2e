#include "iceberg/commit/summary.h"

#include <array>

namespace bergy {
namespace {

struct Metric {
  const char* added;
  const char* removed;
  const char* total;  // null if there is none
  int64_t (*measure)(const ContentFile&);
};

template <FileContent Content>
int64_t Files(const ContentFile& file) {
  return file.content == Content && !file.is_deletion_vector() ? 1 : 0;
}

template <FileContent Content>
int64_t Records(const ContentFile& file) {
  return file.content == Content ? file.record_count : 0;
}

using enum FileContent;

constexpr auto kMetrics = std::to_array<Metric>({
    {"added-data-files", "deleted-data-files", "total-data-files", Files<kData>},
    {"added-records", "deleted-records", "total-records", Records<kData>},
    {"added-files-size", "removed-files-size", "total-files-size",
     [](const ContentFile& file) { return file.content_size.value_or(file.size); }},
    {"added-delete-files", "removed-delete-files", "total-delete-files",
     [](const ContentFile& file) -> int64_t { return file.content == kData ? 0 : 1; }},
    {"added-position-delete-files", "removed-position-delete-files", nullptr,
     Files<kPositionDeletes>},
    {"added-equality-delete-files", "removed-equality-delete-files", nullptr,
     Files<kEqualityDeletes>},
    {"added-dvs", "removed-dvs", nullptr,
     [](const ContentFile& file) -> int64_t { return file.is_deletion_vector() ? 1 : 0; }},
    {"added-position-deletes", "removed-position-deletes", "total-position-deletes",
     Records<kPositionDeletes>},
    {"added-equality-deletes", "removed-equality-deletes", "total-equality-deletes",
     Records<kEqualityDeletes>},
});

}  // namespace

void SummaryBuilder::Count(const ContentFile& file, bool added) {
  for (const Metric& metric : kMetrics) {
    if (const int64_t amount = metric.measure(file); amount != 0) {
      counts_[added ? metric.added : metric.removed] += amount;
    }
  }
  partitions_.insert(file.partition);
}

Properties SummaryBuilder::Build(const Snapshot* parent) const {
  Properties summary = {{"changed-partition-count", std::to_string(partitions_.size())},
                        {"engine-name", "bergy"},
                        {"engine-version", BERGY_VERSION}};
  for (const auto& [name, count] : counts_) summary[name] = std::to_string(count);
  const auto count = [&](const char* name) {
    return counts_.contains(name) ? counts_.at(name) : 0;
  };
  for (const Metric& metric : kMetrics) {
    if (metric.total == nullptr) continue;
    const std::optional<int64_t> before = parent != nullptr ? parent->Metric(metric.total) : 0;
    const int64_t change = count(metric.added) - count(metric.removed);
    int64_t total = 0;
    if (before && !__builtin_add_overflow(*before, change, &total) && total >= 0) {
      summary[metric.total] = std::to_string(total);
    }
  }
  return summary;
}

}  // namespace bergy
