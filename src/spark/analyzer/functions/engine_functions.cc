// A name that Spark lacks is taken for one of the engine's functions, which alone knows its types.

#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/functions/aggregates.h"

namespace bergy::spark {
namespace {

// Bergy has no such functions, whatever the engine has by these names.
void RefuseMissing(const std::string& name) {
  if (name == "unnest")
    throw Unsupported("function unnest is not supported").WithHint("use explode");
  if (name == "java_method" || name == "reflect" || name == "try_reflect")
    throw Unsupported("function {} is not supported, since it needs a JVM", name);
  if (name == "collate")
    throw Unsupported("collations are not supported")
        .WithHint("strings compare by their bytes; compare lower(text) to ignore case");
}

Error Unknown(const std::string& name) {
  std::vector<std::string> known;
  for (const auto& [title, names] : SupportedFunctions())
    known.insert(known.end(), names.begin(), names.end());
  return NotFound("function {} does not exist, or is not supported", name)
      .WithHint(Suggestion(name, known))
      .As("UNRESOLVED_ROUTINE");
}

// The engine's lambdas are over a list that comes first. They take an item and its place, and those
// that fold take the result so far before those.
Expr LambdaOf(const Invocation& call, size_t argument, const DataType& item) {
  const size_t depth = call.analyzer.lambdas.size();
  std::vector<DataType> types = {item, {Kind::kLong}};
  if (call.name.ends_with("reduce")) {
    const DataType start = call.size() > 2 ? call[2]->type : item;
    types.insert(types.begin(), Wider(start, item).value_or(start));
  }
  std::vector<Expr> parameters;
  for (const DataType& type : types)
    parameters.push_back(bound::Make(bound::Parameter{depth, parameters.size()}, {}, type));
  const Expr body = ApplyLambda(call, argument, parameters, 1);
  const size_t count = call.written[argument].If<plan::Lambda>()->parameters.size();
  return bound::Make(bound::Lambda{depth, count}, {body}, body->type);
}

// Puts the names of those that have one in `function`.
std::vector<Expr> ArgumentsOf(const Invocation& call, bound::Native& function) {
  std::vector<Expr> arguments;
  for (const plan::Expression& written : call.written) {
    const size_t i = arguments.size();
    if (const auto* named = written.If<plan::NamedArgument>()) {
      function.labels.push_back(named->name);
      arguments.push_back(call.analyzer.Value(written.children[0], call.site));
    } else if (!function.labels.empty()) {
      throw Invalid("an argument with no name cannot follow one that has a name")
          .As("UNEXPECTED_POSITIONAL_ARGUMENT")
          .At(written.offset);
    } else if (written.If<plan::Lambda>() != nullptr && i > 0 &&
               arguments[0]->type.kind == Kind::kArray) {
      arguments.push_back(LambdaOf(call, i, arguments[0]->type.children[0]));
    } else {
      arguments.push_back(call[i]);
    }
  }
  return arguments;
}

// Asks about the call on no rows, with a column in the place of all that is not constant.
DataType ResultType(
    const Invocation& call, const std::vector<Expr>& given,
    const std::function<bound::Query(const bound::Rel&, const std::vector<Expr>&)>& query) {
  bound::Literals none{{}, std::make_shared<std::vector<Literal::List>>()};
  std::vector<Expr> arguments;
  for (const Expr& argument : given) {
    arguments.push_back(bound::Substitute(argument, [&](const Expr& part) -> Expr {
      const auto* parameter = part->If<bound::Parameter>();
      const bool varies = part->If<bound::Reference>() != nullptr ||
                          part->If<bound::Subquery>() != nullptr ||
                          (parameter != nullptr && parameter->depth < call.analyzer.lambdas.size());
      return varies ? bound::Ref(none.columns.emplace_back(bound::NewColumn("value", part->type)))
                    : nullptr;
    }));
  }
  std::optional<DataType> type =
      call.analyzer.env.EngineType(query(bound::MakeRelation(std::move(none)), arguments));
  if (!type) throw call.Mismatch(given);
  return *std::move(type);
}

}  // namespace

Expr CallEngineFunction(const Invocation& call) {
  RefuseMissing(call.name);
  const std::optional<EngineFunction> kind = call.analyzer.env.FindEngineFunction(call.name);
  if (!kind) throw Unknown(call.name);
  const plan::Clauses& clauses = call.clauses;
  if (*kind < EngineFunction::kAggregate) {
    if (clauses.distinct || clauses.filter || clauses.window || !clauses.order.empty())
      throw Unsupported("function {} is not supported with these clauses", call.name);
    bound::Native function{call.name, kind == EngineFunction::kRandom};
    const std::vector<Expr> arguments = ArgumentsOf(call, function);
    const auto select = [&](const bound::Rel& rows, const std::vector<Expr>& values) {
      return bound::Select(rows, {bound::Make(function, values, {})});
    };
    return bound::Make(function, arguments, ResultType(call, arguments, select));
  }
  if (kind == EngineFunction::kWindow && !clauses.window)
    throw Invalid("{} is a window function, so it needs OVER", call.name);
  Summarizer summarizer(call);
  const auto window = [&](const bound::Rel& rows, const std::vector<Expr>& values) {
    bound::Summary probe = bound::SummaryOf(call.name, values, {});
    probe.over = {.order = {{bound::Long(0)}}};
    return bound::Query{bound::MakeRelation(bound::Window{{probe}}, {rows}), {probe.result}};
  };
  bound::Summary summary = bound::SummaryOf(call.name, summarizer.arguments,
                                            ResultType(call, summarizer.arguments, window));
  summary.order = summarizer.order;
  return summarizer.Add(std::move(summary));
}

}  // namespace bergy::spark
