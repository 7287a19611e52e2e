#include "base/text.h"
#include "frontends/connect/decode/decoder.h"
#include "spark/parser/grammar.h"
#include "spark/parser/types.h"

namespace bergy::connect {
namespace {

using Wire = proto::Expression;

// Dots separate the parts of a column's name, and backquotes protect them.
std::vector<std::string> PartsOf(const std::string& name) {
  std::vector<std::string> parts(1);
  bool is_quoted = false;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '`' && is_quoted && name[i + 1] == '`') {
      parts.back() += name[i++];
    } else if (name[i] == '`') {
      is_quoted = !is_quoted;
    } else if (name[i] == '.' && !is_quoted) {
      parts.emplace_back();
    } else {
      parts.back() += name[i];
    }
  }
  if (is_quoted)
    throw Invalid("the name {} lacks a closing backquote", name)
        .As("INVALID_ATTRIBUTE_NAME_SYNTAX");
  return parts;
}

template <typename Node>
std::optional<plan::FrameId> FrameOf(const Node& node) {
  return node.has_plan_id() ? std::optional(plan::FrameId{node.plan_id()}) : std::nullopt;
}

plan::Star StarOf(const Wire::UnresolvedStar& star) {
  std::vector<std::string> qualifier = PartsOf(star.unparsed_target());
  qualifier.pop_back();
  return {.qualifier = std::move(qualifier), .frame = FrameOf(star)};
}

// A pattern is in backquotes, maybe after a qualifier. Anything else is a name.
plan::Expression PatternOf(const Wire::UnresolvedRegex& regex) {
  const std::string& text = regex.col_name();
  const size_t open = text.find('`');
  if (open + 1 >= text.size() || open == std::string::npos || !text.ends_with('`'))
    return {plan::Column{PartsOf(text), FrameOf(regex)}};
  std::vector<std::string> qualifier = PartsOf(text.substr(0, open));
  qualifier.pop_back();
  return {plan::Star{.qualifier = std::move(qualifier),
                     .pattern = text.substr(open + 1, text.size() - open - 2)}};
}

plan::Expression CallOf(Decoder& decoder, const Wire::UnresolvedFunction& function) {
  const std::string name = Lower(function.function_name());
  plan::Call call{name == "==" ? "=" : name};
  if (function.is_distinct())
    call.clauses = std::make_shared<plan::Clauses>(plan::Clauses{.distinct = true});
  std::vector<plan::Expression> arguments = decoder.Expressions(function.arguments());
  // SQL has a word for the unit, where a client has a string.
  if ((name == "timestampadd" || name == "timestampdiff") && !arguments.empty() &&
      arguments[0].text() != nullptr)
    arguments[0] = decoder.Column(*arguments[0].text());
  // And a clause for what is here a last argument.
  const size_t flag = name == "nth_value" ? 2 : name == "lag" || name == "lead" ? 3 : 0;
  if (flag > 0 && arguments.size() == flag + 1) {
    const bool ignores = function.arguments(static_cast<int>(flag)).literal().boolean();
    call.clauses = std::make_shared<plan::Clauses>(plan::Clauses{.ignores_nulls = ignores});
    arguments.pop_back();
  }
  return {std::move(call), std::move(arguments)};
}

// An offset's sign says which way it goes.
plan::FrameBound BoundOf(Decoder& decoder, const Wire::Window::WindowFrame::FrameBoundary& edge,
                         plan::FrameBound::Kind unbounded) {
  using enum plan::FrameBound::Kind;
  if (!edge.has_value()) return {edge.has_unbounded() ? unbounded : kCurrentRow};
  plan::Expression distance = decoder.Expression(edge.value());
  auto* constant = std::get_if<plan::Constant>(&distance.node);
  if (constant == nullptr || !constant->type.is_integral() || constant->value.is_null() ||
      constant->value.integer() >= 0)
    return {kFollowing, std::move(distance)};
  constant->value = -std::max(constant->value.integer(), -INT64_MAX);
  return {kPreceding, std::move(distance)};
}

plan::Expression WindowOf(Decoder& decoder, const Wire::Window& wire) {
  plan::Expression function = decoder.Expression(wire.window_function());
  auto* call = std::get_if<plan::Call>(&function.node);
  if (call == nullptr)
    throw Invalid("only a function can be over a window").As("UNSUPPORTED_EXPR_FOR_WINDOW");
  plan::Clauses clauses = call->clauses ? *call->clauses : plan::Clauses();
  plan::Window& window = clauses.window.emplace();
  window.partitions = decoder.Expressions(wire.partition_spec());
  window.order = decoder.Order(wire.order_spec());
  if (const auto& frame = wire.frame_spec(); wire.has_frame_spec()) {
    window.frame = plan::Frame{frame.frame_type() == Wire::Window::WindowFrame::FRAME_TYPE_ROW,
                               BoundOf(decoder, frame.lower(), plan::FrameBound::Kind::kFirstRow),
                               BoundOf(decoder, frame.upper(), plan::FrameBound::Kind::kLastRow)};
  }
  call->clauses = std::make_shared<plan::Clauses>(std::move(clauses));
  return function;
}

}  // namespace

size_t Decoder::Place() {
  constexpr int64_t kMostNodes = 1'000'000;
  if (++nodes_ > kMostNodes) throw Invalid("the plan has more than {} parts", kMostNodes);
  return texts_.Skip();
}

plan::Expression Decoder::Expression(const Wire& expression) {
  plan::Expression decoded = Unplaced(expression);
  if (decoded.offset == 0) decoded.offset = Place();
  return decoded;
}

std::vector<plan::Expression> Decoder::Expressions(const Repeated<Wire>& expressions) {
  std::vector<plan::Expression> all;
  all.reserve(expressions.size());
  for (const Wire& each : expressions) all.push_back(Expression(each));
  return all;
}

plan::Expression Decoder::Constant(const Wire::Literal& literal) {
  return {ConstantOf(literal), {}, Place()};
}

plan::Expression Decoder::Column(const std::string& name) {
  if (name == "*") return {plan::Star{}, {}, Place()};
  return {plan::Column{PartsOf(name)}, {}, Place()};
}

std::vector<plan::Expression> Decoder::Columns(const Repeated<std::string>& names) {
  std::vector<plan::Expression> all;
  for (const std::string& name : names) all.push_back(Column(name));
  return all;
}

std::vector<plan::SortKey> Decoder::Order(const Repeated<Wire::SortOrder>& keys) {
  std::vector<plan::SortKey> order;
  for (const Wire::SortOrder& key : keys) {
    order.push_back({Expression(key.child()),
                     key.direction() == Wire::SortOrder::SORT_DIRECTION_DESCENDING,
                     key.null_ordering() == Wire::SortOrder::SORT_NULLS_FIRST});
  }
  return order;
}

plan::Expression Decoder::Alias(const Wire::Alias& alias) {
  if (alias.name().empty()) throw Invalid("an alias has no name");
  plan::Alias names{{alias.name().begin(), alias.name().end()}};
  if (alias.has_metadata() && !alias.metadata().empty()) names.metadata = alias.metadata();
  plan::Expression value = Expression(alias.expr());
  if (value.If<plan::Alias>() != nullptr) value = plan::Expression(std::move(value.children[0]));
  return {std::move(names), plan::Operands(std::move(value)), Place()};
}

plan::Expression Decoder::Subquery(const proto::SubqueryExpression& subquery) {
  using enum plan::Subquery::Kind;
  using Kinds = proto::SubqueryExpression;
  constexpr int kDeepest = 64;
  const auto found = references_.find(subquery.plan_id());
  if (found == references_.end()) throw Invalid("a subquery's DataFrame is not in the plan");
  const spark::Setting deeper(subqueries_, subqueries_ + 1);
  if (subqueries_ > kDeepest) throw Invalid("subqueries nest deeper than {}", kDeepest);
  const auto type = subquery.subquery_type();
  plan::Subquery node{type == Kinds::SUBQUERY_TYPE_EXISTS      ? kExists
                      : type == Kinds::SUBQUERY_TYPE_IN        ? kIn
                      : type == Kinds::SUBQUERY_TYPE_TABLE_ARG ? kTable
                                                               : kScalar,
                      std::make_shared<plan::Relation>(Relation(*found->second)),
                      fmt::format("#{}", subquery.plan_id())};
  if (const auto& options = subquery.table_arg_options();
      !options.partition_spec().empty() || options.with_single_partition()) {
    plan::Window partitioning{.partitions = Expressions(options.partition_spec())};
    partitioning.order = Order(options.order_spec());
    node.partitioning = std::make_shared<plan::Window>(std::move(partitioning));
  }
  return {std::move(node), Expressions(subquery.in_subquery_values())};
}

plan::Expression Decoder::Unplaced(const Wire& expression) {
  switch (expression.expr_type_case()) {
    case Wire::kLiteral:
      return Constant(expression.literal());
    case Wire::kUnresolvedAttribute: {
      const auto& column = expression.unresolved_attribute();
      return {plan::Column{PartsOf(column.unparsed_identifier()), FrameOf(column)}};
    }
    case Wire::kUnresolvedNamedLambdaVariable: {
      const auto& parts = expression.unresolved_named_lambda_variable().name_parts();
      if (parts.empty()) throw Invalid("a lambda's parameter has no name");
      return {plan::Column{{parts.begin(), parts.end()}}};
    }
    case Wire::kUnresolvedStar:
      return {StarOf(expression.unresolved_star())};
    case Wire::kUnresolvedRegex:
      return PatternOf(expression.unresolved_regex());
    case Wire::kUnresolvedFunction:
      return CallOf(*this, expression.unresolved_function());
    case Wire::kCallFunction: {
      const proto::CallFunction& call = expression.call_function();
      const std::string name = spark::FunctionName(TableName(call.function_name()).parts);
      return plan::Function(name, Expressions(call.arguments()));
    }
    case Wire::kExpressionString:
      return Parsed(texts_.Add(expression.expression_string().expression()), spark::ParseAliased);
    case Wire::kAlias:
      return Alias(expression.alias());
    case Wire::kCast: {
      const Wire::Cast& cast = expression.cast();
      plan::Cast node{cast.has_type() ? TypeOf(cast.type()) : spark::ParseSchema(cast.type_str()),
                      cast.eval_mode() == Wire::Cast::EVAL_MODE_TRY};
      return {std::move(node), plan::Operands(Expression(cast.expr()))};
    }
    case Wire::kSortOrder:
      throw Invalid("asc and desc are only for what sorts, such as orderBy");
    case Wire::kLambdaFunction: {
      plan::Lambda lambda;
      for (const auto& parameter : expression.lambda_function().arguments())
        lambda.parameters.push_back(parameter.name_parts().empty() ? "" : parameter.name_parts(0));
      return {std::move(lambda),
              plan::Operands(Expression(expression.lambda_function().function()))};
    }
    case Wire::kWindow:
      return WindowOf(*this, expression.window());
    case Wire::kUnresolvedExtractValue: {
      const auto& part = expression.unresolved_extract_value();
      return {plan::Subscript{},
              plan::Operands(Expression(part.child()), Expression(part.extraction()))};
    }
    case Wire::kUpdateFields: {
      const Wire::UpdateFields& update = expression.update_fields();
      auto operands = plan::Operands(Expression(update.struct_expression()),
                                     plan::Expression{plan::Column{PartsOf(update.field_name())}});
      if (update.has_value_expression()) operands.push_back(Expression(update.value_expression()));
      return plan::Operator("update_fields", std::move(operands));
    }
    case Wire::kNamedArgumentExpression: {
      const auto& named = expression.named_argument_expression();
      return {plan::NamedArgument{named.key()}, plan::Operands(Expression(named.value()))};
    }
    case Wire::kCommonInlineUserDefinedFunction:
      return DecodePython(*this, expression.common_inline_user_defined_function());
    case Wire::kSubqueryExpression:
      return Subquery(expression.subquery_expression());
    default:
      throw Refused(expression, expression.expr_type_case());
  }
}

}  // namespace bergy::connect
