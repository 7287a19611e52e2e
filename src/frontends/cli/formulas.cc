#include "frontends/cli/formulas.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace bergy::cli {
namespace {

// The last four are the wide forms, which East Asian versions of Excel take for the others.
constexpr auto kSigns =
    std::to_array<std::string_view>({"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"});

bool IsNegativeNumber(std::string_view text) {
  double number = 0;
  return text.size() > 1 && text[0] == '-' &&
         std::isdigit(static_cast<unsigned char>(text[1])) != 0 &&
         std::from_chars(text.begin(), text.end(), number).ptr == text.end();
}

}  // namespace

bool HoldsFormula(std::string_view value) {
  value.remove_prefix(std::min(value.find_first_not_of(" \"\t\r\n"), value.size()));
  return std::ranges::any_of(kSigns,
                             [&](std::string_view sign) { return value.starts_with(sign); }) &&
         !IsNegativeNumber(value);
}

std::string WithoutFormulas(std::string_view value) {
  std::string guarded;
  while (!value.empty()) {
    const size_t end = std::min(value.find_first_of(";\t\r\n"), value.size());
    if (HoldsFormula(value.substr(0, end))) guarded += '\'';
    guarded += value.substr(0, end + 1);
    value.remove_prefix(std::min(end + 1, value.size()));
  }
  return guarded;
}

}  // namespace bergy::cli
