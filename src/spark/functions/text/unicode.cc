// A string is always valid UTF-8, so the checks of it matter for binary values.

#include <unicode/brkiter.h>
#include <unicode/uchar.h>

#include <array>
#include <memory>

#include "base/text.h"
#include "base/utf8_check.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

std::string_view Validated(std::string_view bytes) {
  if (IsUtf8(bytes)) return bytes;
  throw Invalid("X'{}' is not valid UTF-8", ToHex(bytes.substr(0, 40))).As("INVALID_UTF8_STRING");
}

std::optional<std::string_view> IfValid(std::string_view bytes) {
  return IsUtf8(bytes) ? std::optional(bytes) : std::nullopt;
}

std::string MadeValid(std::string_view bytes) {
  if (IsUtf8(bytes)) return std::string(bytes);
  std::string text;
  return icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
}

struct Breaks {
  explicit Breaks(std::string_view locale_name) {
    const icu::Locale locale(std::string(locale_name).c_str());
    UErrorCode status = U_ZERO_ERROR;
    sentences.reset(icu::BreakIterator::createSentenceInstance(locale, status));
    words.reset(icu::BreakIterator::createWordInstance(locale, status));
    if (U_FAILURE(status)) throw Invalid("'{}' is not a language and country", locale_name);
  }

  std::unique_ptr<icu::BreakIterator> sentences;
  std::unique_ptr<icu::BreakIterator> words;
};

// Unlike ICU, Java keeps a hyphen between letters within its word.
Literal Words(const icu::UnicodeString& sentence, icu::BreakIterator& breaks) {
  const auto is_joint = [&](int32_t at) {
    return sentence[at] == '-' && u_isalpha(sentence.char32At(at - 1)) != 0 &&
           u_isalpha(sentence.char32At(at + 1)) != 0;
  };
  Literal::List words;
  breaks.setText(sentence);
  for (int32_t start = 0, end = breaks.next(); end != icu::BreakIterator::DONE;
       end = breaks.next()) {
    if (is_joint(end) || is_joint(end - 1)) continue;
    std::string word;
    if (u_isalnum(sentence.char32At(start)) != 0)
      words.emplace_back(sentence.tempSubStringBetween(start, end).toUTF8String(word));
    start = end;
  }
  return Literal(std::move(words));
}

Literal Sentences(std::string_view utf8, std::optional<std::string_view> language,
                  std::optional<std::string_view> country, Call& call) {
  const Breaks& breaks =
      call.Prepared(fmt::format("{}_{}", language.value_or("en"), country.value_or("")),
                    [](std::string_view name) { return Breaks(name); });
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(utf8);
  Literal::List sentences;
  breaks.sentences->setText(text);
  for (int32_t start = 0, end = 0; (end = breaks.sentences->next()) != icu::BreakIterator::DONE;
       start = end) {
    sentences.push_back(Words(text.tempSubStringBetween(start, end), *breaks.words));
  }
  return Literal(std::move(sentences));
}

std::string_view Collation() { return "SYSTEM.BUILTIN.UTF8_BINARY"; }

// clang-format off
constexpr auto kUnicodeFunctions = std::to_array<Function>({
    Typed<IsUtf8>("is_valid_utf8", "S -> boolean"),
    Typed<MadeValid>("make_valid_utf8", "S -> string"),
    Typed<Validated>("validate_utf8", "S -> string"),
    Typed<IfValid>("try_validate_utf8", "S -> string"),
    Typed<Sentences>("sentences", "string, string?, string? -> array<array<string>>", {.nulls = Nulls::kSeen}),
    Typed<Collation>("collation", "string! -> string", {.nulls = Nulls::kSeen}),
});
// clang-format on

}  // namespace

std::span<const Function> UnicodeFunctions() { return kUnicodeFunctions; }

}  // namespace bergy::spark
