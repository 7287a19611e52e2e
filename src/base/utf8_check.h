#pragma once

#include <string_view>

namespace bergy {

// Overlong forms, surrogates and values beyond Unicode are not. Arrow could say, but is slow to
// load.
bool IsUtf8(std::string_view bytes);

}  // namespace bergy
