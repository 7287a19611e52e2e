// LIKE, and the functions of regular expressions.

#include <algorithm>
#include <array>

#include "base/scanner.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/nested/items.h"
#include "spark/functions/text/characters.h"
#include "spark/functions/text/regex.h"

namespace bergy::spark {
namespace {

using Text = std::string_view;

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
    const std::string_view character = FirstCharacters(text, 1);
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

// A pattern whose only wildcard is %.
class Runs {
 public:
  // For one with no escapes.
  explicit Runs(Text pattern) : Runs(LikePieces(pattern, "\\")) {}

  explicit Runs(const std::vector<Piece>& pieces) {
    for (const Piece& piece : pieces) {
      if (piece.is_wild) runs_.emplace_back();
      if (!piece.is_wild) runs_.back() += piece.character;
    }
  }

  bool Match(Text text) const {
    const Text first = runs_.front();
    const Text last = runs_.back();
    if (runs_.size() == 1) return text == first;
    if (!first.empty() && !text.starts_with(first)) return false;
    size_t at = first.size();
    for (auto run = runs_.begin() + 1; run + 1 != runs_.end(); at += run++->size()) {
      at = Find(text, *run, at);
      if (at == Text::npos) return false;
    }
    return last.empty() || text.substr(at).ends_with(last);
  }

 private:
  std::vector<std::string> runs_{1};  // of the characters between one % and the next
};

bool HasRuns(Text text, Runs& runs) noexcept { return runs.Match(text); }

template <bool IgnoresCase>
class LikePattern {
 public:
  explicit LikePattern(Text pattern) : pattern_(IgnoresCase ? LowerCased(pattern) : pattern) {}

  bool Matches(Text text, Text escape) {
    if (escape_.empty() || escape != escape_) Read(escape);
    return runs_ ? runs_->Match(text) : IsLike(text, pieces_);
  }

 private:
  void Read(Text escape) {
    if (Utf8Length(escape) != 1)
      throw Invalid("the escape of LIKE must be one character").As("INVALID_ESCAPE_CHAR");
    pieces_ = LikePieces(pattern_, escape);
    escape_ = escape;
    const auto is_single = [](const Piece& each) { return each.is_wild && each.character == "_"; };
    runs_ = std::ranges::any_of(pieces_, is_single) ? std::nullopt : std::optional(Runs(pieces_));
  }

  std::string pattern_;
  std::string escape_;
  std::vector<Piece> pieces_;
  std::optional<Runs> runs_;
};

template <bool IgnoresCase>
bool Like(Text text, LikePattern<IgnoresCase>& pattern, std::optional<Text> escape,
          TextWriter& lower) {
  return pattern.Matches(IgnoresCase ? ToLower(text, lower) : text, escape.value_or("\\"));
}

// A constant pattern with no escapes cannot fail. The engine turns its start into a range, which
// prunes, but searches more slowly.
void PlainLike(Binding& call) {
  const std::optional<Literal> constant = call.Constant(1);
  if (call.types.size() != 2 || !constant || constant->is_null()) return;
  const Text pattern = constant->bytes();
  if (pattern.find('\\') != Text::npos) return;
  if (pattern.starts_with('%') && pattern.find('_') == Text::npos) {
    ++call.function;  // `_like` comes next in the table
  } else {
    call.shortcut = "~~";
  }
}

bool Matches(std::string_view text, Regex& regex) {
  regex.Start(text);
  return regex.Next();
}

Text Extract(std::string_view text, Regex& regex, std::optional<int32_t> group) {
  return Matches(text, regex) ? regex.Group(group.value_or(1)) : "";
}

void ExtractAll(Text text, Regex& regex, std::optional<int32_t> group, ListWriter& found) {
  for (regex.Start(text); regex.Next();) found.Add(regex.Group(group.value_or(1)));
}

int32_t CountMatches(std::string_view text, Regex& regex) {
  int32_t count = 0;
  for (regex.Start(text); regex.Next();) ++count;
  return count;
}

std::optional<Text> FirstMatch(std::string_view text, Regex& regex) {
  if (!Matches(text, regex) || regex.Group(0).empty()) return std::nullopt;
  return regex.Group(0);
}

int64_t MatchPosition(std::string_view text, Regex& regex) {
  return Matches(text, regex) ? regex.start() + 1 : 0;
}

// $1 and ${name} are groups, and a backslash escapes. A number takes as many digits as it can.
void AppendReplacement(const Regex& regex, std::string_view replacement, TextWriter& out) {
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

Text ReplaceMatches(Text text, Text pattern, Text replacement, std::optional<int32_t> position,
                    Call& call, TextWriter& out) {
  if (position.value_or(1) < 1)
    throw Invalid("regexp_replace counts positions from 1")
        .As("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE");
  if (position > 1) {
    out += FirstCharacters(text, *position - 1);
    if (out.size() == text.size()) return text;
  }
  Regex& regex = call.Prepared(pattern, [](Text source) { return Regex(source); });
  if (!Matches(text.substr(out.size()), regex)) return text;
  const bool is_plain =
      std::ranges::none_of(replacement, [](char c) { return c == '\\' || c == '$'; });
  do {
    out += regex.Before();
    is_plain ? void(out += replacement) : AppendReplacement(regex, replacement, out);
  } while (regex.Next());
  return out += regex.After();
}

// With a positive `limit`, the last piece is all the rest.
template <typename Take>
void ForEachPiece(Regex& regex, Text text, int64_t limit, const Take& take) {
  for (regex.Start(text); limit != 1 && regex.Next();) {
    if (regex.After().size() == text.size()) continue;
    take(regex.Before());
    --limit;
  }
  take(regex.After());
}

void SplitText(Text text, Regex& separator, std::optional<int32_t> limit, ListWriter& pieces) {
  ForEachPiece(separator, text, limit.value_or(-1), [&](Text piece) { pieces.Add(piece); });
  if (separator.is_empty() && pieces.size() > 1 && pieces.items().back().text().empty())
    pieces.Truncate(pieces.size() - 1);
}

struct UsualSeparators {
  explicit UsualSeparators(const Call& /*call*/) {}

  Regex between{","};
  Regex within{":"};
};

template <bool LastWins>
void TextToMap(Text text, Regex* between, Regex* within, UsualSeparators& usual, Call& call,
               ListWriter& map) {
  ForEachPiece(between != nullptr ? *between : usual.between, text, -1, [&](Text pair) {
    ForEachPiece(within != nullptr ? *within : usual.within, pair, 2,
                 [&](Text side) { map.Add(side); });
    if (map.size() % 2 != 0) map.Add(Item());
  });
  SettleKeys(map, call, LastWins);
}

// clang-format off
constexpr auto kMatching = std::to_array<Function>({
    Typed<Like<false>>("like", "string, string, string? -> boolean", {.refine = PlainLike}),
    Typed<HasRuns>("_like", "string, string -> boolean", {.never_fails = true}),
    Typed<Like<true>>("ilike", "string, string, string? -> boolean"),
    Typed<Matches>("rlike regexp regexp_like", "string, string -> boolean"),
    Typed<Extract>("regexp_extract", "string, string, int? -> string"),
    Typed<ExtractAll>("regexp_extract_all", "string, string, int? -> array<string>"),
    Typed<CountMatches>("regexp_count", "string, string -> int"),
    Typed<FirstMatch>("regexp_substr", "string, string -> string"),
    Typed<MatchPosition>("regexp_instr", "string, string, int? -> int"),
    Typed<ReplaceMatches>("regexp_replace", "string, string, string, int? -> string"),
    Typed<SplitText>("split", "string, string, int? -> array<string>"),
    Typed<TextToMap<false>>("str_to_map", "string, string?, string? -> map<string, string>"),
    Typed<TextToMap<true>>("_last_str_to_map", "string, string?, string? -> map<string, string>"),
});
// clang-format on

}  // namespace

std::span<const Function> Matching() { return kMatching; }

}  // namespace bergy::spark
