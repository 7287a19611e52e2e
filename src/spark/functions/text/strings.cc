// Positions count from 1, in code points for strings and in bytes for binary values.

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/text/characters.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

constexpr size_t kNowhere = std::string_view::npos;

// The first argument, in its own units.
struct Subject {
  explicit Subject(const Call& call) : is_text(call.types[0].kind == kString) {}

  int64_t Length(std::string_view text) const {
    return static_cast<int64_t>(is_text ? Utf8Length(text) : text.size());
  }

  std::string_view Prefix(std::string_view text, int64_t count) const {
    count = std::max<int64_t>(count, 0);
    return is_text ? Utf8Prefix(text, count) : text.substr(0, count);
  }

  // A negative position counts from the end, and 0 is the same as 1.
  std::string_view Part(std::string_view text, int64_t position, int64_t count) const {
    const int64_t start = position > 0 ? position - 1 : position < 0 ? Length(text) + position : 0;
    text = Prefix(text, start + count);
    return text.substr(Prefix(text, start).size());
  }

  bool is_text;
};

Literal Substring(Call& call) {
  return Subject(call).Part(call.text(0), call.integer(1), call.integer(2, INT32_MAX));
}

void PlainSubstring(Binding& call) {
  for (size_t i = 1; i < call.types.size(); ++i) {
    if (call.Constant(i).value_or(0) <= Literal(0)) return;
  }
  if (call.result.kind == kString) call.shortcut = "substring";
}

Literal Right(Call& call) {
  return call.integer(1) <= 0 ? "" : Subject(call).Part(call.text(0), -call.integer(1), INT32_MAX);
}

Literal Overlay(Call& call) {
  const Subject subject(call);
  const int64_t given = call.integer(3, -1);
  const int64_t rest = call.integer(2) + (given >= 0 ? given : subject.Length(call.text(1)));
  return std::string(subject.Part(call.text(0), 1, call.integer(2) - 1)) + call.text(1) +
         std::string(subject.Part(call.text(0), static_cast<int32_t>(rest), INT32_MAX));
}

template <bool AtStart>
Literal Pad(Call& call) {
  const Subject subject(call);
  const std::string_view filler = call.text(2, subject.is_text ? " " : std::string_view("\0", 1));
  const int64_t missing = call.integer(1) - subject.Length(call.text(0));
  if (missing <= 0 || filler.empty()) return subject.Prefix(call.text(0), call.integer(1));
  RequireBuildable(missing);
  std::string padding;
  for (int64_t i = missing / subject.Length(filler); i > 0; --i) padding += filler;
  padding += subject.Prefix(filler, missing % subject.Length(filler));
  return AtStart ? padding + call.text(0) : call.text(0) + padding;
}

std::string_view Trimmed(std::string_view text, std::string_view among, bool start, bool end) {
  while (start && !text.empty() && among.find(Utf8Prefix(text, 1)) != kNowhere)
    text.remove_prefix(Utf8Prefix(text, 1).size());
  while (end && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xC0) == 0x80) --last;
    if (among.find(text.substr(last)) == kNowhere) break;
    text = text.substr(0, last);
  }
  return text;
}

// With two arguments, the characters to remove come first.
template <bool Start, bool End>
Literal TrimFrom(Call& call) {
  return Trimmed(call.values.back().bytes(), call.size() > 1 ? call.text(0) : " ", Start, End);
}

Literal Repeated(std::string_view text, int64_t times) {
  RequireBuildable(Int128{times} * text.size());
  std::string result;
  for (int64_t i = 0; i < times && !text.empty(); ++i) result += text;
  return result;
}

Literal Reverse(Call& call) {
  const std::vector<std::string_view> characters = Characters(call.text(0));
  std::string result;
  for (size_t i = characters.size(); i-- > 0;) result += characters[i];
  return result;
}

Literal Capitalize(Call& call) {
  std::string result;
  for (const std::string& word : Split(ToLower(call.text(0)), ' ')) {
    const std::string_view first = Utf8Prefix(word, 1);
    icu::UnicodeString::fromUTF8(first)
        .toTitle(nullptr, icu::Locale::getRoot())
        .toUTF8String(result);
    result += word.substr(first.size()) + ' ';
  }
  result.pop_back();
  return result;
}

int64_t Position(std::string_view text, std::string_view part, int64_t start) {
  if (start < 1) return 0;
  if (part.empty()) return 1;
  const size_t found = text.find(part, Utf8Prefix(text, start - 1).size());
  return found == kNowhere ? 0 : static_cast<int64_t>(Utf8Length(text.substr(0, found))) + 1;
}

Literal Locate(Call& call) {
  if (call.size() > 2 && call.values[2].is_null()) return 0;
  if (call.values[0].is_null() || call.values[1].is_null()) return {};
  return Position(call.text(1), call.text(0), call.integer(2, 1));
}

Literal FindInSet(Call& call) {
  const std::vector<std::string> items = Split(call.text(1), ',');
  const auto found = std::ranges::find(items, call.text(0));
  return found == items.end() ? 0 : found - items.begin() + 1;
}

Literal Replace(Call& call) {
  const std::string& old = call.text(1);
  std::string_view rest = call.text(0);
  std::string result;
  for (size_t at = 0; !old.empty() && (at = rest.find(old)) != kNowhere;) {
    result.append(rest.substr(0, at)).append(call.text(2, ""));
    rest.remove_prefix(at + old.size());
  }
  return result.append(rest);
}

Literal Translate(Call& call) {
  const std::vector<std::string_view> from = Characters(call.text(1));
  const std::vector<std::string_view> to = Characters(call.text(2));
  std::string result;
  for (const std::string_view character : Characters(call.text(0))) {
    const auto place = static_cast<size_t>(std::ranges::find(from, character) - from.begin());
    result += place == from.size() ? character : place < to.size() ? to[place] : "";
  }
  return result;
}

Literal SplitPart(Call& call) {
  int64_t wanted = call.integer(2);
  if (wanted == 0)
    throw Invalid("split_part counts from 1, or back from -1").As("INVALID_INDEX_OF_ZERO");
  const std::string& separator = call.text(1);
  std::vector<std::string_view> parts = {call.text(0)};
  for (size_t at = 0; !separator.empty() && (at = parts.back().find(separator)) != kNowhere;) {
    const std::string_view rest = parts.back().substr(at + separator.size());
    parts.back() = parts.back().substr(0, at);
    parts.push_back(rest);
  }
  wanted += wanted > 0 ? -1 : std::ssize(parts);
  return wanted >= 0 && wanted < std::ssize(parts) ? parts[wanted] : "";
}

// Occurrences of the separator may overlap.
Literal SubstringIndex(Call& call) {
  const std::string& text = call.text(0);
  const std::string& separator = call.text(1);
  const int64_t count = call.integer(2);
  if (count == 0 || separator.empty()) return "";
  size_t at = count > 0 ? text.find(separator) : text.rfind(separator);
  for (int64_t i = std::abs(count); i > 1 && at != kNowhere; --i)
    at = count > 0 ? text.find(separator, at + 1)
         : at == 0 ? kNowhere
                   : text.rfind(separator, at - 1);
  if (at == kNowhere) return text;
  return count > 0 ? text.substr(0, at) : text.substr(at + separator.size());
}

void WordTypes(Binding& call) {
  for (DataType& type : call.types) {
    const DataType wanted = type.kind == kArray ? ArrayOf({kString}) : DataType{kString};
    if (!CanCoerce(type, wanted)) throw call.Mismatch();
    type = wanted;
  }
}

Literal JoinWords(Call& call) {
  if (call.values[0].is_null()) return {};
  std::string result;
  bool is_first = true;
  const auto add = [&](const Literal& word) {
    if (word.is_null()) return;
    if (!std::exchange(is_first, false)) result += call.text(0);
    result += word.bytes();
  };
  for (size_t i = 1; i < call.size(); ++i) {
    const auto* words = call.values[i].If<Literal::List>();
    words != nullptr ? void(std::ranges::for_each(*words, add)) : add(call.values[i]);
  }
  return result;
}

Literal Concatenate(Call& call) {
  std::string result;
  for (const Literal& part : call.values) result += part.bytes();
  return result;
}

Literal Choose(Call& call) {
  if (call.values[0].is_null()) return {};
  if (call.integer(0) < 1 || call.integer(0) >= std::ssize(call.values))
    throw Invalid("elt has no choice {} among {}", call.integer(0), call.size() - 1)
        .As("INVALID_ARRAY_INDEX");
  return call.values[call.integer(0)];
}

Literal Character(Call& call) {
  std::string text;
  if (call.integer(0) >= 0) AppendUtf8(text, call.integer(0) & 0xFF);
  return text;
}

Literal EditDistance(Call& call) {
  const std::vector<std::string_view> across = Characters(call.text(1));
  std::vector<int64_t> row(across.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const std::string_view down : Characters(call.text(0))) {
    int64_t diagonal = row[0]++;
    for (size_t i = 0; i < across.size(); ++i) {
      const int64_t best =
          std::min({row[i] + 1, row[i + 1] + 1, diagonal + (down == across[i] ? 0 : 1)});
      diagonal = std::exchange(row[i + 1], best);
    }
  }
  return row.back() > call.integer(2, INT32_MAX) ? -1 : row.back();
}

// Vowels (0) part equal codes, and H and W (-) do not.
Literal Soundex(Call& call) {
  constexpr std::string_view kCodes = "0123012-02245501262301-202";
  const auto code = [&](char c) { return c >= 'A' && c <= 'Z' ? kCodes[c - 'A'] : ' '; };
  const std::string word = Upper(call.text(0));
  if (word.empty() || code(word[0]) == ' ') return call.values[0];
  std::string result(1, word[0]);
  char last = code(word[0]);
  for (const char c : word.substr(1)) {
    if (code(c) > '0' && code(c) != last) result += code(c);
    if (code(c) != '-') last = code(c);
  }
  result.resize(4, '0');
  return result;
}

Literal PassesLuhn(Call& call) {
  const std::string& digits = call.text(0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != kNowhere) return Literal(false);
  int64_t sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const int term = (digits[digits.size() - 1 - i] - '0') << i % 2;
    sum += term / 10 + term % 10;
  }
  return Literal(sum % 10 == 0);
}

// The arguments replace capitals, small letters, digits and the rest. A NULL keeps them.
Literal Mask(Call& call) {
  if (call.values[0].is_null()) return {};
  std::array<Literal, 4> masks = {"X", "x", "n", Literal()};
  std::copy(call.values.begin() + 1, call.values.end(), masks.begin());
  std::string result;
  for (const std::string_view character : Characters(call.text(0))) {
    // Spark sees a character of four bytes as two halves.
    const bool is_pair = character.size() == 4;
    const int8_t kind = is_pair ? int8_t{U_SURROGATE} : u_charType(FirstCodePoint(character));
    const Literal& mask = masks[kind == U_UPPERCASE_LETTER       ? 0
                                : kind == U_LOWERCASE_LETTER     ? 1
                                : kind == U_DECIMAL_DIGIT_NUMBER ? 2
                                                                 : 3];

    result += mask.is_null() ? character : mask.bytes();
    if (is_pair && !mask.is_null()) result += mask.bytes();
  }
  return result;
}

void CheckMasks(Binding& call) {
  for (size_t i = 1; i < call.types.size(); ++i) {
    if (in_stored_view && !call.Constant(i)) continue;
    const Literal mask = call.RequiredConstant(i);
    if (!mask.is_null() && Utf8Length(mask.bytes()) != 1) {
      throw Invalid("mask replaces a character with exactly one")
          .As("DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE");
    }
  }
}

std::string Quoted(std::string_view text) { return '\'' + Join(Split(text, '\''), "\\'") + '\''; }

// That of the dialect comes first, as in Spark.
std::string_view Version() { return "4.1.0 bergy-" BERGY_VERSION; }

void ForText(Binding& call) {
  if (call.types.empty() || call.types[0].kind != kString) call.shortcut = {};
}

constexpr Nulls kSeen = Nulls::kSeen;

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"length len char_length character_length", "S -> int", [](Call& call) -> Literal { return std::ssize(call.text(0)); }, "length", ForText},
    {"octet_length", "S -> int", [](Call& call) -> Literal { return std::ssize(call.text(0)); }},
    {"bit_length", "S -> int", [](Call& call) -> Literal { return std::ssize(call.text(0)) * 8; }},
    {"upper ucase", "string -> string", [](Call& call) -> Literal { return ToUpper(call.text(0)); }},
    {"lower lcase", "string -> string", [](Call& call) -> Literal { return ToLower(call.text(0)); }},
    {"initcap", "string -> string", Capitalize},
    {"concat ||", "S... -> S", Concatenate, "||", [](Binding& call) { if (call.types.size() != 2) call.shortcut = {}; }},
    {"concat_ws", "string, any... -> string", JoinWords, "", WordTypes, kSeen},
    {"substring substr", "S, int, int? -> S", Substring, "", PlainSubstring},
    {"left", "S, int -> S", [](Call& call) -> Literal { return Subject(call).Prefix(call.text(0), call.integer(1)); }},
    {"right", "string, int -> string", Right},
    {"overlay", "S, S, int, int? -> S", Overlay},
    {"lpad", "S, int, S? -> S", Pad<true>},
    {"rpad", "S, int, S? -> S", Pad<false>},
    {"trim", "string, string? -> string", TrimFrom<true, true>},
    {"ltrim", "string, string? -> string", TrimFrom<true, false>},
    {"rtrim", "string, string? -> string", TrimFrom<false, true>},
    {"btrim", "string, string? -> string", [](Call& call) -> Literal { return Trimmed(call.text(0), call.text(1, " "), true, true); }},
    {"repeat", "string, int -> string", [](Call& call) { return Repeated(call.text(0), call.integer(1)); }},
    {"space", "int -> string", [](Call& call) { return Repeated(" ", call.integer(0)); }},
    {"reverse", "string -> string", Reverse},
    {"contains", "S, S -> boolean", [](Call& call) { return Literal(call.text(0).find(call.text(1)) != kNowhere); }, "contains", ForText},
    {"startswith", "S, S -> boolean", [](Call& call) { return Literal(call.text(0).starts_with(call.text(1))); }, "starts_with", ForText},
    {"endswith", "S, S -> boolean", [](Call& call) { return Literal(call.text(0).ends_with(call.text(1))); }, "suffix", ForText},
    {"instr", "string, string -> int", [](Call& call) -> Literal { return Position(call.text(0), call.text(1), 1); }},
    {"locate position", "string, string, int? -> int", Locate, "", nullptr, kSeen},
    {"find_in_set", "string, string -> int", FindInSet},
    {"replace", "string, string, string? -> string", Replace},
    {"translate", "string, string, string -> string", Translate},
    {"split_part", "string, string, int -> string", SplitPart},
    {"substring_index", "string, string, int -> string", SubstringIndex},
    {"elt", "int, S, S... -> S", Choose, "", nullptr, kSeen},
    {"ascii", "string -> int", [](Call& call) -> Literal { return int64_t{FirstCodePoint(call.text(0))}; }},
    {"chr char", "bigint -> string", Character},
    {"levenshtein", "string, string, int? -> int", EditDistance},
    {"soundex", "string -> string", Soundex},
    {"luhn_check", "string -> boolean", PassesLuhn},
    {.names = "mask", .signature = "string!, string!?, string!?, string!?, string!? -> string", .run = Mask, .refine = CheckMasks, .nulls = kSeen, .parameters = "str upperChar=X lowerChar=x digitChar=n otherChar"},
    Typed<Quoted>("quote", "string -> string"),
    Typed<Version>("version", " -> string"),
});
// clang-format on

}  // namespace

std::span<const Function> Strings() { return kFunctions; }

}  // namespace bergy::spark
