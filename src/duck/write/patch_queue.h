#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

namespace bergy {

// The values of Patches, from when their query gives them until the rows that they are for are
// read.
class PatchQueue {
 public:
  // `places` are those of the patched columns among the table's StoredFields.
  explicit PatchQueue(std::vector<size_t> places) : places_(std::move(places)) {}

  void Add(std::shared_ptr<arrow::RecordBatch> values);
  bool empty() const { return batches_.empty(); }

  // Whether no more can come for the rows up to this one.
  bool Reaches(int64_t task, int64_t position) const;

  // Puts their values in the next rows, which have these positions. `columns` has a place for each
  // of the table's StoredFields.
  void Apply(int64_t task, std::span<const int64_t> positions, arrow::ArrayDataVector& columns);

 private:
  std::vector<size_t> places_;
  std::deque<std::shared_ptr<arrow::RecordBatch>> batches_;
  int32_t used_ = 0;  // rows of the first
};

}  // namespace bergy
