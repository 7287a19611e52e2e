#pragma once

#include <memory>

#include "write/group_encoder.h"

namespace bergy {

// See MakeEncoder.
std::unique_ptr<GroupEncoder> MakeAvroEncoder(const Schema& schema, const Properties& properties,
                                              MetricsModes modes);

}  // namespace bergy
