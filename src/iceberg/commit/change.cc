#include "iceberg/commit/change.h"

#include <algorithm>

#include "base/error.h"

namespace bergy {

bool OnlyRewrites(const Snapshot& snapshot) {
  return snapshot.operation == "replace" || snapshot.summary.contains(kKeepsRows);
}

const Snapshot* Change::Parent(const TableMetadata& metadata) const {
  if (const Snapshot* head = metadata.Head(branch)) return head;
  if (branch != kMainBranch && !may_create_branch) {
    throw Error(ErrorCode::kConflict, "another commit has dropped branch {}", branch);
  }
  return metadata.Head();
}

ScopeFilter::ScopeFilter(const Scope& scope, const TableMetadata& metadata)
    : metadata_(metadata),
      partitions_(std::get_if<std::set<Partition>>(&scope)),
      filter_(partitions_ != nullptr ? Predicate() : std::get<Predicate>(scope), metadata) {}

bool ScopeFilter::MayMatch(const ManifestFile& manifest) const {
  if (partitions_ == nullptr) return filter_.Test(manifest) != Match::kNone;
  const std::vector<Field> fields = PartitionFields(metadata_, metadata_.spec(manifest.spec_id));
  const bool has_summaries = manifest.partitions && manifest.partitions->size() == fields.size();
  std::vector<ColumnRange> ranges;
  for (size_t i = 0; has_summaries && i < fields.size(); ++i) {
    ranges.push_back(RangeOfSummary((*manifest.partitions)[i], fields[i].type));
  }
  return std::ranges::any_of(*partitions_, [&](const Partition& partition) {
    if (partition.spec_id != manifest.spec_id) return false;
    for (size_t i = 0; i < ranges.size(); ++i) {
      const Literal& value = partition.values[i];
      const Predicate same = value.is_null() ? bergy::Test({}, Predicate::Op::kIsNull)
                                             : bergy::Test({}, Predicate::Op::kIn, {value});
      if (Evaluate(same, ranges[i]) == Match::kNone) return false;
    }
    return true;
  });
}

Match ScopeFilter::Test(const ContentFile& file) const {
  if (partitions_ == nullptr) {
    return file.content == FileContent::kData ? filter_.Test(file) : filter_.Test(file.partition);
  }
  if (IsGlobalDelete(metadata_, file)) return Match::kSome;
  return partitions_->contains(file.partition) ? Match::kAll : Match::kNone;
}

}  // namespace bergy
