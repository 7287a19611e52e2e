#include "duck/write/patch_queue.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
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
  if (!empty()) throw std::logic_error("an update has no row");
  values_ = std::move(values);
  used_ = 0;
}

size_t PatchQueue::Reach(int64_t task, std::span<const int64_t> positions) const {
  if (empty()) return 0;
  const auto [last_task, last] = TargetAt(*values_, values_->num_rows() - 1);
  if (last_task != task) return last_task > task ? positions.size() : 0;
  return std::ranges::upper_bound(positions, last) - positions.begin();
}

void PatchQueue::Apply(int64_t task, std::span<const int64_t> positions,
                       arrow::ArrayDataVector& columns) {
  // The old rows are source 0, and the patches source 1.
  std::vector<RowSpan> spans;
  const auto add = [&spans](int32_t source, int32_t first, int32_t count) {
    if (count == 0) return;
    if (spans.empty() || spans.back().source != source)
      return spans.push_back({source, first, count});
    spans.back().count += count;
  };
  const auto count = static_cast<int32_t>(positions.size());
  int32_t done = 0;
  for (; !empty() && used_ < values_->num_rows(); ++used_) {
    const auto target = TargetAt(*values_, used_);
    if (target > std::pair(task, positions.back())) break;
    const auto row = static_cast<int32_t>(
        std::find(positions.begin() + done, positions.end(), target.second) - positions.begin());
    if (target.first != task || row == count) throw std::logic_error("an update is out of order");
    add(0, done, row - done);
    add(1, used_, 1);
    done = row + 1;
  }
  if (spans.empty()) return;
  add(0, done, count - done);
  for (size_t i = 0; i < places_.size(); ++i) {
    std::shared_ptr<arrow::ArrayData>& column = columns[places_[i]];
    const std::array<const arrow::ArrayData*, 2> sources = {
        column.get(), values_->column_data()[kFirstValue + i].get()};
    column = Splice(sources, spans);
  }
  if (used_ == values_->num_rows()) values_.reset();
}

}  // namespace bergy
