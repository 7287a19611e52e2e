#include "spark/parser/markers.h"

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
