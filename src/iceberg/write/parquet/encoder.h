#pragma once

#include <memory>

#include "iceberg/write/encoders/group_encoder.h"

namespace bergy {

// See MakeEncoder. A group is a row group, and a piece is one of the table's columns.
std::unique_ptr<GroupEncoder> MakeParquetEncoder(const Schema& schema, const Properties& properties,
                                                 const MetricsModes& modes);

}  // namespace bergy
