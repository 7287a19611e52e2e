#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "duck/duck.h"

namespace bergy {

// Copies rows of the types of `fields` into a batch of `schema`, which is ToArrowSchema(fields).
// Throws kInvalid, naming the column, for a value that it cannot hold, such as a NULL.
std::shared_ptr<arrow::RecordBatch> ToArrow(duckdb::DataChunk& rows,
                                            const std::vector<Field>& fields,
                                            const std::shared_ptr<arrow::Schema>& schema);

}  // namespace bergy
