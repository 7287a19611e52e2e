#pragma once

#include <string>
#include <string_view>

// Keeping stored text from commanding a terminal, or reordering the line that it is in.
namespace bergy {

// Spells out control characters, the marks that override the direction of text, and bytes that are
// not UTF-8, as in \n, \x1B and \u202E.
std::string EscapeControls(std::string_view text);

// `text` as a JSON string that has none of those. A byte that is not UTF-8 becomes U+FFFD.
std::string EscapedJsonString(std::string_view text);

}  // namespace bergy
