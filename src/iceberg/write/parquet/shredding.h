#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "iceberg/spec/type.h"

// Parquet's shredding of variants: the parts that most values have get typed columns of their own,
// and the rest stays in the binary encoding. The layout is given as a struct type, with no ids.
namespace bergy {

// The layout that suits the first `count` of these variants. Nothing if they have too little in
// common.
std::optional<Type> ChooseShredding(const arrow::ArrayDataVector& variants, int64_t count);

// `form` is the Arrow type of `layout`.
std::shared_ptr<arrow::ArrayData> Shred(const arrow::ArrayData& variants, const Type& layout,
                                        const std::shared_ptr<arrow::DataType>& form);

}  // namespace bergy
