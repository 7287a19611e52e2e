// Positions count from 1, in code points for strings and in bytes for binary values.

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/text/characters.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Text = std::string_view;

// The units of the first argument.
class Units {
 public:
  explicit Units(const Call& call) noexcept : is_text_(call.types[0].kind == kString) {}

  bool is_text() const { return is_text_; }
  int64_t Length(Text text) const { return is_text_ ? CountCharacters(text) : std::ssize(text); }

  Text Prefix(Text text, int64_t count) const {
    count = std::max<int64_t>(count, 0);
    return is_text_ ? FirstCharacters(text, count) : text.substr(0, count);
  }

  // A negative position counts from the end, and 0 is the same as 1.
  Text Part(Text text, int64_t position, int64_t count) const {
    const int64_t start = position > 0 ? position - 1 : position < 0 ? Length(text) + position : 0;
    text.remove_prefix(Prefix(text, start).size());
    return Prefix(text, count + std::min<int64_t>(start, 0));
  }

 private:
  bool is_text_;
};

int32_t Length(Text text, const Units& units) noexcept {
  return static_cast<int32_t>(units.Length(text));
}

template <int Each>
int64_t Size(Text text) noexcept {
  return std::ssize(text) * Each;
}

Text Substring(Text text, int32_t position, std::optional<int32_t> count,
               const Units& units) noexcept {
  return units.Part(text, position, count.value_or(INT32_MAX));
}

Text Left(Text text, int32_t count, const Units& units) noexcept {
  return units.Prefix(text, count);
}

Text Right(Text text, int32_t count) noexcept {
  if (count <= 0) return {};
  if (std::ssize(text) <= count) return text;
  const Text tail = text.substr(text.size() - count);
  if (IsAscii(tail)) return tail;
  return text.substr(Utf8Prefix(text, std::max<int64_t>(CountCharacters(text) - count, 0)).size());
}

Text Overlay(Text text, Text patch, int32_t position, std::optional<int32_t> count,
             const Units& units, TextWriter& out) {
  const int64_t rest = position + (count >= 0 ? int64_t{*count} : units.Length(patch));
  out += units.Prefix(text, int64_t{position} - 1);
  out += patch;
  return out += units.Part(text, static_cast<int32_t>(rest), INT32_MAX);
}

void Repeat(Text text, int64_t times, TextWriter& out) {
  if (times <= 0 || text.empty()) return;
  if (text.size() == 1) return void(std::memset(out.Extend(times), text[0], times));
  out.Reserve(text.size() * times);
  for (; times > 0; --times) out += text;
}

template <bool AtStart>
Text Pad(Text text, int32_t length, std::optional<Text> given, const Units& units,
         TextWriter& out) {
  const Text filler = given.value_or(units.is_text() ? " " : Text("\0", 1));
  const int64_t missing = length - units.Length(text);
  if (missing <= 0 || filler.empty()) return units.Prefix(text, length);
  RequireBuildable(missing);
  if (!AtStart) out += text;
  const int64_t each = units.Length(filler);
  Repeat(filler, each == 1 ? missing : missing / each, out);
  if (each > 1) out += units.Prefix(filler, missing % each);
  return AtStart ? out += text : out;
}

template <bool Start, bool End>
Text Trimmed(Text text, std::optional<Text> among) noexcept {
  const auto has = [&](Text character) {
    if (!among) return character[0] == ' ';
    if (character.size() > 1) return among->find(character) != Text::npos;
    return std::ranges::find(*among, character[0]) != among->end();
  };
  while (Start && !text.empty()) {
    const Text first = (text[0] & 0x80) == 0 ? Text(text.data(), 1) : Utf8Prefix(text, 1);
    if (!has(first)) break;
    text.remove_prefix(first.size());
  }
  while (End && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xC0) == 0x80) --last;
    if (!has(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

// With two arguments, the characters to remove come first.
template <bool Start, bool End>
Text TrimFrom(Text first, std::optional<Text> second) noexcept {
  return Trimmed<Start, End>(second.value_or(first), second ? std::optional(first) : std::nullopt);
}

Text Repeated(Text text, int32_t times, TextWriter& out) {
  RequireBuildable(Int128{times} * text.size());
  Repeat(text, times, out);
  return out;
}

Text Spaces(int32_t count, TextWriter& out) { return Repeated(" ", count, out); }

Text Reverse(Text text, TextWriter& out) {
  char* end = out.Extend(text.size()) + text.size();
  if (IsAscii(text)) {
    for (; text.size() >= 8; text.remove_prefix(8))
      StoreAt(end -= 8, 0, __builtin_bswap64(LoadAt<uint64_t>(text.data(), 0)));
    for (const char c : text) *--end = c;
  } else {
    for (const Text character : Characters(text))
      std::ranges::copy(character, end -= character.size());
  }
  return out;
}

Text Capitalize(Text text, TextWriter& out) {
  if (IsAscii(text)) {
    ToLower(text, out);
    bool starts_word = true;
    for (char& c : std::span(out.data(), out.size())) {
      c = static_cast<char>(c - 32 * (int{starts_word} & int{c >= 'a'} & int{c <= 'z'}));
      starts_word = c == ' ';
    }
    return out;
  }
  for (const std::string& word : Split(LowerCased(text), ' ')) {
    const Text first = Utf8Prefix(word, 1);
    std::string title;
    out += icu::UnicodeString::fromUTF8(first)
               .toTitle(nullptr, icu::Locale::getRoot())
               .toUTF8String(title);
    (out += Text(word).substr(first.size())) += ' ';
  }
  return Text(out).substr(0, out.size() - 1);
}

bool Contains(Text text, Text part) noexcept { return Find(text, part) != Text::npos; }
bool StartsWith(Text text, Text part) noexcept { return text.starts_with(part); }
bool EndsWith(Text text, Text part) noexcept { return text.ends_with(part); }

int32_t Position(Text text, Text part, std::optional<int32_t> start) noexcept {
  if (start.value_or(1) < 1) return 0;
  if (part.empty()) return 1;
  const size_t found = Find(text, part, start > 1 ? FirstCharacters(text, *start - 1).size() : 0);
  return found == Text::npos ? 0 : static_cast<int32_t>(CountCharacters(text.substr(0, found))) + 1;
}

std::optional<int32_t> Locate(std::optional<Text> part, std::optional<Text> text,
                              std::optional<int32_t> start, Call& call) noexcept {
  if (!start && call.types.size() > 2) return 0;
  if (!part || !text) return std::nullopt;
  return Position(*text, *part, start);
}

int32_t FindInSet(Text item, Text set) noexcept {
  for (int32_t place = 1;; ++place) {
    const size_t end = set.find(',');
    if (set.substr(0, end) == item) return place;
    if (end == Text::npos) return 0;
    set.remove_prefix(end + 1);
  }
}

Text Replace(Text text, Text old, std::optional<Text> with, TextWriter& out) {
  size_t done = 0;
  for (size_t at = 0; !old.empty() && (at = Find(text, old, done)) != Text::npos;
       done = at + old.size()) {
    out += text.substr(done, at - done);
    out += with.value_or("");
  }
  return done == 0 ? text : out += text.substr(done);
}

// The characters that are to be changed.
class Alphabet {
 public:
  static constexpr size_t kAbsent = SIZE_MAX;

  explicit Alphabet(Text text) : text_(text), characters_(Characters(text_)) {
    ascii_.fill(kAbsent);
    for (size_t i = characters_.size(); i-- > 0;) {
      if (IsAscii(characters_[i])) ascii_[characters_[i][0]] = i;
    }
  }

  size_t PlaceOf(char ascii) const { return ascii_[ascii]; }
  size_t PlaceOf(Text character) const {
    const auto found = std::ranges::find(characters_, character);
    return found == characters_.end() ? kAbsent : found - characters_.begin();
  }

 private:
  std::string text_;
  std::vector<Text> characters_;
  std::array<size_t, 128> ascii_{};
};

Text Translate(Text text, const Alphabet& from, Text to, TextWriter& out) {
  if (IsAscii(text) && IsAscii(to)) {
    char* end = out.Reserve(text.size());
    for (const char& c : text) {
      const size_t place = from.PlaceOf(c);
      *end = *(place < to.size() ? &to[place] : &c);
      end += static_cast<int>(place + 1 <= to.size());
    }
    out.EndAt(end);
    return out;
  }
  const std::vector<Text> others = Characters(to);
  for (const Text character : Characters(text)) {
    const size_t place = from.PlaceOf(character);
    out += place == Alphabet::kAbsent ? character : place < others.size() ? others[place] : "";
  }
  return out;
}

Text SplitPart(Text text, Text separator, int64_t wanted) {
  if (wanted == 0)
    throw Invalid("split_part counts from 1, or back from -1").As("INVALID_INDEX_OF_ZERO");
  const auto next = [&](size_t from) {
    return separator.empty() ? Text::npos : Find(text, separator, from);
  };
  if (wanted < 0) {
    wanted += 2;
    for (size_t at = next(0); at != Text::npos; at = next(at + separator.size())) ++wanted;
    if (wanted < 1) return {};
  }
  size_t start = 0;
  for (; wanted > 1; --wanted, start += separator.size()) {
    start = next(start);
    if (start == Text::npos) return {};
  }
  return text.substr(start, next(start) - start);
}

// Occurrences of the separator may overlap.
Text SubstringIndex(Text text, Text separator, int64_t count) noexcept {
  if (count == 0 || separator.empty()) return {};
  size_t at = count > 0 ? Find(text, separator) : text.rfind(separator);
  for (int64_t i = std::abs(count); i > 1 && at != Text::npos; --i)
    at = count > 0 ? Find(text, separator, at + 1)
         : at == 0 ? Text::npos
                   : text.rfind(separator, at - 1);
  if (at == Text::npos) return text;
  return count > 0 ? text.substr(0, at) : text.substr(at + separator.size());
}

void WordTypes(Binding& call) {
  for (DataType& type : call.types) {
    const DataType wanted = type.kind == kArray ? ArrayOf({kString}) : DataType{kString};
    if (!CanCoerce(type, wanted)) throw call.Mismatch();
    type = wanted;
  }
}

Text JoinWords(Text separator, Others words, TextWriter& out) {
  bool is_first = true;
  const auto add = [&](Item word) {
    if (word.is_null()) return;
    if (!std::exchange(is_first, false)) out += separator;
    out += word.text();
  };
  for (size_t i = 0; i < words.size(); ++i) {
    const Item word = words[i];
    if (!word.has_parts()) add(word);
    for (size_t j = 0; word.has_parts() && j < word.parts(); ++j) add(word.part(j));
  }
  return out;
}

Text Concatenate(Others parts, TextWriter& out) {
  for (const Column& part : parts.columns) out += part.Text(part.Position(parts.row));
  return out;
}

Item Choose(int32_t choice, Others choices) {
  if (choice < 1 || std::cmp_greater(choice, choices.size()))
    throw Invalid("elt has no choice {} among {}", choice, choices.size())
        .As("INVALID_ARRAY_INDEX");
  return choices[choice - 1];
}

int32_t CodePoint(Text text) noexcept { return static_cast<int32_t>(FirstCodePoint(text)); }

std::string Character(int64_t code) noexcept {
  std::string text;
  if (code >= 0) AppendUtf8(text, code & 0xFF);
  return text;
}

// With a column of the table in each word, as Myers showed. `down` has from 1 to 64 ASCII bytes.
int64_t ShortDistance(Text down, Text across) {
  thread_local std::array<uint64_t, 128> shared{};
  auto& places = shared;
  for (size_t i = 0; i < down.size(); ++i) places[down[i]] |= uint64_t{1} << i;
  uint64_t rises = ~uint64_t{0};
  uint64_t falls = 0;
  for (const char c : across) {
    const uint64_t same = places[c] | falls;
    const uint64_t level = (((same & rises) + rises) ^ rises) | same;
    const uint64_t up = (falls | ~(level | rises)) << 1 | 1;
    rises = (level & rises) << 1 | ~(level | up);
    falls = level & up;
  }
  for (const char c : down) places[c] = 0;
  const uint64_t used = ~uint64_t{0} >> (64 - down.size());
  return std::ssize(across) + std::popcount(rises & used) - std::popcount(falls & used);
}

int64_t Distance(Text first, Text second) {
  if (!first.empty() && first.size() <= 64 && IsAscii(first) && IsAscii(second))
    return ShortDistance(first, second);
  const std::vector<Text> across = Characters(second);
  std::vector<int64_t> row(across.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const Text down : Characters(first)) {
    int64_t diagonal = row[0]++;
    for (size_t i = 0; i < across.size(); ++i) {
      const int64_t best =
          std::min({row[i] + 1, row[i + 1] + 1, diagonal + (down == across[i] ? 0 : 1)});
      diagonal = std::exchange(row[i + 1], best);
    }
  }
  return row.back();
}

int64_t EditDistance(Text first, Text second, std::optional<int32_t> most) {
  const int64_t distance = Distance(first, second);
  return distance > most.value_or(INT32_MAX) ? -1 : distance;
}

// Vowels (0) part equal codes, and H and W (-) do not.
std::string Soundex(Text text) {
  constexpr Text kCodes = "0123012-02245501262301-202";
  const auto code = [&](char c) { return c >= 'A' && c <= 'Z' ? kCodes[c - 'A'] : ' '; };
  const std::string word = Upper(text);
  if (word.empty() || code(word[0]) == ' ') return std::string(text);
  std::string result(1, word[0]);
  char last = code(word[0]);
  for (const char c : word.substr(1)) {
    if (code(c) > '0' && code(c) != last) result += code(c);
    if (code(c) != '-') last = code(c);
  }
  result.resize(4, '0');
  return result;
}

bool PassesLuhn(Text digits) noexcept {
  if (digits.empty() || digits.find_first_not_of("0123456789") != Text::npos) return false;
  int64_t sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const int term = (digits[digits.size() - 1 - i] - '0') << i % 2;
    sum += term / 10 + term % 10;
  }
  return sum % 10 == 0;
}

// The arguments replace capitals, small letters, digits and the rest. A NULL keeps them.
Text Mask(Text text, Others given, TextWriter& out) {
  std::array masks = {Item("X"), Item("x"), Item("n"), Item()};
  for (size_t i = 0; i < given.size(); ++i) masks[i] = given[i];
  for (const Text character : Characters(text)) {
    // Spark sees a character of four bytes as two halves.
    const bool is_pair = character.size() == 4;
    const int8_t kind = is_pair ? int8_t{U_SURROGATE} : u_charType(FirstCodePoint(character));
    const Item& mask = masks[kind == U_UPPERCASE_LETTER       ? 0
                             : kind == U_LOWERCASE_LETTER     ? 1
                             : kind == U_DECIMAL_DIGIT_NUMBER ? 2
                                                              : 3];
    out += mask.is_null() ? character : mask.text();
    if (is_pair && !mask.is_null()) out += mask.text();
  }
  return out;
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
constexpr Text kOfText = "string -> string";
constexpr Text kTrim = "string, string? -> string";

// clang-format off
constexpr auto kStrings = std::to_array<Function>({
    Typed<Length>("length len char_length character_length", "S -> int"),
    Typed<Size<1>>("octet_length", "S -> int"),
    Typed<Size<8>>("bit_length", "S -> int"),
    Typed<ToUpper>("upper ucase", kOfText, kNeverFails),
    Typed<ToLower>("lower lcase", kOfText, kNeverFails),
    Typed<Capitalize>("initcap", kOfText, kNeverFails),
    Typed<Concatenate>("concat ||", "S... -> S", kNeverFails),
    Typed<JoinWords>("concat_ws", "string, any... -> string", {.refine = WordTypes, .nulls = kSeen, .never_fails = true}),
    Typed<Substring>("substring substr", "S, int, int? -> S"),
    Typed<Left>("left", "S, int -> S"),
    Typed<Right>("right", "string, int -> string"),
    Typed<Overlay>("overlay", "S, S, int, int? -> S", kNeverFails),
    Typed<Pad<true>>("lpad", "S, int, S? -> S"),
    Typed<Pad<false>>("rpad", "S, int, S? -> S"),
    Typed<TrimFrom<true, true>>("trim", kTrim),
    Typed<TrimFrom<true, false>>("ltrim", kTrim),
    Typed<TrimFrom<false, true>>("rtrim", kTrim),
    Typed<Trimmed<true, true>>("btrim", kTrim),
    Typed<Repeated>("repeat", "string, int -> string"),
    Typed<Spaces>("space", "int -> string"),
    Typed<Reverse>("reverse", kOfText, kNeverFails),
    Typed<Contains>("contains", "S, S -> boolean", {.shortcut = "contains", .refine = ForText}),
    Typed<StartsWith>("startswith", "S, S -> boolean", {.shortcut = "starts_with", .refine = ForText}),
    Typed<EndsWith>("endswith", "S, S -> boolean", {.shortcut = "suffix", .refine = ForText}),
    Typed<Position>("instr", "string, string -> int"),
    Typed<Locate>("locate position", "string, string, int? -> int", {.nulls = kSeen}),
    Typed<FindInSet>("find_in_set", "string, string -> int"),
    Typed<Replace>("replace", "string, string, string? -> string", kNeverFails),
    Typed<Translate>("translate", "string, string, string -> string", kNeverFails),
    Typed<SplitPart>("split_part", "string, string, int -> string"),
    Typed<SubstringIndex>("substring_index", "string, string, int -> string"),
    Typed<Choose>("elt", "int, S, S... -> S", {.nulls = kSeen}),
    Typed<CodePoint>("ascii", "string -> int"),
    Typed<Character>("chr char", "bigint -> string"),
    Typed<EditDistance>("levenshtein", "string, string, int? -> int"),
    Typed<Soundex>("soundex", kOfText, kNeverFails),
    Typed<PassesLuhn>("luhn_check", "string -> boolean"),
    Typed<Mask>("mask", "string!, string!?, string!?, string!?, string!? -> string", {.refine = CheckMasks, .nulls = kSeen, .parameters = "str upperChar=X lowerChar=x digitChar=n otherChar"}),
    Typed<Quoted>("quote", "string -> string"),
    Typed<Version>("version", " -> string"),
});
// clang-format on

}  // namespace

std::span<const Function> Strings() { return kStrings; }

}  // namespace bergy::spark
