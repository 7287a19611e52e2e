#include "exec/translator/spark_functions.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/translator/cast_type.h"
#include "exec/translator/once.h"
#include "exec/translator/rewrites.h"
#include "spark/functions/function.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;
using Sql = std::optional<std::string>;

std::string Clause(std::string_view before, const std::string& body, std::string_view after = "") {
  return body.empty() ? "" : fmt::format("{}{}{}", before, body, after);
}

// A star stands for all its columns, each an argument.
std::string Spread(const Expression& argument) {
  return argument.star ? "*COLUMNS(" + argument.sql + ')' : argument.sql;
}

std::string Each(const FunctionCall& call, std::string (*sql_of)(const Expression&)) {
  std::vector<std::string> parts(call.arguments.size());
  std::ranges::transform(call.arguments, parts.begin(), sql_of);
  return Join(parts, ", ");
}

// Fills in a Rewrite's SQL.
class Expander {
 public:
  Expander(const FunctionCall& call, const Resolver* resolver) : call_(call), resolver_(resolver) {}

  // Throws if the call has a clause that `pattern` has no place for.
  std::string Expand(std::string_view pattern) const {
    const auto lacks = [&](const char* place) {
      return pattern.find(place) == std::string_view::npos;
    };
    if ((lacks("$@") && lacks("$!") && !(call_.filter + call_.window).empty()) ||
        (lacks("$d") && call_.distinct) || (lacks("$o") && !call_.order.empty()) ||
        (lacks("$i") && call_.ignores_nulls)) {
      throw Unsupported("function {} is not supported with these clauses", call_.name);
    }
    return Part(pattern);
  }

 private:
  // Expands `pattern` up to a parenthesis that it did not open, and removes that part from it.
  std::string Part(std::string_view& pattern) const {
    std::string sql;
    for (int depth = 0; !pattern.empty();) {
      const char c = pattern[0];
      pattern.remove_prefix(1);
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      if (depth < 0) break;
      if (c != '$' && c != '#') {
        sql += c;
        continue;
      }
      const std::string_view what = pattern.substr(0, c == '#' ? pattern.find('(') + 1 : 1);
      pattern.remove_prefix(what.size());
      const std::string inner = what.ends_with('(') ? Part(pattern) : "";
      const size_t as = inner.rfind(" AS ");
      sql += c == '#'      ? DialectCall(what.substr(0, what.size() - 1), inner)
             : what == "(" ? out::Cast(inner.substr(0, as), inner.substr(as + 4))
                           : Place(what[0]);
    }
    return sql;
  }

  std::string Place(char what) const {
    switch (what) {
      case '*':
        return Each(call_, Spread);
      case 't':
        return call_.window.empty() ? "min(" + Place('0') + ')' : Place('0');
      case 'd':
        return call_.distinct ? "DISTINCT " : "";
      case 'o':
        return Clause(" ORDER BY ", call_.order);
      case 'i':
        return call_.ignores_nulls ? " IGNORE NULLS" : "";
      case '@':
        return Clause(" FILTER (WHERE ", call_.filter, ")") + Clause(" OVER ", call_.window);
      case '!':
        return fmt::format(" FILTER (WHERE {}{} IS NOT NULL){}", Clause("", call_.filter, " AND "),
                           Place('0'), Clause(" OVER ", call_.window));
      case 'p':
      case 'q':
        return fmt::format(R"("bergy {} {}")", what, call_.lambda_depth);
      case 'n':
        return resolver_->Now();
      default:
        return call_.arguments[what - '0'].sql;
    }
  }

  const FunctionCall& call_;
  const Resolver* resolver_;
};

std::string Expand(std::string_view pattern, const FunctionCall& call) {
  return Expander(call, nullptr).Expand(pattern);
}

// The call, with other arguments.
FunctionCall With(FunctionCall call, std::vector<Expression> arguments) {
  call.arguments = std::move(arguments);
  return call;
}

const std::string& StringArgument(const FunctionCall& call, size_t i) {
  if (call.arguments[i].string_value) return *call.arguments[i].string_value;
  throw Unsupported("function {} is supported only with a string literal as argument {}", call.name,
                    i + 1);
}

Sql Struct(const FunctionCall& call, const Resolver& /*resolver*/) {
  const bool named = call.name == "named_struct";
  if (call.arguments.empty()) throw Unsupported("a struct with no fields is not supported");
  if (named && call.arguments.size() % 2 != 0)
    throw Invalid("named_struct takes its arguments in pairs");
  std::vector<std::string> fields;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Expression& first = call.arguments[i];
    const std::string name = named               ? StringArgument(call, i)
                             : first.needs_alias ? fmt::format("col{}", i + 1)
                                                 : first.name;
    const std::string value = Spread(named ? call.arguments[++i] : first);
    fields.push_back(value.starts_with('*') ? value : out::Name(name) + " := " + value);
  }
  return Expand("struct_pack($0)", With(call, {{Join(fields, ", ")}}));
}

Sql ZipArrays(const FunctionCall& call, const Resolver& /*resolver*/) {
  std::vector<std::string> names;
  for (const Expression& array : call.arguments)
    names.push_back(array.column.empty() ? std::to_string(names.size()) : array.name);
  return Renamed(Expand("#_arrays_zip($*)", call), names);
}

// Their last argument names a type.
Sql WithSchema(const FunctionCall& call, const Resolver& /*resolver*/) {
  const size_t place = call.name == "from_json" ? 1 : 2;
  if (call.arguments.size() <= place) return std::nullopt;
  if (call.arguments.size() > place + 1)
    throw Unsupported("function {} is not supported with options", call.name);
  FunctionCall typed = call;
  typed.arguments[place] = {"NULL::" + ParseSchema(StringArgument(call, place)).sql};
  return Expand('#' + call.name + "($*)", typed);
}

// With three arguments, the first is a unit such as DAY.
Sql WithUnit(const FunctionCall& call, const Resolver& /*resolver*/) {
  if (call.arguments.size() != 3) return std::nullopt;
  if (call.arguments[0].column.size() != 1)
    throw Invalid("{} takes a unit first, such as DAY", call.name);
  FunctionCall named = call;
  named.arguments[0] = {out::String(call.arguments[0].name)};
  return Expand('#' + call.name + "($*)", named);
}

// decode(value, match, result, ..., otherwise)
Sql Decode(const FunctionCall& call, const Resolver& /*resolver*/) {
  std::vector<Expression> parts = call.arguments;
  if (parts.size() < 3) return std::nullopt;
  for (size_t i = 1; i + 1 < parts.size(); i += 2)
    parts[i] = {fmt::format("bergy_compare('<=>', {}, {})", parts[0].sql, parts[i].sql)};
  parts.erase(parts.begin());
  return Expand("#_case($*)", With(call, std::move(parts)));
}

// A row counts if none of its values is NULL.
Sql CountRows(const FunctionCall& call, const Resolver& /*resolver*/) {
  if (call.arguments.size() < 2) return std::nullopt;
  const std::string present =
      Each(call, [](const Expression& value) { return value.sql + " IS NOT NULL"; });
  return Expand("count($dCASE WHEN least($0) THEN row($1) END)$@",
                With(call, {{present}, {JoinSql(call.arguments)}}));
}

// A second argument of true skips NULLs.
Sql Pick(const FunctionCall& given, const Resolver& /*resolver*/) {
  FunctionCall call = given;
  if (call.arguments.size() == 2 && IsAmong(call.arguments[1].name, "true false")) {
    call.ignores_nulls = call.ignores_nulls || call.arguments[1].name == "true";
    call.arguments.pop_back();
  }
  if (call.arguments.size() != 1) return std::nullopt;
  const std::string end = call.name.starts_with("last") ? "last" : "first";
  if (!call.window.empty()) return Expand(end + "_value($0$i)$@", call);
  return Expand(end + (std::exchange(call.ignores_nulls, false) ? "($0$o)$!" : "($0$o)$@"), call);
}

// percentile_cont(fraction) WITHIN GROUP (ORDER BY value), as percentile(value, fraction).
Sql OrderedPercentile(const FunctionCall& given, const Resolver& resolver) {
  if (given.order.empty()) return std::nullopt;
  FunctionCall call = given;
  std::string value = std::exchange(call.order, "");
  if (value.ends_with(" ASC")) value.resize(value.size() - 4);
  if (value.ends_with(" DESC") || value.ends_with(" FIRST") || value.ends_with(" LAST"))
    throw Unsupported("function {} is supported only in ascending order", call.name);
  call.arguments.insert(call.arguments.begin(), {value});
  return TranslateCall(call, resolver);
}

// A fourth argument makes the result from the sum.
Sql FinishedFold(const FunctionCall& call, const Resolver& resolver) {
  if (call.arguments.size() != 4) return std::nullopt;
  const std::vector<Expression>& given = call.arguments;
  const std::string sum = TranslateCall(With(call, {given.begin(), given.end() - 1}), resolver);
  return Expand("CASE WHEN $0 IS NOT NULL THEN list_transform([$1], lambda $p: $2)[1] END",
                With(call, {given[0], {sum}, given[3]}));
}

Sql Position(const FunctionCall& call, const Resolver& resolver) {
  if (!call.arguments.empty()) throw Invalid("{} takes no arguments", call.name);
  const std::string name =
      call.name == "current_catalog" ? resolver.CurrentCatalog() : resolver.CurrentNamespace();
  return Expand("$0::VARCHAR", With(call, {{out::String(name)}}));
}

// These have their first argument in several places.
Sql DrawOnce(const FunctionCall& given, const Resolver& resolver) {
  if (given.arguments.empty()) return std::nullopt;
  const Once first(given.arguments[0].sql);
  if (!first.is_drawn()) return std::nullopt;
  FunctionCall call = given;
  call.arguments[0].sql = first.sql();
  return first.Around(TranslateCall(call, resolver));
}

Sql RefuseOptions(const FunctionCall& call, const Resolver& /*resolver*/) {
  if (call.arguments.size() != 2) return std::nullopt;
  throw Unsupported("function {} is not supported with options", call.name);
}

Sql GroupingId(const FunctionCall& call, const Resolver& /*resolver*/) {
  if (!call.arguments.empty()) return std::nullopt;
  throw Unsupported("grouping_id() is not supported without arguments")
      .WithHint("give it the columns of GROUP BY");
}

// A call that no row of a table could say. It gives nothing where the tables do.
struct Special {
  std::string_view names;
  Sql (*translate)(const FunctionCall&, const Resolver&);
  std::string_view title;  // of its group, unless the tables have it too
};

constexpr auto kSpecials = std::to_array<Special>({
    {"struct named_struct", Struct, "Maps and structs"},
    {"arrays_zip", ZipArrays, "Arrays"},
    {"current_catalog current_database current_schema", Position, "The session and chance"},
    {"from_json variant_get try_variant_get", WithSchema},
    {"timestampadd date_add dateadd timestampdiff timediff datediff date_diff", WithUnit},
    {"to_json", RefuseOptions},
    {"nullif nullifzero decode", DrawOnce},
    {"decode", Decode},
    {"count", CountRows},
    {"first first_value any_value last last_value", Pick},
    {"percentile_cont percentile_disc", OrderedPercentile},
    {"aggregate reduce", FinishedFold},
    {"grouping_id", GroupingId},
});

// Any row for the name, with its group. The one for this count of arguments, if there is one.
std::pair<const Rewrite*, std::string_view> FindRewrite(std::string_view name, int64_t count = 0) {
  std::pair<const Rewrite*, std::string_view> found;
  for (const RewriteGroup& group : RewriteGroups()) {
    for (const Rewrite& rewrite : group.rewrites) {
      if (IsAmong(name, rewrite.names) && (found.first == nullptr || rewrite.arguments == count))
        found = {&rewrite, group.title};
    }
  }
  return found;
}

}  // namespace

std::string TranslateCall(const FunctionCall& call, const Resolver& resolver) {
  if (call.name.starts_with('_') || call.name.starts_with("bergy_"))
    throw NotFound("function {} does not exist", call.name);
  const int64_t count = std::ssize(call.arguments);
  const Rewrite* rewrite = FindRewrite(call.name, count).first;
  if ((rewrite != nullptr || spark::IsFunction(call.name)) &&
      std::ranges::count(call.arguments, kNamedArgument, &Expression::literal_type) > 0) {
    throw Unsupported("function {} is not supported with named arguments", call.name);
  }
  for (const Special& special : kSpecials) {
    const Sql sql =
        IsAmong(call.name, special.names) ? special.translate(call, resolver) : std::nullopt;
    if (sql) return *sql;
  }
  if (rewrite != nullptr && (rewrite->arguments == count || rewrite->arguments == kAnyCount))
    return Expander(call, &resolver).Expand(rewrite->sql);
  if (spark::IsFunction(call.name)) return Expand('#' + call.name + "($*)", call);
  if (rewrite != nullptr)
    throw Unsupported("function {} is not supported with {}", call.name, Count(count, "argument"));
  RefuseNamesake(call.name);
  return out::Name(call.name) + Expand("($d$0$o$i)$@", With(call, {{Each(call, ForEngine)}}));
}

std::string DialectCall(std::string_view name, std::string_view arguments) {
  return fmt::format("bergy_call('{}'{}{})", name, arguments.empty() ? "" : ", ", arguments);
}

std::string Renamed(const std::string& rows, const std::vector<std::string>& names) {
  std::string sql = "bergy_rename(" + rows;
  for (const std::string& name : names) sql += ", " + out::String(name);
  return sql + ')';
}

std::vector<std::string> LambdaParameters(const FunctionCall& call) {
  const Rewrite* rewrite = FindRewrite(call.name).first;
  if (rewrite == nullptr && !spark::IsFunction(call.name)) return {};
  const std::vector<std::string> lambdas =
      Split(rewrite == nullptr ? "" : rewrite->parameters, ';');
  const size_t which = rewrite == nullptr ? 0 : call.arguments.size() + 1 - rewrite->arguments;
  if (which >= lambdas.size() || lambdas[which].empty())
    throw Unsupported("function {} is not supported with a lambda there", call.name);
  return Split(Expand(lambdas[which], {.lambda_depth = call.lambda_depth}), '|');
}

bool IsAggregate(std::string_view name) { return FindRewrite(name).second == "Aggregates"; }

bool IsGenerator(std::string_view name) {
  if (name.ends_with("_outer")) return FindRewrite(name).first != nullptr;
  const auto group =
      std::ranges::find(spark::FunctionGroups(), "Generators", &spark::FunctionGroup::title);
  return std::ranges::count(group->functions, name, &spark::Function::names) > 0;
}

std::map<std::string, std::set<std::string>> SupportedFunctions() {
  std::map<std::string, std::set<std::string>> groups;
  const auto add = [&](std::string_view title, std::string_view names) {
    for (const std::string& name : Split(names, ' ')) {
      if (!title.empty() && !name.starts_with('_')) groups[std::string(title)].insert(name);
    }
  };
  for (const spark::FunctionGroup& group : spark::FunctionGroups()) {
    for (const spark::Function& function : group.functions) add(group.title, function.names);
  }
  for (const RewriteGroup& group : RewriteGroups()) {
    for (const Rewrite& rewrite : group.rewrites) add(group.title, rewrite.names);
  }
  for (const Special& special : kSpecials) add(special.title, special.names);
  return groups;
}

}  // namespace bergy::sql
