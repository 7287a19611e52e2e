// Table functions in Python.

#include <algorithm>

#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/aggregates.h"
#include "spark/analyzer/placement.h"
#include "spark/analyzer/python/python.h"
#include "spark/analyzer/user_functions.h"
#include "spark/parser/grammar.h"
#include "spark/parser/types.h"

namespace bergy::spark {
namespace {

// The evaluation type of arrow_udtf, which does not say what row a result belongs to.
constexpr int kArrowTable = 302;

const plan::Subquery* AsTable(const plan::Expression& argument) {
  if (argument.If<plan::NamedArgument>() != nullptr) return AsTable(argument.children[0]);
  const auto* table = argument.If<plan::Subquery>();
  return table != nullptr && table->kind == plan::Subquery::Kind::kTable ? table : nullptr;
}

// What a call or `analyze` asks of the table argument.
struct TableDemands {
  std::optional<plan::Window> partitioning;
  std::vector<plan::Expression> columns;  // none stands for all
};

template <typename Parse>
auto ParsedEach(const Literal& texts, const Parse& parse) {
  std::vector<std::invoke_result_t<Parse, TokenStream&>> all;
  for (const Literal& text : texts.list()) all.push_back(TokenStream::Whole(text.bytes(), parse));
  return all;
}

// Calls `analyze` as a scalar function. Its first operand has a letter for each argument: it is a
// table, a constant or a variable.
TableDemands AskAnalyze(Analyzer& analyzer, PythonFunction& function,
                        const std::vector<Expr>& arguments,
                        const std::vector<std::string>& labels) {
  std::string letters;
  std::vector<Expr> operands(1);
  for (const Expr& value : arguments) {
    letters += function.table_argument == letters.size() ? 't' : value->is_constant ? 'c' : 'v';
    operands.push_back(letters.back() == 'c' ? value : bound::Null(value->type));
  }
  operands[0] = bound::Text(letters);
  const auto asked = std::make_shared<PythonFunction>(function);
  asked->kind = PythonFunction::Kind::kAnalysis;
  static const DataType form = ParseSchema(
      "result string, pickle binary, is_whole boolean, keys array<string>, sorts array<string>, "
      "items array<string>");
  const Literal answer = analyzer.env.Evaluate(PythonCall(asked, operands, labels, form));
  const Literal::List& parts = answer.list();
  function.result = ParseSchema(parts[0].bytes());
  function.analysis = parts[1].bytes();
  TableDemands demands{.columns = ParsedEach(parts[5], ParseAliased)};
  const plan::Window window{.partitions = ParsedEach(parts[3], ParseExpression),
                            .order = ParsedEach(parts[4], ParseSortKey)};
  if (parts[2] == Literal(true) || !window.partitions.empty()) demands.partitioning = window;
  return demands;
}

Expr ChosenColumns(Analyzer& analyzer, const std::vector<plan::Expression>& items,
                   const Site& site) {
  std::vector<std::string> names;
  std::vector<Expr> values;
  for (const plan::Expression& item : items) {
    values.push_back(analyzer.Value(item, site));
    const auto* alias = item.If<plan::Alias>();
    names.push_back(alias != nullptr ? alias->names[0] : ResultName(analyzer, item));
  }
  return bound::Struct(std::move(names), std::move(values));
}

Arranged Partitioned(Analyzer& analyzer, const bound::Rel& rows, const plan::Window& window,
                     const Site& site) {
  std::vector<Expr> keys;
  for (const plan::Expression& key : window.partitions) keys.push_back(analyzer.Value(key, site));
  std::vector<bound::SortKey> order;
  for (const plan::SortKey& key : window.order)
    order.push_back(AnalyzeSortKey(key, analyzer.Value(key.value, site)));
  return InGroups(rows, std::move(keys), order);
}

}  // namespace

PythonCode FindPython(Analyzer& analyzer, const plan::TableFunction& call) {
  if (call.python || call.name.empty() || call.name == "range") return call.python;
  const std::shared_ptr<const UserFunction> own = analyzer.env.FindFunction(call.name);
  return own ? own->python : nullptr;
}

bool HasTableArgument(const plan::TableFunction& call) {
  return std::ranges::any_of(call.arguments, AsTable);
}

bound::Query CallPythonTable(Analyzer& analyzer, const PythonCode& function,
                             const std::vector<plan::Expression>& arguments, const Resolved& left,
                             bool is_outer) {
  if (function->kind != PythonFunction::Kind::kTable)
    throw Invalid("{} is not a table function", function->name).As("NOT_A_TABLE_FUNCTION");
  if (function->eval_type == kArrowTable && !left.scope.all().empty()) {
    throw Unsupported("{} takes Arrow's batches, so it cannot be LATERAL", function->name)
        .As("LATERAL_JOIN_WITH_ARROW_UDTF_UNSUPPORTED");
  }
  const auto called = std::make_shared<PythonFunction>(*function);
  called->is_outer = is_outer;
  std::vector<plan::Expression> written = arguments;
  const std::vector<std::string> labels = TakeLabels(written);
  const Checkpoint start(analyzer);
  Resolved input{left.rows};
  std::shared_ptr<const plan::Window> partitioning;
  std::vector<Expr> values;
  for (const plan::Expression& argument : written) {
    const plan::Subquery* table = AsTable(argument);
    if (table == nullptr) {
      values.push_back(analyzer.Value(argument, {"a table function", &left.scope}));
      continue;
    }
    if (std::exchange(called->table_argument, values.size())) {
      throw Unsupported("a table function can take only one table")
          .As("TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS");
    }
    input = analyzer.Resolve(*table->query);
    partitioning = table->partitioning;
    values.push_back(PythonRow(input.scope.Shown()));
  }
  if (called->table_argument || function->eval_type == kArrowTable)
    start.RefuseOuterColumns("the arguments of " + function->name);
  TableDemands demands;
  if (!called->result) demands = AskAnalyze(analyzer, *called, values, labels);
  if (partitioning && demands.partitioning) {
    throw Invalid("{} partitions its table itself, so the call cannot", function->name)
        .As("TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL");
  }
  if (partitioning) demands.partitioning = *partitioning;
  const Site site{"a table argument", &input.scope};
  if (!demands.columns.empty())
    values.at(called->table_argument.value()) = ChosenColumns(analyzer, demands.columns, site);
  const Arranged rows = demands.partitioning
                            ? Partitioned(analyzer, input.rows, *demands.partitioning, site)
                            : Arranged{input.rows};
  return PythonRows(called, rows, std::move(values), labels);
}

}  // namespace bergy::spark
