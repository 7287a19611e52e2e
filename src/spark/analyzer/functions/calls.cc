#include "spark/analyzer/functions/calls.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/aggregates.h"
#include "spark/analyzer/functions/generators.h"
#include "spark/analyzer/python/python.h"
#include "spark/analyzer/user_functions.h"
#include "spark/functions/function.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using plan::Expression;

std::span<const FormGroup> FormGroups() {
  static const auto groups = std::to_array<FormGroup>({
      {"", Operators()},
      {"Conditions", ConditionForms()},
      {"Casts", CastForms()},
      {"Maps and structs", StructForms()},
      {"", TypedForms()},
      {"", FrameForms()},
      {"The session and chance", SessionForms()},
      {"The session and chance", ChanceForms()},
      {"Windows of time", TimeWindowForms()},
      {"With lambdas", LambdaForms()},
  });
  return groups;
}

std::span<const CallForm* const> FormsNamed(const std::string& name) {
  static const auto index = [] {
    std::unordered_map<std::string, std::vector<const CallForm*>> all;
    for (const FormGroup& group : FormGroups()) {
      for (const CallForm& form : group.forms) {
        for (const std::string& each : Split(form.names, ' ')) all[each].push_back(&form);
      }
    }
    return all;
  }();
  const auto found = index.find(name);
  return found == index.end() ? std::span<const CallForm* const>() : found->second;
}

template <typename Node>
bool HasAny(std::span<const Expression> arguments) {
  return std::ranges::any_of(arguments,
                             [](const Expression& each) { return each.If<Node>() != nullptr; });
}

std::vector<Expression> WithoutStars(const Invocation& call) {
  std::vector<Expression> all;
  for (const Expression& argument : call.written) {
    const auto* star = argument.If<plan::Star>();
    if (star == nullptr) {
      all.push_back(argument);
    } else if (call.name == "count" && call.size() == 1 && !call.clauses.distinct &&
               star->except.empty()) {
      if (!star->qualifier.empty())
        RefuseLikeSpark(
            Invalid("count(t.*) is not allowed").WithHint("use count(*), or list the columns"));
      all.push_back({plan::Constant{1, {Kind::kInt}}});
    } else {
      std::vector<std::string> names;
      for (Expression& column : ExpandStar(call.analyzer, argument, call.site))
        names.push_back(all.emplace_back(std::move(column)).If<plan::Known>()->name);
      call.analyzer.spellings[argument.offset] = Join(names, ", ");
    }
  }
  return all;
}

Expr CallScalar(const Invocation& call) {
  const std::span<const CallForm* const> forms = FormsNamed(call.name);
  for (const CallForm* form : forms) {
    if (call.size() < form->least || call.size() > form->most) continue;
    if (Expr value = form->build(call)) return value;
  }
  if (!IsFunction(call.name)) call.RequireCount(forms[0]->least, forms[0]->most);
  return call.analyzer.Call(call.name, call.arguments());
}

}  // namespace

std::vector<Expr> Invocation::arguments() const {
  std::vector<Expr> all;
  all.reserve(size());
  for (size_t i = 0; i < size(); ++i) all.push_back((*this)[i]);
  return all;
}

std::string Invocation::ConstantText(size_t i) const {
  const Expr value = (*this)[i];
  const std::string what = fmt::format("argument {} of {}", i + 1, name);
  const Literal text = analyzer.Constant(value, what);
  if (value->type.kind == Kind::kString && !text.is_null()) return text.bytes();
  throw Invalid("{} must be a string", what).As("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE");
}

void Invocation::RequireCount(size_t least, size_t most) const {
  if (size() >= least && size() <= most) return;
  const std::string range = least == most       ? std::to_string(least)
                            : most == kAnyCount ? fmt::format("{} or more", least)
                                                : fmt::format("{} to {}", least, most);
  throw Invalid("function {} is not supported with {}", name,
                Count(std::ssize(written), "argument"))
      .WithHint("it takes " + range)
      .As("WRONG_NUM_ARGS.WITHOUT_SUGGESTION");
}

Error Invocation::Mismatch(const std::vector<Expr>& values) const {
  std::vector<std::string> types;
  for (const Expr& value : values) types.push_back(ToString(value->type));
  return Invalid("{} is not supported for ({})", name, Join(types, ", "))
      .As("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE");
}

void RefuseClauses(const plan::Call& call) {
  if (!call.clauses) return;
  if (call.clauses->window)
    throw Invalid("{} is neither an aggregate nor a window function, so it takes no OVER",
                  call.name)
        .As("UNSUPPORTED_EXPR_FOR_WINDOW");
  throw Unsupported("function {} is not supported with these clauses", call.name)
      .As("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX");
}

std::vector<Expression> ByPosition(const std::string& function, std::string_view parameters,
                                   std::span<const Expression> arguments) {
  if (!HasAny<plan::NamedArgument>(arguments)) return {arguments.begin(), arguments.end()};
  if (parameters.empty())
    throw Unsupported("function {} is not supported with named arguments", function)
        .As("NAMED_PARAMETERS_NOT_SUPPORTED");
  std::vector<std::string> names;
  std::vector<Expression> defaults;
  for (const std::string& parameter : Split(parameters, ' ')) {
    const std::vector<std::string> parts = Split(parameter, '=');
    names.push_back(parts[0]);
    defaults.push_back(parts.size() > 1 ? Expression{plan::Constant{parts[1], {Kind::kString}}}
                                        : Expression());
  }
  const std::vector<const Expression*> placed = PlaceArguments(function, names, arguments);
  if (placed[0] == nullptr)
    throw Invalid("{} needs the argument {}", function, names[0])
        .As("REQUIRED_PARAMETER_NOT_FOUND");
  std::vector<Expression> all;
  for (const Expression* argument : placed)
    all.push_back(argument != nullptr ? *argument : defaults[all.size()]);
  return all;
}

Expr AnalyzeCall(Analyzer& analyzer, const Expression& expression, const Site& site) {
  static const plan::Clauses none;
  const plan::Call& written = *expression.If<plan::Call>();
  const std::string& name = written.name;
  Invocation call{analyzer,
                  site,
                  name,
                  written.clauses ? *written.clauses : none,
                  expression.children,
                  written.is_operator};
  if (name.starts_with('_'))
    throw NotFound("function {} does not exist", name).As("UNRESOLVED_ROUTINE");
  if (IsGenerator(name)) {
    throw Invalid("{} cannot be a part of an expression, or stand in {}", name, site.clause)
        .As("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS");
  }
  std::vector<Expression> arguments;
  if (HasAny<plan::Star>(call.written) && (!call.is_operator || name == "in" || name == "struct"))
    call.written = arguments = WithoutStars(call);
  const bool is_aggregate = IsAggregateOrWindow(name);
  const bool has_patterns = call.is_operator && name.find(' ') != std::string::npos;
  if (!is_aggregate && FormsNamed(name).empty() && !IsFunction(name) && !has_patterns) {
    const auto own = written.python ? nullptr : analyzer.env.FindFunction(name);
    const PythonCode& python = own ? own->python : written.python;
    if (!own && !python) return CallEngineFunction(call);
    if (!python || python->kind != PythonFunction::Kind::kAggregate) RefuseClauses(written);
    if (own && python) analyzer.spellings[expression.offset] = python->name;
    if (python) return CallPython(call, python);
    return CallScalarFunction(analyzer, *own, call.written, site, expression.offset);
  }
  if (HasAny<plan::NamedArgument>(call.written)) {
    const Function* function = FindFunction(name);
    call.written = arguments =
        ByPosition(name, function != nullptr ? function->parameters : "", call.written);
  }
  if (is_aggregate) return CallAggregate(call);
  RefuseClauses(written);
  return has_patterns ? MatchPatterns(call) : CallScalar(call);
}

std::map<std::string, std::set<std::string>> SupportedFunctions() {
  std::map<std::string, std::set<std::string>> groups;
  const auto add = [&](std::string_view title, std::string_view names) {
    for (const std::string& name : Split(names, ' ')) {
      if (!title.empty() && !name.starts_with('_')) groups[std::string(title)].insert(name);
    }
  };
  for (const FunctionGroup& group : FunctionGroups()) {
    for (const Function& function : group.functions) add(group.title, function.names);
  }
  for (const FormGroup& group : FormGroups()) {
    for (const CallForm& form : group.forms) add(group.title, form.names);
  }
  for (const AggregateForm& form : AggregateForms()) add("Aggregates", form.names);
  for (const AggregateForm& form : PercentileForms()) add("Aggregates", form.names);
  for (const AggregateForm& form : WindowForms()) add("Windows", form.names);
  add("Arrays", "arrays_zip");
  add("Generators", kOuterGenerators);
  return groups;
}

}  // namespace bergy::spark
