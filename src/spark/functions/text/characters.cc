#include "spark/functions/text/characters.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "base/text.h"

namespace bergy::spark {

std::vector<std::string_view> Characters(std::string_view text) {
  std::vector<std::string_view> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size()))
    characters.push_back(Utf8Prefix(text, 1));
  return characters;
}

char32_t FirstCodePoint(std::string_view text) {
  std::string first(Utf8Prefix(text, 1));
  return first.empty() ? 0 : PopUtf8(first);
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; });
}

std::string ToUpper(std::string_view text) {
  if (IsAscii(text)) return Upper(text);
  std::string result;
  return icu::UnicodeString::fromUTF8(text).toUpper(icu::Locale::getRoot()).toUTF8String(result);
}

std::string ToLower(std::string_view text) {
  if (IsAscii(text)) return Lower(text);
  std::string result;
  return icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()).toUTF8String(result);
}

}  // namespace bergy::spark
