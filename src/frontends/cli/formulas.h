#pragma once

#include <string>
#include <string_view>

// Text that a spreadsheet would run, such as =HYPERLINK(...). A number with a minus sign is none.
namespace bergy::cli {

// Whether the value starts as a formula does.
bool HoldsFormula(std::string_view value);

// With an apostrophe wherever a formula could start: also after a semicolon, a tab or a line's end,
// where a spreadsheet that does not split at commas starts a cell.
std::string WithoutFormulas(std::string_view value);

}  // namespace bergy::cli
