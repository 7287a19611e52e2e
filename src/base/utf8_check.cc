#include "base/utf8_check.h"

#include <simdutf.h>

namespace bergy {

bool IsUtf8(std::string_view bytes) { return simdutf::validate_utf8(bytes.data(), bytes.size()); }

}  // namespace bergy
