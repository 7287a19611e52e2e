#include "duck/write/patch_queue.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "iceberg/write/splice.h"

namespace bergy {
namespace {

constexpr size_t kFirstValue = 2;

std::pair<int64_t, int64_t> TargetAt(const arrow::RecordBatch& values, int64_t row) {
  const arrow::ArrayDataVector& columns = values.column_data();
  return {columns[0]->GetValues<int64_t>(1)[row], columns[1]->GetValues<int64_t>(1)[row]};
}

}  // namespace

void PatchQueue::Add(std::shared_ptr<arrow::RecordBatch> values) {
  batches_.push_back(std::move(values));
}

bool PatchQueue::Reaches(int64_t task, int64_t position) const {
  return !empty() &&
         TargetAt(*batches_.back(), batches_.back()->num_rows() - 1) >= std::pair(task, position);
}

void PatchQueue::Apply(int64_t task, std::span<const int64_t> positions,
                       arrow::ArrayDataVector& columns) {
  // The old rows are source 0.
  std::vector<RowSpan> spans;
  const auto add = [&spans](int32_t source, int32_t first, int32_t count) {
    if (count == 0) return;
    if (spans.empty() || spans.back().source != source)
      return spans.push_back({source, first, count});
    spans.back().count += count;
  };
  const auto count = static_cast<int32_t>(positions.size());
  int32_t done = 0;
  size_t finished = 0;
  while (finished < batches_.size()) {
    const auto target = TargetAt(*batches_[finished], used_);
    if (target > std::pair(task, positions.back())) break;
    const auto row = static_cast<int32_t>(
        std::find(positions.begin() + done, positions.end(), target.second) - positions.begin());
    if (target.first != task || row == count) throw std::logic_error("an update is out of order");
    add(0, done, row - done);
    add(static_cast<int32_t>(finished) + 1, used_, 1);
    done = row + 1;
    if (++used_ < batches_[finished]->num_rows()) continue;
    used_ = 0;
    ++finished;
  }
  if (spans.empty()) return;
  add(0, done, count - done);
  for (size_t i = 0; i < places_.size(); ++i) {
    std::shared_ptr<arrow::ArrayData>& column = columns[places_[i]];
    std::vector<const arrow::ArrayData*> sources = {column.get()};
    for (size_t batch = 0; batch < std::min(finished + 1, batches_.size()); ++batch)
      sources.push_back(batches_[batch]->column_data()[kFirstValue + i].get());
    column = Splice(sources, spans);
  }
  batches_.erase(batches_.begin(), batches_.begin() + static_cast<ptrdiff_t>(finished));
}

}  // namespace bergy
