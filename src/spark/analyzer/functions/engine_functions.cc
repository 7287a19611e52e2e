// A name that Spark lacks is taken for one of the engine's functions, which alone knows its types.

#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/functions/aggregates.h"

namespace bergy::spark {
namespace {

// Spark has these, and the engine's of the same name are others.
constexpr std::string_view kNamesakes = " range collations unnest ";

Error Unknown(const std::string& name) {
  std::vector<std::string> known;
  for (const auto& [title, names] : SupportedFunctions())
    known.insert(known.end(), names.begin(), names.end());
  return NotFound("function {} does not exist, or is not supported", name)
      .WithHint(Suggestion(name, known))
      .As("UNRESOLVED_ROUTINE");
}

// The engine's lambdas are over a list that comes first, and take an item and then another or its
// place.
std::vector<Expr> ArgumentsOf(const Invocation& call) {
  const size_t depth = call.analyzer.lambdas.size();
  std::vector<Expr> arguments;
  for (size_t i = 0; i < call.size(); ++i) {
    const auto* lambda = call.written[i].If<plan::Lambda>();
    if (lambda == nullptr || i == 0 || arguments[0]->type.kind != Kind::kArray) {
      arguments.push_back(call[i]);
      continue;
    }
    const DataType& item = arguments[0]->type.children[0];
    const Expr body =
        ApplyLambda(call, i,
                    {bound::Make(bound::Parameter{depth, 0}, {}, item),
                     bound::Make(bound::Parameter{depth, 1}, {},
                                 call.name.ends_with("reduce") ? item : DataType{Kind::kLong})},
                    1);
    arguments.push_back(
        bound::Make(bound::Lambda{depth, lambda->parameters.size()}, {body}, body->type));
  }
  return arguments;
}

// Asks about the call on no rows, with a column in the place of all that is not constant.
DataType ResultType(const Invocation& call, EngineFunction kind, const std::vector<Expr>& given) {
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
  const bound::Rel rows = bound::MakeRelation(std::move(none));
  bound::Summary summary = bound::SummaryOf(call.name, arguments, {});
  summary.over.emplace();
  const bound::Query query =
      kind < EngineFunction::kAggregate
          ? bound::Select(rows, {bound::NativeCall(call.name, arguments, {})})
          : bound::Query{bound::MakeRelation(bound::Window{{summary}}, {rows}), {summary.result}};
  std::optional<DataType> type = call.analyzer.env.EngineType(query);
  if (!type) throw call.Mismatch(given);
  return *std::move(type);
}

}  // namespace

Expr CallEngineFunction(const Invocation& call) {
  if (kNamesakes.find(' ' + call.name + ' ') != std::string_view::npos)
    throw Unsupported("function {} is not supported", call.name);
  const std::optional<EngineFunction> kind = call.analyzer.env.FindEngineFunction(call.name);
  if (!kind) throw Unknown(call.name);
  const plan::Clauses& clauses = call.clauses;
  if (*kind < EngineFunction::kAggregate) {
    if (clauses.distinct || clauses.filter || clauses.window || !clauses.order.empty())
      throw Unsupported("function {} is not supported with these clauses", call.name);
    const std::vector<Expr> arguments = ArgumentsOf(call);
    return bound::Make(bound::Native{call.name, kind == EngineFunction::kRandom}, arguments,
                       ResultType(call, *kind, arguments));
  }
  if (kind == EngineFunction::kWindow && !clauses.window)
    throw Invalid("{} is a window function, so it needs OVER", call.name);
  Summarizer summarizer(call);
  bound::Summary summary = bound::SummaryOf(call.name, summarizer.arguments,
                                            ResultType(call, *kind, summarizer.arguments));
  summary.order = summarizer.order;
  return summarizer.Add(std::move(summary));
}

}  // namespace bergy::spark
