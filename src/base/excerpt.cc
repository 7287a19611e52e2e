#include "base/excerpt.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace bergy {

std::string Excerpt(std::string_view script, size_t offset) {
  // How many characters of a long line to show on each side of the place.
  constexpr size_t kContext = 70;
  const std::string_view head = script.substr(0, offset);
  const std::string_view tail = script.substr(head.size());
  std::string before(head.substr(head.rfind('\n') + 1));
  std::string after(tail.substr(0, tail.find_first_of("\r\n")));
  const std::string place =
      fmt::format("line {}, column {}", std::ranges::count(head, '\n') + 1, Utf8Length(before) + 1);
  if (Utf8Length(before) > kContext) {
    before.replace(0, Utf8Prefix(before, Utf8Length(before) - kContext).size(), "...");
  }
  if (Utf8Length(after) > kContext) after = std::string(Utf8Prefix(after, kContext)) + "...";
  std::string line = before + after;
  std::ranges::replace(line, '\t', ' ');
  return fmt::format("  at {}:\n  {}\n  {}^\n", place, line, std::string(Utf8Length(before), ' '));
}

}  // namespace bergy
