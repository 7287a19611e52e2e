#pragma once

#include <parquet/schema.h>

#include <vector>

#include "iceberg/spec/type.h"

namespace bergy {

// `root`, with Parquet's logical types on those of `fields` that are variants, geometries or
// geographies. They are encoded as plain groups and bytes, and differ only in the footer.
parquet::schema::NodePtr Annotated(const parquet::schema::NodePtr& root,
                                   const std::vector<Field>& fields);

}  // namespace bergy
