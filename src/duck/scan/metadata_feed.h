#pragma once

#include "iceberg/scan/file_tables.h"
#include "spark/plan/bound_relation.h"

namespace bergy {

// A query that makes only the columns that are used, on several threads.
bound::Query Feed(MetadataRows rows);

}  // namespace bergy
