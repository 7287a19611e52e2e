#pragma once

#include <memory>

#include "iceberg/write/encoders/group_encoder.h"

namespace bergy {

// See MakeEncoder.
std::unique_ptr<GroupEncoder> MakeAvroEncoder(const Schema& schema, const Properties& properties,
                                              MetricsModes modes);

}  // namespace bergy
