#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "iceberg/spec/type.h"

namespace bergy {

// Those of `fields` that files hold: all but those of type unknown, at any depth. Throws
// kUnsupported if that leaves a struct, a list or a map with nothing in it.
std::vector<Field> StoredFields(std::vector<Field> fields);

// The Arrow form in which the StoredFields are written. Every field carries its id as
// "PARQUET:field_id". Strings, binaries, lists and maps have 32-bit offsets, every decimal is a
// decimal128, a uuid is the `arrow.uuid` extension over 16 big-endian bytes, times are in their
// type's unit, a variant is a struct of the binaries `metadata` and `value`, and a geometry or
// geography is a binary.
//
// The array of a required field has no nulls, even in the rows where a struct around it is null.
// What any field holds in such rows is ignored.
std::shared_ptr<arrow::Schema> ToArrowSchema(const std::vector<Field>& fields);

// For rows and their encodings. Arrow's own pool keeps what is freed, which takes the process well
// past a memory limit.
arrow::MemoryPool* WriterPool();

// Throws Arrow's failures as Errors.
void CheckArrow(const arrow::Status& status);

template <typename T>
T CheckArrow(arrow::Result<T> result) {
  CheckArrow(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace bergy
