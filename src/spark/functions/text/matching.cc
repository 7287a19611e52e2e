// LIKE, and the functions of regular expressions.

#include <array>

#include "base/scanner.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/nested/maps.h"
#include "spark/functions/text/characters.h"
#include "spark/functions/text/regex.h"

namespace bergy::spark {
namespace {

struct Piece {
  std::string_view character;
  bool is_wild = false;
};

std::vector<Piece> LikePieces(std::string_view pattern, std::string_view escape) {
  std::vector<Piece> pieces;
  const std::vector<std::string_view> characters = Characters(pattern);
  for (size_t i = 0; i < characters.size(); ++i) {
    const bool is_escaped = characters[i] == escape;
    const std::string_view next = !is_escaped               ? characters[i]
                                  : ++i < characters.size() ? characters[i]
                                                            : "";
    const bool is_special = next == "%" || next == "_";
    if (is_escaped && !is_special && next != escape)
      throw Invalid("in the pattern '{}', {} escapes neither %, _ nor itself", pattern, escape)
          .As(next.empty() ? "INVALID_FORMAT.ESC_AT_THE_END" : "INVALID_FORMAT.ESC_IN_THE_MIDDLE");
    pieces.push_back({next, is_special && !is_escaped});
  }
  return pieces;
}

// After a mismatch, the last % takes one more character.
bool IsLike(std::string_view text, const std::vector<Piece>& pieces) {
  std::optional<std::pair<size_t, std::string_view>> retry;
  for (size_t next = 0; next < pieces.size() || !text.empty();) {
    const std::string_view character = Utf8Prefix(text, 1);
    const Piece* piece = next < pieces.size() ? &pieces[next++] : nullptr;
    if (piece != nullptr && piece->is_wild && piece->character == "%") {
      retry = {next, text};
    } else if (piece != nullptr && !text.empty() &&
               (piece->is_wild || piece->character == character)) {
      text.remove_prefix(character.size());
    } else if (retry && !retry->second.empty()) {
      retry->second.remove_prefix(Utf8Prefix(retry->second, 1).size());
      std::tie(next, text) = *retry;
    } else {
      return false;
    }
  }
  return true;
}

template <bool IgnoresCase>
Literal Like(Call& call) {
  const std::string_view escape = call.text(2, "\\");
  if (Utf8Length(escape) != 1)
    throw Invalid("the escape of LIKE must be one character").As("INVALID_ESCAPE_CHAR");
  const auto folded = [&](size_t i) { return IgnoresCase ? ToLower(call.text(i)) : call.text(i); };
  const std::string pattern = folded(1);
  return Literal(IsLike(folded(0), LikePieces(pattern, escape)));
}

// The engine turns a pattern with no escapes into a range, which prunes.
void PlainLike(Binding& call) {
  const std::optional<Literal> pattern = call.Constant(1);
  if (call.types.size() == 2 && pattern && !pattern->is_null() &&
      pattern->bytes().find('\\') == std::string::npos) {
    call.shortcut = "~~";
  }
}

Regex& Search(Call& call, std::string_view text) {
  Regex& regex =
      call.Prepared(call.text(1), [](std::string_view pattern) { return Regex(pattern); });
  regex.Start(text);
  return regex;
}

bool Matches(std::string_view text, Regex& regex) {
  regex.Start(text);
  return regex.Next();
}

std::string Extract(std::string_view text, Regex& regex, std::optional<int32_t> group) {
  return Matches(text, regex) ? regex.Group(group.value_or(1)) : "";
}

void ExtractAll(std::string_view text, Regex& regex, std::optional<int32_t> group, TextWriter& kept,
                ListWriter& found) {
  for (regex.Start(text); regex.Next();) found.Add(kept.Keep(regex.Group(group.value_or(1))));
}

int32_t CountMatches(std::string_view text, Regex& regex) {
  int32_t count = 0;
  for (regex.Start(text); regex.Next();) ++count;
  return count;
}

std::optional<std::string> FirstMatch(std::string_view text, Regex& regex) {
  if (!Matches(text, regex) || regex.Group(0).empty()) return std::nullopt;
  return regex.Group(0);
}

int64_t MatchPosition(std::string_view text, Regex& regex) {
  return Matches(text, regex) ? regex.start() + 1 : 0;
}

// $1 and ${name} are groups, and a backslash escapes. A number takes as many digits as it can.
void AppendReplacement(const Regex& regex, std::string_view replacement, std::string& out) {
  for (Scanner in{replacement}; out += in.Until("\\$"), !in.done();) {
    const bool is_escape = in.Take(1) == "\\";
    if (is_escape && !in.done()) {
      out += in.Take(1);
    } else if (in.Accept("{")) {
      out += regex.NamedGroup(in.Until("}"));
      in.Take(1);
    } else if (in.CountDigits() > 0) {
      int64_t number = in.Take(1)[0] - '0';
      while (in.CountDigits() > 0 && number * 10 + (in.rest[0] - '0') <= regex.groups())
        number = number * 10 + (in.Take(1)[0] - '0');
      out += regex.Group(number);
    } else {
      throw Invalid("in the replacement '{}', $ needs a group and \\ a character", replacement)
          .As("INVALID_REGEXP_REPLACE");
    }
  }
}

Literal ReplaceMatches(Call& call) {
  const int64_t position = call.integer(3, 1);
  if (position < 1)
    throw Invalid("regexp_replace counts positions from 1")
        .As("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE");
  std::string result(Utf8Prefix(call.text(0), position - 1));
  if (position > 1 && result.size() == call.text(0).size()) return result;
  Regex& regex = Search(call, std::string_view(call.text(0)).substr(result.size()));
  while (regex.Next()) AppendReplacement(regex, call.text(2), result += regex.Before());
  return result + regex.After();
}

// With a positive `limit`, the last piece is all the rest.
Literal::List Pieces(Regex& regex, std::string_view text, int64_t limit) {
  Literal::List pieces;
  for (regex.Start(text); std::ssize(pieces) + 1 != limit && regex.Next();) {
    if (regex.start() > 0 || !regex.Group(0).empty()) pieces.emplace_back(regex.Before());
  }
  pieces.emplace_back(regex.After());
  return pieces;
}

Literal SplitText(Call& call) {
  const int64_t limit = call.integer(2, -1);
  Literal::List pieces = Pieces(Search(call, ""), call.text(0), limit);
  if (call.text(1).empty() && pieces.size() > 1 && pieces.back() == "") pieces.pop_back();
  return Literal(std::move(pieces));
}

Literal TextToMap(Call& call) {
  const std::string_view between = call.text(1, ",");
  const std::string_view within = call.text(2, ":");
  auto& [pairs, parts] =
      call.Prepared(fmt::format("{} {}{}", between.size(), between, within),
                    [&](std::string_view) { return std::pair(Regex(between), Regex(within)); });
  Literal::List entries;
  for (const Literal& pair : Pieces(pairs, call.text(0), -1)) {
    Literal::List entry = Pieces(parts, pair.bytes(), 2);
    entry.resize(2);
    std::ranges::move(entry, std::back_inserter(entries));
  }
  return MakeMap(std::move(entries), call);
}

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"like", "string, string, string? -> boolean", Like<false>, "", PlainLike},
    {"ilike", "string, string, string? -> boolean", Like<true>},
    Typed<Matches>("rlike regexp regexp_like", "string, string -> boolean"),
    Typed<Extract>("regexp_extract", "string, string, int? -> string"),
    Typed<ExtractAll>("regexp_extract_all", "string, string, int? -> array<string>"),
    Typed<CountMatches>("regexp_count", "string, string -> int"),
    Typed<FirstMatch>("regexp_substr", "string, string -> string"),
    Typed<MatchPosition>("regexp_instr", "string, string, int? -> int"),
    {"regexp_replace", "string, string, string, int? -> string", ReplaceMatches},
    {"split", "string, string, int? -> array<string>", SplitText},
    {"str_to_map", "string, string?, string? -> map<string, string>", TextToMap},
});
// clang-format on

}  // namespace

std::span<const Function> Matching() { return kFunctions; }

}  // namespace bergy::spark
