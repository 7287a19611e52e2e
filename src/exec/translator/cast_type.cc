#include "exec/translator/cast_type.h"

#include <algorithm>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/ddl/definitions.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;
using spark::Unit;

constexpr std::string_view kFields = "YEAR|MONTH|DAY|HOUR|MINUTE|SECOND";

Unit ParseUnit(TokenStream& parser) {
  const std::optional<std::string> word = parser.AcceptAny(kFields);
  if (!word) throw parser.Expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
  const std::vector<std::string> words = Split(kFields, '|');
  return static_cast<Unit>(std::ranges::find(words, *word) - words.begin());
}

CastType ParseFields(TokenStream& parser) {
  std::vector<std::string> names;
  const std::vector<std::string> fields = parser.List([&] {
    const std::string name = parser.Identifier("a field's name");
    parser.Accept(":");
    const CastType type = ParseCastType(parser);
    parser.Accept("NOT NULL");
    if (parser.Accept("COMMENT")) parser.String();
    names.push_back(QuoteName(name) + ": " + type.name);
    return out::Name(name) + ' ' + type.sql;
  });
  return {"STRUCT(" + Join(fields, ", ") + ')', "STRUCT<" + Join(names, ", ") + '>'};
}

CastType ParseNested(TokenStream& parser, const std::string& opening) {
  if (opening == "STRUCT <") return ParseFields(parser);
  const CastType first = ParseCastType(parser);
  if (opening == "ARRAY <") return {first.sql + "[]", "ARRAY<" + first.name + '>'};
  parser.Expect(",");
  const CastType second = ParseCastType(parser);
  return {fmt::format("MAP({}, {})", first.sql, second.sql),
          fmt::format("MAP<{}, {}>", first.name, second.name)};
}

}  // namespace

CastType ParseCastType(TokenStream& parser) {
  const TokenStream::Nesting nesting(parser);
  if (parser.AcceptAny("TINYINT|BYTE")) return {"TINYINT", "TINYINT"};
  if (parser.AcceptAny("SMALLINT|SHORT")) return {"SMALLINT", "SMALLINT"};
  if (parser.Accept("INTERVAL")) {
    if (!parser.AtAny(kFields)) return {"INTERVAL", "INTERVAL"};
    const std::string name = ToString(ParseIntervalFields(parser));
    return {out::LabelledType(name), Upper(name)};
  }
  if (const auto opening = parser.AcceptAny("ARRAY <|MAP <|STRUCT <")) {
    CastType type = ParseNested(parser, *opening);
    parser.Expect(">");
    return type;
  }
  const Type type = ParseType(parser);
  return {out::TypeName(type), SqlTypeDefinition(type)};
}

CastType ParseSchema(std::string_view text) {
  if (Trim(text).starts_with('{')) throw Unsupported("a schema in JSON is not supported");
  try {
    TokenStream parser(text, 0);
    const bool is_type = parser.Peek(1).kind == Token::Kind::kEnd || parser.AtAny("<|(", 1);
    CastType type = is_type ? ParseCastType(parser) : ParseFields(parser);
    parser.ExpectEnd();
    return type;
  } catch (const Error& error) {
    // Its offset is into the schema, and not the statement.
    throw Error(error.code(), "in the schema '{}': {}", text, error.what());
  }
}

spark::DataType ParseIntervalFields(TokenStream& parser) {
  const size_t start = parser.offset();
  const Unit first = ParseUnit(parser);
  if (!parser.Accept("TO")) return spark::IntervalOf(first, first);
  const Unit last = ParseUnit(parser);
  if (last <= first || (first <= Unit::kMonth) != (last <= Unit::kMonth))
    throw Invalid("there is no interval {}", parser.TextFrom(start)).At(start);
  return spark::IntervalOf(first, last);
}

}  // namespace bergy::sql
