#pragma once

#include <string>

#include "iceberg/spec/type.h"

namespace bergy {

// Throws kInvalid unless the field's type may have a default other than null.
void RequireDefaultable(const Field& field);

// The spec's JSON for a value that is not null, as the default of `field`. Throws kInvalid for one
// that other engines could not read.
std::string DefaultToJson(const Literal& value, const Field& field);

}  // namespace bergy
