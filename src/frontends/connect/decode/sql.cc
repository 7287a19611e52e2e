// The SQL within a plan.

#include "frontends/connect/decode/decoder.h"
#include "spark/parser/markers.h"
#include "spark/parser/statement.h"

namespace bergy::connect {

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
    if (!positional.empty()) return spark::MarkerValue{marker, positional[place]};
    if (!named.contains(marker.name)) return std::nullopt;
    return spark::MarkerValue{marker, named[marker.name]};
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
    throw std::move(error).At(start + error.offset().value_or(0));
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
