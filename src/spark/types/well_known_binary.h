#pragma once

#include <string_view>

namespace bergy::spark {

// Whether the bytes are exactly one geometry in ISO's well-known binary form.
bool IsWellKnownBinary(std::string_view bytes);

}  // namespace bergy::spark
