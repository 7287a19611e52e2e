// Where rows of unlike types meet. The engine has its own rules for that, which may round a value
// or turn it into text, so the translator asks for the types and casts the columns itself.

#include <algorithm>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/translator/spark_functions.h"
#include "exec/translator/translator.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

constexpr std::string_view kNullType = R"("NULL")";

// `values` of the query's columns, which they know as `places`.
std::string Projected(const std::string& query, const std::vector<std::string>& places,
                      const std::vector<std::string>& values) {
  return fmt::format(R"(SELECT {} FROM ({}) AS "bergy term"({}))", Join(values, ", "), query,
                     Join(places, ", "));
}

// A NULL of the type that `function` gives for these.
std::string NullOfCommonType(std::string_view function, const std::vector<std::string>& types) {
  std::vector<std::string> nulls;
  for (const std::string& type : types) {
    if (std::ranges::count(nulls, "NULL::" + type) == 0) nulls.push_back("NULL::" + type);
  }
  return nulls.size() == 1 ? "" : DialectCall(function, Join(nulls, ", "));
}

std::string CastLike(const std::string& value, const std::string& model) {
  return model.empty() ? value : fmt::format("bergy_cast({}, {}, 'cast', '')", value, model);
}

}  // namespace

std::optional<std::vector<TypedColumn>> Translator::ColumnsOf(const std::string& query) const {
  std::string opening;
  size_t depth = 0;
  for (auto table = common_tables_.begin(), level = table; table != common_tables_.end(); ++table) {
    if (table->definition.empty()) return std::nullopt;
    // One WITH cannot have a name twice, and is recursive for all its tables or for none.
    const bool joins = depth > 0 && table->is_recursive == level->is_recursive &&
                       std::ranges::count(level, table, table->name, &CommonTable::name) == 0;
    if (!joins) {
      opening += fmt::format("{}WITH {}", depth++ > 0 ? " SELECT * FROM (" : "",
                             table->is_recursive ? "RECURSIVE " : "");
      level = table;
    }
    opening += (joins ? ", " : "") + table->definition;
  }
  return resolver_.ColumnsOf(
      depth == 0 ? query : opening + " SELECT * FROM (" + query + std::string(depth, ')'));
}

// The engine makes an int of a bare NULL that comes out of a WITH, so it is made NULL again.
std::string Translator::Under(const std::string& with, const std::string& body) const {
  const auto columns = with.empty() ? std::nullopt : ColumnsOf(body);
  const auto has_null = [](const TypedColumn& column) {
    return column.type.find(kNullType) != std::string::npos;
  };
  if (with.empty()) return body;
  std::string query = with + "SELECT * FROM (" + body + ')';
  if (!columns || std::ranges::none_of(*columns, has_null)) return query;
  std::vector<std::string> places;
  std::vector<std::string> values;
  for (const TypedColumn& column : *columns) {
    const std::string& place = places.emplace_back(fmt::format(R"("bergy {}")", places.size()));
    const std::string value = column.type == kNullType ? "NULL" : place + "::" + column.type;
    values.push_back((has_null(column) ? value : place) + " AS " + out::Name(column.name));
  }
  return Projected(query, places, values);
}

std::string Translator::Combined(std::vector<std::string> terms,
                                 const std::vector<std::string>& operators) const {
  const auto joined = [&] {
    std::string sql;
    for (size_t i = 0; i < terms.size(); ++i) sql += operators[i] + terms[i];
    return sql;
  };
  // The terms of a recursive table take the types of its first.
  if (std::ranges::count(common_tables_, "", &CommonTable::definition) > 0) return joined();
  const bool appends = std::ranges::count(operators, " UNION ALL ") + 1 == std::ssize(terms);
  std::vector<std::vector<TypedColumn>> all;
  for (const std::string& term : terms) {
    std::optional<std::vector<TypedColumn>> columns = ColumnsOf(term);
    if (!columns) {
      // It is correlated, so its types are known only when the whole statement is bound.
      for (std::string& each : terms) each = "SELECT bergy_tag(COLUMNS(*)) FROM (" + each + ')';

      return fmt::format("SELECT bergy_untag(COLUMNS(*), {:d}) FROM ({})", appends, joined());
    }
    if (!all.empty() && columns->size() != all[0].size()) return joined();
    all.push_back(*std::move(columns));
  }
  std::vector<std::string> places;
  std::vector<std::string> values;
  bool differ = false;
  for (size_t i = 0; i < all[0].size(); ++i) {
    std::vector<std::string> types(all.size());
    std::ranges::transform(all, types.begin(),
                           [&](const auto& columns) { return columns[i].type; });
    const std::string model = NullOfCommonType("coalesce", types);
    // Spark would compare some of the strings before it cast them.
    const int64_t strings = std::ranges::count(types, "VARCHAR");
    if (!appends && strings > 1 &&
        strings + std::ranges::count(types, kNullType) < std::ssize(types)) {
      throw Unsupported(
          "strings and other types are not supported in one such chain of set operations")
          .WithHint("CAST its columns to one type");
    }
    differ = differ || !model.empty();
    places.push_back(fmt::format(R"("bergy {}")", i));
    values.push_back(CastLike(places.back(), model) + " AS " + out::Name(all[0][i].name));
  }
  for (std::string& term : terms) {
    if (differ) term = Projected(term, places, values);
  }
  return joined();
}

void Translator::CoerceRows(std::vector<std::vector<Expression>>& rows) const {
  for (size_t column = 0; column < rows[0].size(); ++column) {
    std::vector<std::string> samples;
    std::set<std::string> seen = {"NULL"};
    for (const std::vector<Expression>& row : rows) {
      const Expression& value = row[column];
      if (seen.insert(value.literal_type.empty() ? value.name : value.literal_type).second)
        samples.push_back(value.sql);
    }
    const auto typed =
        samples.size() < 2 ? std::nullopt : ColumnsOf("SELECT " + Join(samples, ", "));
    if (!typed) continue;
    std::vector<std::string> types(typed->size());
    std::ranges::transform(*typed, types.begin(), &TypedColumn::type);
    const std::string model = NullOfCommonType("_values", types);
    if (model.empty()) continue;
    // Each row names the type, which is much shorter than the way to it.
    const auto common = resolver_.ColumnsOf("SELECT " + model);
    for (std::vector<Expression>& row : rows)
      row[column].sql = CastLike(row[column].sql, common ? "NULL::" + common->at(0).type : model);
  }
}

void Translator::RequireLikeKeys(const std::vector<TypedColumn>& lefts,
                                 const std::vector<TypedColumn>& rights,
                                 const std::vector<std::string>& keys) {
  const auto is_risky = [](const std::string& type) {
    return type == "VARCHAR" || type == "FLOAT" || type.starts_with("STRUCT");
  };
  for (const TypedColumn& a : lefts) {
    for (const TypedColumn& b : rights) {
      const auto names = [&](const std::string& key) { return EqualsIgnoreCase(key, a.name); };
      if (!names(b.name) || std::ranges::none_of(keys, names)) continue;
      if (a.type == b.type || a.type == kNullType || b.type == kNullType ||
          !(is_risky(a.type) || is_risky(b.type)))
        continue;
      throw Unsupported("joining by the name {} is not supported, since its two types differ",
                        a.name)
          .WithHint("compare the columns with ON");
    }
  }
}

}  // namespace bergy::sql
