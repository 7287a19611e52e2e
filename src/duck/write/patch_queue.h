#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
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

  // It must be empty.
  void Add(std::shared_ptr<arrow::RecordBatch> values);
  bool empty() const { return values_ == nullptr; }

  // How many of the next rows, which have these positions, can get no more patches.
  size_t Reach(int64_t task, std::span<const int64_t> positions) const;

  // Puts their values in such rows. `columns` has a place for each
  // of the table's StoredFields.
  void Apply(int64_t task, std::span<const int64_t> positions, arrow::ArrayDataVector& columns);

 private:
  std::vector<size_t> places_;
  std::shared_ptr<arrow::RecordBatch> values_;
  int32_t used_ = 0;  // of its rows
};

}  // namespace bergy
