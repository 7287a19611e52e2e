#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>

// Copies chosen rows of several arrays, in the form that ToArrowSchema gives, into a new one. It
// does in one pass what Arrow's Concatenate and Take do in two, and with no object for each span.
namespace bergy {

// Consecutive rows of one of the sources.
struct RowSpan {
  int32_t source = 0;
  int32_t first = 0;
  int32_t count = 0;
};

// There is at least one source. Throws kInvalid if the result's offsets would not fit in 32 bits.
std::shared_ptr<arrow::ArrayData> Splice(std::span<const arrow::ArrayData* const> sources,
                                         std::span<const RowSpan> spans);

std::shared_ptr<arrow::RecordBatch> Splice(std::span<const arrow::RecordBatch* const> sources,
                                           std::span<const RowSpan> spans);

}  // namespace bergy
