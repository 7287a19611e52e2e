#include "spark/functions/text/characters.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include "base/text.h"

namespace bergy::spark {
namespace {

// Flips the case of the 26 letters from `First`, in ASCII text.
template <char First>
std::string_view Flipped(std::string_view text, TextWriter& out) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto flip = [](uint64_t word) {
    const uint64_t is_letter =
        (word + kOnes * (128 - First)) & ~(word + kOnes * (128 - First - 26));
    return word ^ (is_letter & kOnes << 7) >> 2;
  };
  char* to = out.Extend(text.size());
  if (text.size() < 8) {
    for (const char c : text) *to++ = static_cast<char>(flip(c));
    return out;
  }
  const size_t last = text.size() - 8;
  for (size_t i = 0; i < last; i += 8) StoreAt(to + i, 0, flip(LoadAt<uint64_t>(&text[i], 0)));
  StoreAt(to + last, 0, flip(LoadAt<uint64_t>(&text[last], 0)));
  return out;
}

}  // namespace

std::vector<std::string_view> Characters(std::string_view text) {
  std::vector<std::string_view> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size()))
    characters.push_back(Utf8Prefix(text, 1));
  return characters;
}

char32_t FirstCodePoint(std::string_view text) {
  if (!text.empty() && (text[0] & 0x80) == 0) return text[0];
  std::string first(Utf8Prefix(text, 1));
  return first.empty() ? 0 : PopUtf8(first);
}

std::string_view ToUpper(std::string_view text, TextWriter& out) {
  if (IsAscii(text)) return Flipped<'a'>(text, out);
  std::string upper;
  return out +=
         icu::UnicodeString::fromUTF8(text).toUpper(icu::Locale::getRoot()).toUTF8String(upper);
}

std::string_view ToLower(std::string_view text, TextWriter& out) {
  return IsAscii(text) ? Flipped<'A'>(text, out) : out += LowerCased(text);
}

std::string LowerCased(std::string_view text) {
  if (IsAscii(text)) return Lower(text);
  std::string result;
  return icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()).toUTF8String(result);
}

}  // namespace bergy::spark
