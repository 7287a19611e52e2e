#pragma once

#include <string>
#include <string_view>

namespace bergy {

// The line of `script` that has this offset, under its number and over a mark at the place.
std::string Excerpt(std::string_view script, size_t offset);

}  // namespace bergy
