#include "frontends/api/parameters.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/io/secrets.h"
#include "iceberg/spec/literal.h"
#include "spark/parser/lexer.h"

namespace bergy {

Parameter::Parameter(bool value) : sql_(value ? "TRUE" : "FALSE") {}

Parameter::Parameter(int64_t value)
    : sql_(value < 0 ? fmt::format("({})", value) : std::to_string(value)) {}

Parameter::Parameter(double value) : Parameter(Parameter(FormatReal(value, false)).As("DOUBLE")) {}

Parameter::Parameter(std::string_view text) : sql_("'") {
  for (const char c : text) {
    // The brace would start a variable.
    if (c == '\\' || c == '\'' || (c == '{' && sql_.back() == '$')) sql_ += '\\';
    sql_ += c == '\0' ? std::string_view("\\u0000") : std::string_view(&c, 1);
  }
  sql_ += '\'';
}

Parameter Parameter::Written(std::string sql) {
  Parameter parameter;
  parameter.sql_ = std::move(sql);
  return parameter;
}

Parameter Parameter::Binary(std::string_view bytes) { return Written("X'" + ToHex(bytes) + '\''); }

Parameter Parameter::Array(const std::vector<Parameter>& elements) {
  std::vector<std::string> items(elements.size());
  std::ranges::transform(elements, items.begin(), &Parameter::sql);
  return Written("array(" + Join(items, ", ") + ')');
}

Parameter Parameter::Map(const std::vector<std::pair<Parameter, Parameter>>& entries) {
  std::vector<std::string> items;
  items.reserve(entries.size());
  for (const auto& [key, value] : entries) items.push_back(key.sql() + ", " + value.sql());
  return Written("map(" + Join(items, ", ") + ')');
}

Parameter Parameter::As(std::string_view type) const {
  return Written(fmt::format("CAST({} AS {})", sql_, type));
}

namespace api {
namespace {

using spark::Token;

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

BoundScript::BoundScript(std::string_view script, const Parameters& parameters) {
  const auto* positional = std::get_if<Positional>(&parameters);
  const auto* named = std::get_if<Named>(&parameters);
  const bool has_any = named != nullptr ? !named->empty() : !positional->empty();
  size_t copied = 0;
  const auto splice = [&](size_t start, size_t end, const Parameter& value) {
    text_ += script.substr(copied, start - copied);
    const size_t place = text_.size();
    text_ += ' ' + value.sql() + ' ';
    splices_.push_back({place, text_.size(), start, copied = end});
  };
  for (size_t offset = 0; has_any && offset < script.size();) {
    const std::vector<Token> tokens = spark::LexStatement(script, offset);
    for (size_t i = 0; i + 1 < tokens.size(); ++i) {
      const size_t start = tokens[i].offset;
      if (IsSymbol(tokens[i], "?")) {
        if (named != nullptr) throw Invalid("the parameters have names, but ? has none").At(start);
        if (splices_.size() == positional->size())
          throw Invalid("there are more markers than parameters").At(start);
        splice(start, tokens[i].end, (*positional)[splices_.size()]);
      } else if (named != nullptr && AtNamedMarker(tokens, i)) {
        const auto found = named->find(tokens[i + 1].text);
        if (found == named->end())
          throw Invalid("no parameter is called {}", tokens[i + 1].text).At(start);
        splice(start, tokens[i + 1].end, found->second);
      }
    }
    offset = tokens.back().end;
  }
  if (positional != nullptr && splices_.size() < positional->size()) {
    throw Invalid("the SQL has {} for {}", Count(std::ssize(splices_), "marker"),
                  Count(std::ssize(*positional), "parameter"))
        .WithHint("mark each with ?, or give them names");
  }
  text_ += script.substr(copied);
}

Error BoundScript::Restored(Error error) const {
  error = MaskUrls(error);
  if (!error.offset()) return error;
  const size_t offset = *error.offset();
  const auto next = std::ranges::upper_bound(splices_, offset, {}, &Splice::start);
  if (next == splices_.begin()) return error;
  const Splice& last = *std::prev(next);
  return std::move(error).At(offset < last.end ? last.marker_start
                                               : last.marker_end + (offset - last.end));
}

}  // namespace api
}  // namespace bergy
