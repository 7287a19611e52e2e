#include <algorithm>

#include "spark/analyzer/functions/aggregates.h"
#include "spark/analyzer/python/python.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

DataType PythonType(DataType type) {
  using enum DataType::Kind;
  if (type.kind == kMonths || type.kind == kCalendar || type.kind == kSpatial)
    throw Unsupported("a Python function cannot take or give type {}", ToString(type));
  if (type.kind == kUuid) type.kind = kString;
  if (type.is_nanoseconds()) type.kind = type.is_zoned() ? kInstant : kLocal;
  for (DataType& part : type.children) part = PythonType(std::move(part));
  return type;
}

Expr AggregateInPython(Invocation call, const PythonCode& function,
                       std::vector<std::string> labels) {
  if (call.clauses.distinct || call.clauses.ignores_nulls || !call.clauses.order.empty() ||
      call.clauses.filter) {
    throw Unsupported("function {} is not supported with these clauses", function->name)
        .As("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX");
  }
  call.RequireCount(1, kAnyCount);
  Summarizer summarizer(call);
  const Expr row = ForPython(PythonRow(summarizer.arguments));
  const DataType list = AsNullable(ArrayOf(row->type));
  const Expr rows = summarizer.is_window() ? bound::Null(list) : summarizer.Of("list", {row}, list);
  const Expr result = PythonCall(function, {rows}, std::move(labels), *function->result);
  return summarizer.is_window() ? summarizer.Of(kPythonWindow, {result, row}, result->type)
                                : result;
}

}  // namespace

std::vector<std::string> TakeLabels(std::vector<plan::Expression>& arguments) {
  std::vector<std::string> labels;
  for (plan::Expression& argument : arguments) {
    const auto* named = argument.If<plan::NamedArgument>();
    if (named == nullptr && !labels.empty() && !labels.back().empty()) {
      throw Invalid("an argument with no name cannot follow one that has a name")
          .As("UNEXPECTED_POSITIONAL_ARGUMENT");
    }
    if (named != nullptr && std::ranges::count(labels, named->name) > 0) {
      throw Invalid("argument {} is given twice", named->name)
          .As("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE");
    }
    labels.push_back(named != nullptr ? named->name : "");
    if (named != nullptr) argument = plan::Expression(std::move(argument.children[0]));
  }
  return labels;
}

Expr ForPython(const Expr& value) { return bound::Cast(value, PythonType(value->type)); }

Expr PythonCall(const PythonCode& function, std::vector<Expr> operands,
                std::vector<std::string> labels, const DataType& type) {
  // What a transform gives may depend on how its rows fall into batches.
  const bool is_random =
      !function->is_deterministic || function->kind == PythonFunction::Kind::kTransform;
  std::ranges::transform(operands, operands.begin(), ForPython);
  return bound::Make(bound::Native{function->name, is_random, std::move(labels), function},
                     std::move(operands), AsNullable(PythonType(type)));
}

Expr PythonRow(const std::vector<bound::Column>& columns) {
  std::vector<std::string> names;
  for (const bound::Column& column : columns) names.push_back(column.name);
  return bound::Struct(std::move(names), bound::Refs(columns));
}

Expr PythonRow(std::vector<Expr> values) {
  std::vector<std::string> names;
  while (names.size() < values.size()) names.push_back(fmt::format("_{}", names.size()));
  return bound::Struct(std::move(names), std::move(values));
}

Arranged InGroups(bound::Rel rows, std::vector<Expr> keys,
                  const std::vector<bound::SortKey>& order) {
  std::vector<bound::Column> columns;
  std::vector<bound::SortKey> all;
  for (Expr& key : keys) {
    key = bound::Ref(columns.emplace_back(bound::Compute(rows, key, "key")));
    all.push_back({key});
  }
  RequireComparable(columns);
  all.insert(all.end(), order.begin(), order.end());
  // Only after a sort do the rows come as one stream. Those of a UNION, for one, come as several.
  if (all.empty() && rows->If<bound::Sort>() == nullptr) {
    bound::Summary number = bound::SummaryOf("row_number", {}, {Kind::kLong});
    number.over.emplace();
    all.push_back({bound::Ref(number.result)});
    rows = bound::MakeRelation(bound::Window{{number}}, {rows});
  }
  return {all.empty() ? rows : bound::Sorted(rows, std::move(all)),
          keys.empty() ? bound::Boolean(true) : PythonRow(std::move(keys))};
}

bound::Query PythonRows(const PythonCode& function, const Arranged& input,
                        std::vector<Expr> arguments, std::vector<std::string> labels) {
  const DataType& row = *function->result;
  if (row.kind != Kind::kStruct)
    throw Invalid("the result of {} must be a struct, not {}", function->name, ToString(row));
  arguments.insert(arguments.begin(), input.key);
  const Expr call = PythonCall(function, std::move(arguments), std::move(labels), ArrayOf(row));
  const bound::Unnest each{call, bound::NewColumn(function->name, call->type.children[0])};
  bound::Query result{bound::MakeRelation(each, {input.rows})};
  std::vector<Expr> fields;
  while (fields.size() < row.names.size())
    fields.push_back(bound::MemberOf(bound::Ref(each.item), fields.size()));
  if (!fields.empty()) result = bound::Select(result.rows, fields);
  for (size_t i = 0; i < fields.size(); ++i) result.columns[i].name = row.names[i];
  return result;
}

Expr CallPython(const Invocation& written, const PythonCode& function) {
  if (function->gives_rows()) {
    throw Invalid("{} gives rows, so it cannot be a part of an expression", function->name)
        .As("NOT_A_SCALAR_FUNCTION");
  }
  std::vector<plan::Expression> arguments(written.written.begin(), written.written.end());
  std::vector<std::string> labels = TakeLabels(arguments);
  const Invocation call{written.analyzer, written.site, function->name, written.clauses, arguments};
  if (function->kind == PythonFunction::Kind::kAggregate)
    return AggregateInPython(call, function, std::move(labels));
  return PythonCall(function, call.arguments(), std::move(labels), *function->result);
}

}  // namespace bergy::spark
