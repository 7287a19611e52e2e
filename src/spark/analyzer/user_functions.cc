#include "spark/analyzer/user_functions.h"

#include <algorithm>

#include "base/text.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

using Slot = plan::CreateFunction::Slot;

constexpr int64_t kLargestRepeated = 100;

bool IsTable(const UserFunction& function) {
  return std::holds_alternative<plan::Relation>(function.definition.body);
}

Expr DefaultOf(Analyzer& inner, const Slot& parameter) {
  const Expr value = inner.Value(parameter.default_value->tree, {"a default"});
  if (!value->has_subquery) return bound::Cast(value, parameter.type);
  throw Invalid("the default of {} cannot have a subquery", parameter.name)
      .As("USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_EXPRESSION");
}

// One for each parameter, in its type. Null stands for its default.
std::vector<Expr> Arguments(Analyzer& analyzer, const UserFunction& function,
                            std::span<const plan::Expression> written, const Site& site) {
  const std::vector<Slot>& parameters = function.definition.parameters;
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Slot::name);
  const auto miscounted = [&] {
    return Invalid("{}({}) cannot take {}", function.name, Join(names, ", "),
                   Count(std::ssize(written), "argument"))
        .As("WRONG_NUM_ARGS.WITHOUT_SUGGESTION");
  };
  if (written.size() > parameters.size()) throw miscounted();
  std::vector<const plan::Expression*> placed = PlaceArguments(function.name, names, written);
  placed.resize(parameters.size());
  std::vector<Expr> values(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (placed[i] != nullptr) {
      values[i] = Placed(placed[i]->offset, [&] {
        return bound::Cast(analyzer.Value(*placed[i], site), parameters[i].type);
      });
    } else if (!parameters[i].default_value) {
      throw miscounted().WithHint("it needs " + names[i]);
    }
  }
  return values;
}

// The parameters of one call, as its body sees them.
class Parameters {
 public:
  // A constant goes into the body as it is, so that it can skip files, and so does a column.
  Parameters(Analyzer& inner, const UserFunction& function, std::vector<Expr> values) {
    const std::vector<Slot>& slots = function.definition.parameters;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (!values[i]) values[i] = DefaultOf(inner, slots[i]);
    }
    inner.function = Lower(function.definition.name.parts.back());
    for (size_t i = 0; i < slots.size(); ++i) {
      const Expr& value = values[i];
      if (value->is_constant) {
        // It has the parameter's type, and not just the digits that were written.
        const auto* literal = value->If<bound::Constant>();
        inner.constants[Lower(slots[i].name)] =
            literal != nullptr ? bound::ConstantOf(literal->value, value->type) : value;
        continue;
      }
      const auto* own = value->If<bound::Reference>();
      const bound::Column column = own != nullptr
                                       ? bound::Column{own->id, slots[i].name, value->type}
                                       : bound::NewColumn(slots[i].name, value->type);
      if (own == nullptr) computed.items.push_back({column, value});
      scope.Add({column, {inner.function}});
    }
  }

  bool Any(bool (*test)(const bound::Node&)) const {
    return std::ranges::any_of(computed.items, [&](const auto& item) { return test(*item.value); });
  }

  // `body`, with what `value` gives for the position of each computed parameter.
  Expr Fill(const Expr& body, const std::function<Expr(size_t)>& value) const {
    return bound::Substitute(body, [&](const Expr& part) -> Expr {
      const auto* column = part->If<bound::Reference>();
      for (size_t i = 0; column != nullptr && i < computed.items.size(); ++i) {
        if (computed.items[i].column.id == column->id) return value(i);
      }
      return nullptr;
    });
  }

  bound::Rel Row() const {
    return bound::MakeRelation(computed, {bound::MakeRelation(bound::OneRow{})});
  }

  Scope scope;
  bound::Project computed;
};

// Subqueries that are written alike differ by the constants that each call puts into them.
Expr Unspelled(const Expr& value) {
  return bound::Substitute(value, [](const Expr& part) -> Expr {
    const auto* subquery = part->If<bound::Subquery>();
    if (subquery == nullptr) return nullptr;
    bound::Subquery unique = *subquery;
    unique.spelling.clear();
    std::vector<Expr> operands(part->operands.size());
    std::ranges::transform(part->operands, operands.begin(), Unspelled);
    return bound::Make(std::move(unique), std::move(operands), part->type, part->offset);
  });
}

Expr ScalarBody(Analyzer& inner, const UserFunction& function, const Scope& parameters) {
  const plan::CreateFunction& definition = function.definition;
  const Expr value = Unspelled(
      inner.Value(std::get<plan::Expression>(definition.body), {"a function's body", &parameters}));
  return definition.results.empty() ? value : bound::Cast(value, definition.results[0].type);
}

bound::Query TableBody(Analyzer& inner, const UserFunction& function, const Scope& parameters,
                       bool& is_correlated) {
  bound::Query query;
  is_correlated =
      inner
          .Correlated(
              {"a function's body", &parameters},
              [&] { query = inner.Query(std::get<plan::Relation>(function.definition.body)); })
          .uses_nearest;
  const std::vector<Slot>& results = function.definition.results;
  if (results.empty()) return query;
  if (results.size() != query.columns.size()) {
    throw Invalid("it returns {}, but its query has {}", Count(std::ssize(results), "column"),
                  query.columns.size())
        .As("USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH");
  }
  bound::Project casts;
  for (size_t i = 0; i < results.size(); ++i) {
    const Expr value = bound::Cast(bound::Ref(query.columns[i]), results[i].type);
    query.columns[i] = bound::NewColumn(results[i].name, value->type);
    casts.items.push_back({query.columns[i], value});
  }
  query.rows = bound::MakeRelation(std::move(casts), {query.rows});
  return query;
}

// The engine would draw it once for all the rows that agree in what the subquery takes from them.
void RefuseRandom(const Parameters& parameters, const Expr& body) {
  if (parameters.Any([](const bound::Node& value) { return value.is_random; }) || body->is_random)
    throw Unsupported("a random value and a subquery are not supported together here");
}

// A subquery can use only columns, so the arguments become those of a row of their own.
Expr OverRow(const Parameters& parameters, const Expr& body) {
  RefuseRandom(parameters, body);
  std::vector<bound::Column> outer;
  const auto use = [&](bound::ColumnId id) {
    const auto is_it = [&](const bound::Item& item) { return item.column.id == id; };
    if (std::ranges::none_of(parameters.computed.items, is_it) &&
        std::ranges::count(outer, id, &bound::Column::id) == 0) {
      outer.push_back({id});
    }
  };
  for (const bound::Item& item : parameters.computed.items) bound::ForEachColumn(item.value, use);
  bound::ForEachColumn(body, use);
  return bound::Make(bound::Subquery{bound::Subquery::Kind::kScalar,
                                     bound::Select(parameters.Row(), {body}), std::move(outer)},
                     {}, AsNullable(body->type));
}

// A depth that none of the value's lambdas has, so that they hide no parameter at that depth.
size_t FreeDepth(const Expr& value) {
  const auto* lambda = value->If<bound::Lambda>();
  size_t depth = lambda != nullptr ? lambda->depth + 1 : 0;
  for (const Expr& operand : value->operands) depth = std::max(depth, FreeDepth(operand));
  return depth;
}

// The arguments are computed once, as the one item of an array that the body is mapped over.
Expr OverItem(const Parameters& parameters, const Expr& body, size_t depth) {
  std::vector<std::string> names;
  std::vector<Expr> values;
  for (const auto& [column, value] : parameters.computed.items) {
    names.push_back(column.name);
    values.push_back(value);
  }
  const Expr one = bound::MapItems(
      bound::CallOf("array", {bound::Struct(std::move(names), std::move(values))}), depth,
      [&](const Expr& item, const Expr& /*place*/) {
        return parameters.Fill(body, [&](size_t i) { return bound::MemberOf(item, i); });
      });
  return bound::NativeCall("list_extract", {one, bound::Long(1)}, body->type);
}

}  // namespace

std::vector<const plan::Expression*> PlaceArguments(const std::string& function,
                                                    const std::vector<std::string>& names,
                                                    std::span<const plan::Expression> arguments) {
  std::vector<const plan::Expression*> placed;
  bool any_named = false;
  for (const plan::Expression& argument : arguments) {
    const auto* named = argument.If<plan::NamedArgument>();
    if (named == nullptr && any_named)
      throw Invalid("an argument without a name cannot follow one with a name")
          .As("UNEXPECTED_POSITIONAL_ARGUMENT")
          .At(argument.offset);
    any_named = named != nullptr;
    const auto is_meant = [&](const std::string& name) {
      return EqualsIgnoreCase(name, named->name);
    };
    const size_t place =
        any_named ? std::ranges::find_if(names, is_meant) - names.begin() : placed.size();
    if (any_named && place == names.size()) {
      throw Invalid("{}({}) has no argument {}", function, Join(names, ", "), named->name)
          .WithHint(Suggestion(named->name, names))
          .As("UNRECOGNIZED_PARAMETER_NAME")
          .At(argument.offset);
    }
    placed.resize(std::max(placed.size(), place + 1));
    if (std::exchange(placed[place], any_named ? argument.children.data() : &argument) != nullptr) {
      throw Invalid("argument {} is given twice", named->name)
          .As("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE")
          .At(argument.offset);
    }
  }
  return placed;
}

Expr CallScalarFunction(Analyzer& analyzer, const UserFunction& function,
                        std::span<const plan::Expression> arguments, const Site& site,
                        size_t offset) {
  if (IsTable(function)) {
    throw Invalid("{} is a table function", function.name)
        .WithHint("call it in FROM")
        .As("NOT_A_SCALAR_FUNCTION");
  }
  const std::vector<Expr> values = Arguments(analyzer, function, arguments, site);
  Expr result;
  analyzer.env.Enter(function, offset, [&](Analyzer& inner) {
    const size_t depth = analyzer.lambdas.size();
    inner.lambdas.resize(depth);
    const Parameters parameters(inner, function, values);
    const bool has_subquery =
        parameters.Any([](const bound::Node& value) { return value.has_subquery; });
    const bool is_costly = parameters.Any(
        [](const bound::Node& value) { return value.is_random || value.size > kLargestRepeated; });
    Expr body = ScalarBody(inner, function, parameters.scope);
    if (parameters.computed.items.empty()) {
      result = std::move(body);
    } else if (has_subquery || body->has_subquery) {
      result = OverRow(parameters, body);
    } else if (is_costly) {
      result = OverItem(parameters, body, std::max(depth, FreeDepth(body)));
    } else {
      result = parameters.Fill(body, [&](size_t i) { return parameters.computed.items[i].value; });
    }
  });
  return result;
}

bound::Query CallTableFunction(Analyzer& analyzer, const UserFunction& function,
                               std::span<const plan::Expression> arguments, size_t offset) {
  if (!IsTable(function)) {
    throw Invalid("{} is not a table function", function.name).As("NOT_A_TABLE_FUNCTION");
  }
  const std::vector<Expr> values = Arguments(analyzer, function, arguments, {"a table function"});
  bound::Query query;
  analyzer.env.Enter(function, offset, [&](Analyzer& inner) {
    const Parameters parameters(inner, function, values);
    if (!analyzer.outer.empty()) RefuseRandom(parameters, bound::Null());
    bool is_lateral = false;
    query = TableBody(inner, function, parameters.scope, is_lateral);
    if (!is_lateral || parameters.computed.items.empty()) return;
    query.rows = bound::MakeRelation(bound::Join{bound::Join::Kind::kInner, nullptr, true},
                                     {parameters.Row(), query.rows});
  });
  return query;
}

std::vector<bound::Column> ResultOf(Analyzer& analyzer, const UserFunction& function) {
  std::vector<bound::Column> columns;
  analyzer.env.Enter(function, function.definition.name.offset, [&](Analyzer& inner) {
    std::vector<Expr> values;
    for (const Slot& parameter : function.definition.parameters) {
      if (parameter.default_value) DefaultOf(inner, parameter);
      values.push_back(bound::Ref(bound::NewColumn(parameter.name, parameter.type)));
    }
    const Parameters parameters(inner, function, values);
    bool is_correlated = false;
    columns = IsTable(function)
                  ? TableBody(inner, function, parameters.scope, is_correlated).columns
                  : bound::Select(ScalarBody(inner, function, parameters.scope)).columns;
  });
  return columns;
}

size_t SessionParts(const plan::Name& name) {
  const auto is = [&](size_t i, const char* word) {
    return i + 1 < name.parts.size() && EqualsIgnoreCase(name.parts[i], word);
  };
  return is(0, "system") && is(1, "session") ? 2 : is(0, "session") ? 1 : 0;
}

std::pair<Expr, size_t> FindVariable(Analyzer& analyzer, const plan::Name& name) {
  const auto& constants = analyzer.constants;
  const bool is_qualified = name.parts.size() > 1 && Lower(name.parts[0]) == analyzer.function;
  for (const size_t skipped : {size_t{is_qualified}, size_t{0}}) {
    const auto found = constants.find(Lower(name.parts[skipped]));
    if (found != constants.end()) return {found->second, skipped + 1};
  }
  for (const size_t skipped : {SessionParts(name), size_t{0}}) {
    if (Expr value = analyzer.env.Variable(Lower(name.parts[skipped]))) return {value, skipped + 1};
  }
  return {};
}

}  // namespace bergy::spark
