#pragma once

#include <string>

#include "iceberg/codec/json.h"

namespace bergy {

// What follows the last blob of a Puffin file. `blobs` has the spec's metadata for each.
std::string PuffinFooter(const Json& blobs);

}  // namespace bergy
