#pragma once

#include <memory>

#include "iceberg/write/encoders/group_encoder.h"

namespace bergy {

// For the format that `properties` names. `modes` has every leaf. Throws kUnsupported for a table
// whose files Bergy cannot write, and kInvalid for a bad property.
std::unique_ptr<GroupEncoder> MakeEncoder(const Schema& schema, const Properties& properties,
                                          MetricsModes modes);

}  // namespace bergy
