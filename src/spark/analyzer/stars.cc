#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/expressions.h"
#include "spark/functions/text/regex.h"

namespace bergy::spark {
namespace {

using Path = std::vector<std::string>;

std::vector<plan::Known> Members(const Expr& row) {
  std::vector<plan::Known> members;
  for (const std::string& name : row->type.names)
    members.push_back({bound::MemberOf(row, members.size()), name});
  return members;
}

// The keys of a join by name come first.
std::vector<bound::Column> ColumnsUnder(const Scope* scope, const Path& qualifier) {
  using enum Attribute::Role;
  std::vector<bound::Column> columns;
  for (const Attribute::Role role : {kJoinKey, kShown}) {
    if (scope == nullptr || (role == kJoinKey && qualifier.empty())) continue;
    for (const Attribute& each : scope->all()) {
      if (each.role == role && each.IsUnder(qualifier)) columns.push_back(each.column);
    }
  }
  return columns;
}

std::vector<plan::Known> KnownOf(const std::vector<bound::Column>& columns) {
  std::vector<plan::Known> all;
  for (const bound::Column& column : columns) all.push_back({bound::Ref(column), column.name});
  return all;
}

std::vector<plan::Known> AllOf(Analyzer& analyzer, const plan::Name& name, const Site& site) {
  std::vector<bound::Column> columns = ColumnsUnder(site.columns, name.parts);
  const bool is_struct =
      columns.empty() && site.columns != nullptr && !site.columns->Find(name.parts).found.empty();
  for (size_t level = analyzer.outer.size();
       columns.empty() && !is_struct && !name.parts.empty() && level-- > 0;) {
    columns = ColumnsUnder(analyzer.outer[level]->columns, name.parts);
    for (const bound::Column& column : columns) analyzer.outer_uses.push_back({level, column});
  }
  if (!columns.empty() || name.parts.empty()) return KnownOf(columns);
  try {
    const Expr row = AnalyzeColumn(analyzer, name, site);
    if (row->type.kind == Kind::kStruct) return Members(row);
    throw Invalid("{}.* needs a struct, not {}", name.ToString(), ToString(row->type))
        .As("CANNOT_RESOLVE_STAR_EXPAND");
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    throw NotFound("{} is neither a table of FROM nor a struct", name.ToString())
        .As("CANNOT_RESOLVE_STAR_EXPAND");
  }
}

// `paths` lead from the values to what is left out.
std::vector<plan::Known> Without(std::vector<plan::Known> values, const std::vector<Path>& paths) {
  std::vector<plan::Known> kept;
  size_t matched = 0;
  for (plan::Known& each : values) {
    std::vector<Path> inner;
    for (const Path& path : paths) {
      if (EqualsIgnoreCase(path[0], each.name)) inner.emplace_back(path.begin() + 1, path.end());
    }
    matched += inner.size();
    if (std::ranges::any_of(inner, &Path::empty)) {
      if (inner.size() == 1) continue;
      throw Invalid("EXCEPT names {} twice", each.name).As("EXCEPT_OVERLAPPING_COLUMNS");
    }
    if (!inner.empty()) {
      if (each.value->type.kind != Kind::kStruct)
        throw Invalid("{} is not a struct", each.name).As("EXCEPT_NESTED_COLUMN_INVALID_TYPE");
      Path names;
      std::vector<Expr> fields;
      for (const plan::Known& field : Without(Members(each.value), inner)) {
        names.push_back(field.name);
        fields.push_back(field.value);
      }
      each.value = bound::Case({bound::IsNotNull(each.value), bound::Struct(names, fields)});
    }
    kept.push_back(std::move(each));
  }
  if (matched > paths.size())
    throw Invalid("a column in EXCEPT is ambiguous").As("AMBIGUOUS_REFERENCE");
  if (matched < paths.size())
    throw NotFound("EXCEPT names a column that * does not have")
        .As("UNRESOLVED_COLUMN.WITH_SUGGESTION");
  return kept;
}

// Leaves out the column that a qualified name picks, or else adds to `paths` what to leave out.
void Exclude(const plan::Name& name, const Scope* scope, std::vector<plan::Known>& all,
             std::vector<Path>& paths) {
  const Scope::Matches matches = scope != nullptr ? scope->Find(name.parts) : Scope::Matches();
  if (matches.found.size() != 1 || matches.parts == 1) return paths.push_back(name.parts);
  if (matches.parts < name.parts.size()) {
    paths.emplace_back(name.parts.begin() + static_cast<ptrdiff_t>(matches.parts) - 1,
                       name.parts.end());
    return;
  }
  const Expr column = bound::Ref(matches.found[0]->column);
  if (std::erase_if(all,
                    [&](const plan::Known& each) { return bound::Same(each.value, column); }) == 0)
    throw NotFound("* does not have column {}", name.ToString())
        .As("UNRESOLVED_COLUMN.WITH_SUGGESTION");
}

}  // namespace

std::vector<plan::Expression> ExpandStar(Analyzer& analyzer, const plan::Expression& star,
                                         const Site& site) {
  return Placed(star.offset, [&] {
    const plan::Star& written = *star.If<plan::Star>();
    std::vector<plan::Known> all = written.frame && site.columns != nullptr
                                       ? KnownOf(analyzer.frames.All(*written.frame, *site.columns))
                                       : AllOf(analyzer, {written.qualifier, star.offset}, site);
    if (written.pattern) {
      Regex pattern("(?i)^(?:" + *written.pattern + ")\\z");
      std::erase_if(all, [&](const plan::Known& each) {
        pattern.Start(each.name);
        return !pattern.Next();
      });
    }
    std::vector<Path> paths;
    for (const plan::Name& name : written.except) Exclude(name, site.columns, all, paths);
    std::vector<plan::Expression> expanded;
    for (plan::Known& each : Without(std::move(all), paths))
      expanded.push_back({std::move(each), {}, star.offset});
    return expanded;
  });
}

}  // namespace bergy::spark
