#pragma once

#include <cstdint>
#include <string>

namespace bergy {

// Such as "1.5 MB", in powers of 1024, as Iceberg's sizes are.
std::string Bytes(int64_t bytes);

}  // namespace bergy
