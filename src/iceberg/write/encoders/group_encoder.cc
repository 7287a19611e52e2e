#include "iceberg/write/encoders/group_encoder.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {

int64_t EncodedGroup::size() const {
  int64_t total = 0;
  for (const EncodedPiece& piece : pieces) total += piece.size;
  return total;
}

GroupEncoder::GroupEncoder(const char* format, const Schema& schema, MetricsModes modes)
    : format_(format),
      fields_(StoredFields(schema.fields)),
      leaves_(Leaves(fields_)),
      modes_(std::move(modes)),
      arrow_schema_(ToArrowSchema(fields_)) {
  if (leaves_.empty()) throw Invalid("cannot write rows that have no columns of a known type");
}

void GroupEncoder::CheckSchema(const arrow::Schema& schema) const {
  if (schema.Equals(*arrow_schema_)) return;
  throw Invalid("cannot write rows with columns\n{}\nwhere these are expected:\n{}",
                schema.ToString(), arrow_schema_->ToString());
}

std::string GroupEncoder::extension() const { return '.' + Lower(format_); }

EncodedGroup GroupEncoder::Encode(const Rows& rows) const {
  EncodedGroup group{rows.count()};
  for (size_t i = 0; i < pieces(); ++i) group.pieces.push_back(EncodePiece(rows, i));
  return group;
}

std::vector<LeafSummary> GroupEncoder::Summaries(const Rows& rows) const {
  const arrow::RecordBatchVector batches = rows.batches();
  std::vector<LeafSummary> summaries;
  for (const Leaf& leaf : leaves_) {
    LeafSummary& summary = summaries.emplace_back();
    if (leaf.repeated || mode(leaf).kind == MetricsMode::Kind::kNone) continue;
    for (const auto& batch : batches)
      Merge(summary, Summarize(*LeafArray(*batch, leaf), 0, batch->num_rows()));
  }
  return summaries;
}

GroupFile::GroupFile(const GroupEncoder& encoder, PendingFiles& files, const std::string& location,
                     Partition partition)
    : encoder_(encoder),
      output_(files.Create(location)),
      summaries_(encoder.leaves().size()),
      entry_{.path = location, .format = encoder.format(), .partition = std::move(partition)},
      expected_size_(encoder.empty_file_size()) {}

void GroupFile::Put(std::string_view bytes) {
  // The system takes a few large writes much faster than a page at a time.
  constexpr size_t kLeastWrite = 512 << 10;
  entry_.size += std::ssize(bytes);
  if (bytes.size() < kLeastWrite) unwritten_ += bytes;
  if (std::max(bytes.size(), unwritten_.size()) < kLeastWrite) return;
  if (!unwritten_.empty()) output_->Append(unwritten_);
  unwritten_.clear();
  if (bytes.size() >= kLeastWrite) output_->Append(bytes);
}

void GroupFile::Append(const Rows& rows, EncodedGroup group) {
  PutGroup(rows, group);
  entry_.record_count += group.rows;
  expected_size_ += group.size();
  auto leaf = summaries_.begin();
  for (EncodedPiece& piece : group.pieces) {
    for (LeafSummary& summary : piece.summaries) Merge(*leaf++, std::move(summary));
  }
}

ContentFile GroupFile::Close() {
  PutEnd();
  output_->Append(unwritten_);
  output_->Close();
  const std::vector<Leaf>& leaves = encoder_.leaves();
  for (size_t i = 0; i < leaves.size(); ++i) {
    // A variant's two leaves are one column, with the counts of the first.
    LeafSummary& summary = summaries_[i];
    if (leaves[i].type.kind == Type::Kind::kVariant) summary.size += summaries_[++i].size;
    const MetricsMode mode = encoder_.mode(leaves[i]);
    if (mode.kind == MetricsMode::Kind::kNone) continue;
    entry_.metrics.push_back(ToMetrics(leaves[i], summary, mode));
  }
  std::erase_if(entry_.metrics, [](const ColumnMetrics& it) { return !it.size && !it.values; });
  std::ranges::sort(entry_.metrics, {}, &ColumnMetrics::id);
  return std::move(entry_);
}

}  // namespace bergy
