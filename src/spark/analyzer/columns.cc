// What a name in an expression stands for.

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "spark/analyzer/aggregation.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/user_functions.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using Matches = Scope::Matches;

// These are called where no column has their name.
constexpr auto kBareFunctions = std::to_array<std::pair<std::string_view, const char*>>({
    {"current_date", "current_date"},
    {"current_timestamp", "current_timestamp"},
    {"current_time", "current_time"},
    {"current_user", "current_user"},
    {"session_user", "session_user"},
    {"user", "user"},
    {"grouping__id", "grouping_id"},
});

// Whether the rest of the name may be a field of what was found.
bool Fits(const Matches& matches, const plan::Name& name) {
  if (matches.found.size() != 1) return false;
  if (matches.parts == name.parts.size()) return true;
  const DataType& type = matches.found[0]->column.type;
  const auto is_next = [&](const std::string& field) {
    return EqualsIgnoreCase(field, name.parts[matches.parts]);
  };
  return type.kind == Kind::kStruct ? std::ranges::any_of(type.names, is_next) : type.is_nested();
}

// If both a column and a result have the name, one that does not fit gives way to the other.
Matches FindAt(const Site& site, const plan::Name& name, bool in_aggregate) {
  Matches column = site.columns != nullptr ? site.columns->Find(name.parts) : Matches();
  Matches result = site.results != nullptr ? site.results->Find(name.parts) : Matches();
  if (column.found.empty() || result.found.empty()) return column.found.empty() ? result : column;
  if (in_aggregate || site.order == Site::Order::kColumnsFirst || !Fits(result, name))
    return column;
  const bool is_key = site.order == Site::Order::kKeysFirst && Fits(column, name) &&
                      site.aggregation->GroupsBy(column.found[0]->column.id);
  return is_key ? column : result;
}

// The column of a DataFrame, here or in a query around this one, and that query's level.
std::pair<Matches, std::optional<size_t>> FindOfFrame(const Analyzer& analyzer, plan::FrameId frame,
                                                      const plan::Name& name, const Site& site) {
  const auto find = [&](const Site& where) {
    Matches matches;
    for (const Scope* scope : {where.results, where.columns}) {
      if (scope != nullptr && matches.found.empty())
        matches = analyzer.frames.Find(frame, name.parts, *scope);
    }
    return matches;
  };
  if (Matches here = find(site); !here.found.empty()) return {std::move(here), std::nullopt};
  for (size_t level = analyzer.outer.size(); level-- > 0;) {
    if (Matches there = find(*analyzer.outer[level]); !there.found.empty())
      return {std::move(there), level};
  }
  const bool is_below = analyzer.frames.Has(frame);
  throw NotFound("column {} is of a DataFrame that {}", name.ToString(),
                 is_below ? "lacks it, or whose column has since been replaced or dropped"
                          : "this one is not made from")
      .WithHint(fmt::format(R"(to go by its name alone, use col("{}"))", name.ToString()))
      .As(is_below ? "UNRESOLVED_COLUMN.WITH_SUGGESTION" : "CANNOT_RESOLVE_DATAFRAME_COLUMN");
}

Expr WithFields(Analyzer& analyzer, Expr value, const plan::Name& name, size_t used) {
  for (const std::string& field : name.parts | std::views::drop(used))
    value = FieldNamed(analyzer, value, field);
  return value;
}

// Whether they are all columns of one table of FROM.
bool AreOfOneTable(const Matches& matches, const plan::Name& name, const Site& site) {
  return site.columns != nullptr && site.columns->Find(name.parts).found == matches.found &&
         std::ranges::all_of(matches.found, [&](const Attribute* each) {
           return each->qualifier == matches.found[0]->qualifier;
         });
}

const bound::Column& Single(const Matches& matches, const plan::Name& name, const Site& site) {
  if (matches.found.size() == 1 || (in_stored_view && AreOfOneTable(matches, name, site)))
    return matches.found[0]->column;
  std::vector<std::string> names;
  for (const Attribute* each : matches.found) names.push_back(each->FullName());
  throw Invalid("column {} is ambiguous", name.ToString())
      .WithHint("it may be " + Join(names, " or "))
      .As("AMBIGUOUS_REFERENCE");
}

Error Missing(const plan::Name& name, const Site& site) {
  std::vector<std::string> known;
  for (const Scope* scope : {site.columns, site.results}) {
    for (size_t i = 0; scope != nullptr && i < scope->all().size(); ++i) {
      const Attribute& each = scope->all()[i];
      const bool is_qualified = name.parts.size() > 1 && !each.qualifier.empty();
      known.push_back((is_qualified ? each.qualifier.back() + '.' : "") + each.column.name);
    }
  }
  return NotFound("column {} does not exist", name.ToString())
      .WithHint(Suggestion(Join(name.parts, "."), known))
      .As(known.empty() ? "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION"
                        : "UNRESOLVED_COLUMN.WITH_SUGGESTION");
}

size_t FieldIndex(const DataType& row, const std::string& name) {
  const auto is_named = [&](const std::string& field) { return EqualsIgnoreCase(field, name); };
  const auto count = std::ranges::count_if(row.names, is_named);
  if (count > 1)
    throw Invalid("the struct has {} fields called {}", count, name)
        .As("AMBIGUOUS_REFERENCE_TO_FIELDS");
  if (count == 1) return std::ranges::find_if(row.names, is_named) - row.names.begin();
  const std::string suggestion = Suggestion(name, row.names);
  throw NotFound("the struct has no field {}", name)
      .WithHint(suggestion.empty() ? "its fields are " + Join(row.names, ", ") : suggestion)
      .As("FIELD_NOT_FOUND");
}

}  // namespace

Expr FieldNamed(Analyzer& analyzer, const Expr& value, const std::string& name) {
  const DataType& type = value->type;
  if (type.kind == Kind::kStruct) return bound::MemberOf(value, FieldIndex(type, name));
  if (type.kind == Kind::kArray && type.children[0].kind == Kind::kStruct) {
    const size_t index = FieldIndex(type.children[0], name);
    return bound::MapItems(
        value, analyzer.lambdas.size(),
        [&](const Expr& item, const Expr& /*place*/) { return bound::MemberOf(item, index); });
  }
  if (type.kind == Kind::kMap) return analyzer.Call("_subscript", {value, bound::Text(name)});
  throw Invalid("a value of type {} has no field {}", ToString(type), name)
      .As("INVALID_EXTRACT_BASE_FIELD_TYPE");
}

Expr AnalyzeColumn(Analyzer& analyzer, const plan::Name& name, const Site& site,
                   std::optional<plan::FrameId> frame) {
  const std::string first = Lower(name.parts[0]);
  const auto spell = [&](std::string text, size_t used) {
    for (const std::string& field : name.parts | std::views::drop(used)) text += '.' + field;
    if (text != name.parts.back()) analyzer.spellings[name.offset] = std::move(text);
  };
  const auto use = [&](const Matches& matches, std::optional<size_t> level) {
    const bound::Column& column = Single(matches, name, level ? *analyzer.outer[*level] : site);
    if (level) analyzer.outer_uses.push_back({*level, column});
    spell(level ? "outer(" + matches.found[0]->FullName() + ')' : name.parts[matches.parts - 1],
          matches.parts);
    return WithFields(analyzer, bound::Ref(column), name, matches.parts);
  };
  if (frame) return std::apply(use, FindOfFrame(analyzer, *frame, name, site));
  for (const auto& parameters : analyzer.lambdas | std::views::reverse) {
    const auto found = parameters.find(first);
    if (found == parameters.end()) continue;
    spell("namedlambdavariable()", 1);
    return WithFields(analyzer, found->second, name, 1);
  }
  if (const Matches matches = FindAt(site, name, analyzer.in_aggregate); !matches.found.empty())
    return use(matches, std::nullopt);
  for (const auto& [word, function] : kBareFunctions) {
    if (name.parts.size() > 1 || first != word) continue;
    spell(std::string(function) + "()", 1);
    return AnalyzeCall(analyzer, plan::Function(function, {}, name.offset), site);
  }
  for (size_t level = analyzer.outer.size(); level-- > 0;) {
    const Matches matches = FindAt(*analyzer.outer[level], name, analyzer.in_aggregate);
    if (!matches.found.empty()) return use(matches, level);
  }
  if (const auto [value, used] = FindVariable(analyzer, name); value)
    return WithFields(analyzer, value, name, used);
  throw Missing(name, site);
}

}  // namespace bergy::spark
