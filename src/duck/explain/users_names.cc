#include "duck/explain/users_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "spark/functions/function.h"
#include "spark/types/table_types.h"

namespace bergy {
namespace {

constexpr std::string_view kOwnFunction = "bergy_";
constexpr std::string_view kDigits = "0123456789";

// The first argument of these is a place among the expressions of Sources.
constexpr auto kPlaced = std::to_array<std::string_view>({"accumulate", "cast", "draw", "run"});

constexpr auto kOperators = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"decimal_add", " + "},
    {"decimal_multiply", " * "},
    {"decimal_subtract", " - "},
    {"divide", " / "},
});

// How to write the rest of a call whose bracket is open.
struct Bracket {
  std::string_view comma = ", ";
  std::string ending;
};

// These take something off the start of `text`.
std::string_view Take(std::string_view& text, size_t length) {
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(taken.size());
  return taken;
}

bool Accept(std::string_view& text, std::string_view start) {
  return text.starts_with(start) && !Take(text, start.size()).empty();
}

size_t TakeNumber(std::string_view& text) {
  return ParseInteger(Take(text, text.find_first_not_of(kDigits))).value_or(-1);
}

// An aggregate takes even a constant from its input.
size_t TakePlace(std::string_view& text, const std::vector<std::string>& input) {
  if (!Accept(text, "#")) return TakeNumber(text);
  const size_t column = TakeNumber(text);
  return column < input.size() ? ParseInteger(input[column]).value_or(-1) : -1;
}

// For a call of one of Bergy's functions, after the prefix of its name.
Bracket TakeCall(std::string_view& text, const Sources& sources,
                 const std::vector<std::string>& input, std::string& out) {
  const std::string_view name = Take(text, text.find('('));
  Accept(text, "(");
  for (const auto& [function, symbol] : kOperators) {
    if (name != function) continue;
    out += '(';
    return {symbol};
  }
  const size_t place = std::ranges::count(kPlaced, name) > 0 ? TakePlace(text, input) : -1;
  if (place >= sources.expressions.size()) {
    out.append(name == "wide_sum" ? "sum" : name).append("(");
    return {};
  }
  Accept(text, ", ");
  const bound::Node& node = *sources.expressions[place];
  const auto* call = node.If<bound::Call>();
  const std::string_view names = call != nullptr ? spark::FunctionAt(call->function).names : "CAST";
  out.append(names.substr(0, names.find(' '))).append("(");
  return {.ending = call != nullptr ? "" : " AS " + spark::ToSql(node.type)};
}

bool StartsOwnCall(std::string_view text) {
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  return text.starts_with(kOwnFunction) && end < text.size() && text[end] == '(';
}

}  // namespace

// A column is `name#1`, or `#1` for that one of the input.
std::string InUsersNames(std::string_view text, const Sources& sources,
                         const std::vector<std::string>& left,
                         const std::vector<std::string>& right) {
  std::string out;
  std::vector<Bracket> open;
  const std::vector<std::string>* input = &left;
  while (!text.empty()) {
    if (text.starts_with(' ') && open.empty()) input = &right;
    if (text.starts_with('\'')) {
      out += Take(text, std::max<size_t>(text.find('\'', 1) + 1, 1));
    } else if (StartsOwnCall(text)) {
      text.remove_prefix(kOwnFunction.size());
      open.push_back(TakeCall(text, sources, *input, out));
    } else if (text.starts_with('#') && text.find_first_of(kDigits) == 1) {
      const size_t place = TakeNumber(text = text.substr(1));
      if (out.empty() || out.back() == ' ' || out.back() == '(')
        out += place < input->size() ? (*input)[place] : fmt::format("#{}", place);
    } else if (!open.empty() && Accept(text, ", ")) {
      out += open.back().comma;
      // Between an operator's operands may be one that only gives the result's type.
      if (open.back().comma != ", " && text.starts_with("NULL::")) Take(text, text.find("), ") + 3);
    } else if (!open.empty() && Accept(text, ")")) {
      out += open.back().ending + ')';
      open.pop_back();
    } else {
      if (text.starts_with('(')) open.emplace_back();
      out += Take(text, 1);
    }
  }
  return out;
}

}  // namespace bergy
