#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "duck/arrow/batch_builder.h"
#include "spark/plan/bound_expression.h"

// Arrow's types as Spark has them, which keep more of a type than a table's do.
namespace bergy {

// A UUID is its 16 bytes, and a shape its WKB.
std::shared_ptr<arrow::Schema> SparkSchemaOf(const std::vector<bound::Column>& columns);

// A batch ends once it has `most_bytes`.
BatchForm SparkFormFor(const std::vector<bound::Column>& columns, size_t most_bytes);

// Whether it is the struct in which Spark keeps a variant's value, and then its metadata.
bool IsSparkVariant(const arrow::DataType& type);

}  // namespace bergy
