// The SQL within a plan.

#include "base/text.h"
#include "frontends/connect/decode/decoder.h"
#include "spark/parser/markers.h"
#include "spark/parser/statement.h"
#include "spark/types/cast.h"
#include "spark/types/table_types.h"

namespace bergy::connect {
namespace {

// For where a statement's text is kept, as a view's is. Empty unless it is a simple constant.
std::string SqlOf(const plan::Expression& value) {
  using spark::Kind;
  const auto* constant = value.If<plan::Constant>();
  if (constant == nullptr || constant->type.is_nested()) return "";
  const spark::DataType& type = constant->type;
  if (constant->value.is_null()) return fmt::format("CAST(NULL AS {})", ToSql(type));
  if (type.kind == Kind::kBinary) return "X'" + ToHex(constant->value.bytes()) + '\'';
  std::string text = ToText(constant->value, type, {});
  if (type.kind == Kind::kString) return spark::StringLiteral(text);
  if (type.kind == Kind::kBoolean || type.kind == Kind::kInt || type.is_interval()) return text;
  if (type.kind == Kind::kLong)
    return std::in_range<int32_t>(constant->value.integer()) ? text + 'L' : text;
  return fmt::format("CAST('{}{}' AS {})", text, type.is_zoned() ? "Z" : "", ToSql(type));
}

}  // namespace

void Decoder::RequireNoMore(size_t offset) const {
  while (offset < texts_.all().size()) {
    const spark::TokenStream rest(texts_.all(), offset);
    if (!rest.AtEnd())
      throw Invalid("there is more after the semicolon").As("PARSE_SYNTAX_ERROR").At(rest.offset());
    offset = rest.end();
  }
}

plan::Name Decoder::TableName(const std::string& name) {
  return Parsed(texts_.Add(name), [](spark::TokenStream& in) { return in.DottedName("a table"); });
}

plan::Statement Decoder::Sql(const proto::Relation& relation) {
  const proto::SQL& sql =
      relation.has_sql() ? relation.sql() : relation.with_relations().root().sql();
  std::vector<plan::CommonTable> frames;
  for (const proto::Relation& frame : relation.with_relations().references()) {
    frames.push_back({plan::Name{{frame.subquery_alias().alias()}},
                      {},
                      std::make_shared<plan::Relation>(Relation(frame.subquery_alias().input()))});
  }
  const std::vector<plan::Expression> positional = Expressions(sql.pos_arguments());
  std::map<std::string, plan::Expression> named;
  for (const auto& [name, value] : sql.named_arguments()) named[name] = Expression(value);
  const auto value_of = [&](const spark::Marker& marker,
                            size_t place) -> std::optional<spark::MarkerValue> {
    if (positional.empty() && !named.contains(marker.name)) return std::nullopt;
    const plan::Expression& value = positional.empty() ? named[marker.name] : positional[place];
    return spark::MarkerValue{marker, value, SqlOf(value)};
  };

  const size_t start = texts_.Add(sql.query());
  spark::Arguments arguments;
  try {
    if (!positional.empty() || !named.empty()) {
      const auto count = positional.empty() ? std::nullopt : std::optional(positional.size());
      for (auto& [offset, value] : spark::BindMarkers(sql.query(), count, value_of).by_start) {
        value.marker.start += start;
        value.marker.end += start;
        arguments.by_start.emplace(start + offset, std::move(value));
      }
    }
  } catch (Error& error) {
    const size_t place = start + error.offset().value_or(0);
    throw std::move(error).At(place);
  }
  plan::Statement parsed = Parsed(start, spark::ParseStatement, &arguments);
  if (auto* query = std::get_if<plan::Relation>(&parsed.command); query && !frames.empty()) {
    *query = plan::Above(std::move(*query), plan::With{std::move(frames)}, start);
  } else {
    parsed.with.tables.insert(parsed.with.tables.begin(), frames.begin(), frames.end());
  }
  return parsed;
}

}  // namespace bergy::connect
