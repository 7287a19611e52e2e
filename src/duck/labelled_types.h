#pragma once

#include <string>

#include "duck/duck.h"

// The types that DuckDB lacks are types that it has, under a label: Iceberg's or Spark's name for
// them. It casts none of them to another by itself.
namespace bergy {

// An "interval ..." is an INTERVAL, "timestamptz_ns" is a TIMESTAMP_NS, and the others are BLOBs.
LogicalType Labelled(const std::string& label);

// Empty for any other type.
std::string LabelOf(const LogicalType& type);

}  // namespace bergy
