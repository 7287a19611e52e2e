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
  spark::Arguments arguments;
  if (std::visit([](const auto& all) { return all.empty(); }, parameters)) return arguments;
  const auto* positional = std::get_if<Positional>(&parameters);
  const auto* named = std::get_if<Named>(&parameters);
  auto& bound = arguments.by_start;
  for (const spark::Marker& marker : spark::FindMarkers(script)) {
    const auto& [start, end, name] = marker;
    if (name.empty()) {
      if (named != nullptr) throw Invalid("the parameters have names, but ? has none").At(start);
      if (bound.size() == positional->size())
        throw Invalid("there are more markers than parameters")
            .As("UNBOUND_SQL_PARAMETER")
            .At(start);
      bound.emplace(start, ArgumentOf(marker, (*positional)[bound.size()]));
    } else if (named != nullptr) {
      const auto found = named->find(name);
      if (found == named->end())
        throw Invalid("no parameter is called {}", name).As("UNBOUND_SQL_PARAMETER").At(start);
      bound.emplace(start, ArgumentOf(marker, found->second));
    }
  }
  if (positional != nullptr && bound.size() < positional->size()) {
    throw Invalid("the SQL has {} for {}", Count(std::ssize(bound), "marker"),
                  Count(std::ssize(*positional), "parameter"))
        .WithHint("mark each with ?, or give them names");
  }
  return arguments;
}

}  // namespace api
}  // namespace bergy
