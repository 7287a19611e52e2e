#include "frontends/api/parameters.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/io/secrets.h"
#include "iceberg/spec/literal.h"
#include "spark/parser/grammar.h"

namespace bergy {

Parameter::Parameter(bool value) : sql_(value ? "TRUE" : "FALSE") {}

Parameter::Parameter(int64_t value)
    : sql_(value < 0 ? fmt::format("({})", value) : std::to_string(value)) {}

Parameter::Parameter(double value) : Parameter(Parameter(FormatReal(value, false)).As("DOUBLE")) {}

Parameter::Parameter(std::string_view text) : sql_(spark::StringLiteral(text)) {}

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

void PlaceAt(size_t offset, plan::Expression& value) {
  value.offset = offset;
  for (plan::Expression& child : value.children) PlaceAt(offset, child);
}

spark::MarkerValue ArgumentOf(const spark::Marker& marker, const Parameter& parameter) {
  try {
    plan::Expression value = spark::TokenStream::Whole(parameter.sql(), spark::ParseExpression);
    PlaceAt(marker.start, value);
    return {marker, std::move(value), parameter.sql()};
  } catch (const Error& error) {
    throw MaskUrls(error).At(marker.start);
  }
}

}  // namespace

spark::Arguments BindMarkers(std::string_view script, const Parameters& parameters) {
  if (std::visit([](const auto& all) { return all.empty(); }, parameters)) return {};
  const auto* positional = std::get_if<Positional>(&parameters);
  const auto value_of = [&](const spark::Marker& marker,
                            size_t place) -> std::optional<spark::MarkerValue> {
    if (positional != nullptr) return ArgumentOf(marker, (*positional)[place]);
    const auto& named = std::get<Named>(parameters);
    if (!named.contains(marker.name)) return std::nullopt;
    return ArgumentOf(marker, named.at(marker.name));
  };
  return spark::BindMarkers(
      script, positional != nullptr ? std::optional(positional->size()) : std::nullopt, value_of);
}

}  // namespace api
}  // namespace bergy
