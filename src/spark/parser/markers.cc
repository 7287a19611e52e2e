#include "spark/parser/markers.h"

#include "base/error.h"
#include "base/text.h"
#include "spark/parser/lexer.h"

namespace bergy::spark {
namespace {

bool IsSymbol(const Token& token, std::string_view text) {
  return token.kind == Token::Kind::kSymbol && token.text == text;
}

// A colon that touches what comes before it starts a path in a variant, or a field's type.
bool AtNamedMarker(const std::vector<Token>& tokens, size_t i) {
  if (!IsSymbol(tokens[i], ":") || tokens[i + 1].kind != Token::Kind::kWord ||
      tokens[i + 1].offset != tokens[i].end) {
    return false;
  }
  if (i == 0 || tokens[i - 1].end < tokens[i].offset) return true;
  const Token& before = tokens[i - 1];
  return before.kind == Token::Kind::kSymbol && before.text != ")" && before.text != "]";
}

}  // namespace

std::vector<Marker> FindMarkers(std::string_view script) {
  std::vector<Marker> markers;
  for (size_t offset = 0; offset < script.size();) {
    const std::vector<Token> tokens = LexStatement(script, offset);
    for (size_t i = 0; i + 1 < tokens.size(); ++i) {
      if (IsSymbol(tokens[i], "?")) markers.push_back({tokens[i].offset, tokens[i].end});
      if (AtNamedMarker(tokens, i))
        markers.push_back({tokens[i].offset, tokens[i + 1].end, tokens[i + 1].text});
    }
    offset = tokens.back().end;
  }
  return markers;
}

Arguments BindMarkers(
    std::string_view script, std::optional<size_t> count,
    const std::function<std::optional<MarkerValue>(const Marker&, size_t)>& value_of) {
  Arguments arguments;
  auto& bound = arguments.by_start;
  for (const Marker& marker : FindMarkers(script)) {
    const auto& [start, end, name] = marker;
    if (name.empty() && !count)
      throw Invalid("the parameters have names, but ? has none").At(start);
    if (!name.empty() && count) continue;
    if (count == bound.size()) {
      throw Invalid("there are more markers than parameters").As("UNBOUND_SQL_PARAMETER").At(start);
    }
    std::optional<MarkerValue> value = value_of(marker, bound.size());
    if (!value)
      throw Invalid("no parameter is called {}", name).As("UNBOUND_SQL_PARAMETER").At(start);
    bound.emplace(start, *std::move(value));
  }
  if (bound.size() < count) {
    throw Invalid("the SQL has {} for {}", Count(std::ssize(bound), "marker"),
                  Count(static_cast<int64_t>(*count), "parameter"))
        .WithHint("mark each with ?, or give them names");
  }
  return arguments;
}

std::string StringLiteral(std::string_view text) {
  std::string sql = "'";
  for (const char c : text) {
    // The brace would start a variable.
    if (c == '\\' || c == '\'' || (c == '{' && sql.back() == '$')) sql += '\\';
    sql += c == '\0' ? std::string_view("\\u0000") : std::string_view(&c, 1);
  }
  return sql + '\'';
}

}  // namespace bergy::spark
