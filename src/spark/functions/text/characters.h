#pragma once

#include <string>
#include <string_view>
#include <vector>

// Valid UTF-8, by its code points.
namespace bergy::spark {

std::vector<std::string_view> Characters(std::string_view text);

// Of the first character, or 0 if there is none.
char32_t FirstCodePoint(std::string_view text);

bool IsAscii(std::string_view text);

// By Unicode's full rules, for no language in particular.
std::string ToUpper(std::string_view text);
std::string ToLower(std::string_view text);

}  // namespace bergy::spark
