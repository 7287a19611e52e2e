#include <algorithm>
#include <array>

#include "base/text.h"
#include "spark/analyzer/functions/generators.h"
#include "spark/analyzer/python/python.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/analyzer/user_functions.h"
#include "spark/plan/keywords.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

// The engine has more, but they read files inexactly, or run text as its own SQL.
constexpr auto kOfEngine = std::to_array<std::string_view>(
    {"generate_series", "unnest", "repeat", "glob", "json_each", "json_tree"});

Error Mismatch(const std::string& name, const std::vector<Expr>& values) {
  std::vector<std::string> types;
  for (const Expr& value : values) types.push_back(ToString(value->type));
  return Invalid("{} is not supported for ({})", name, Join(types, ", "))
      .As("UNEXPECTED_INPUT_TYPE");
}

// A fourth argument is a count of Spark's partitions.
bound::TableFunction Range(Analyzer& analyzer, const std::vector<Expr>& given) {
  if (given.empty() || given.size() > 4)
    throw Mismatch("range", given).As("WRONG_NUM_ARGS.WITHOUT_SUGGESTION");
  bound::TableFunction range{
      "range", {}, {bound::NewColumn("id", {.kind = Kind::kLong, .nullable = false})}};
  for (size_t i = 0; i < std::min<size_t>(given.size(), 3); ++i) {
    if (!CanCoerce(given[i]->type, {Kind::kLong})) throw Mismatch("range", given);
    Expr number = bound::Cast(given[i], {Kind::kLong});
    if (number->is_constant) {
      const Literal value = analyzer.Evaluate(number);
      if (value.is_null()) throw Mismatch("range", given);
      if (i == 2 && value.integer() == 0)
        throw Invalid("the step of range cannot be 0").As("FAILED_FUNCTION_CALL");
      number = bound::Long(value.integer());
    } else {
      RefuseLikeSpark(Invalid("the arguments of range must be constants")
                          .WithHint("explode(sequence(first, last)) takes any values")
                          .As("NON_FOLDABLE_ARGUMENT"));
    }
    range.arguments.push_back(std::move(number));
  }
  return range;
}

// Spark reserves none by default.
bound::Query KeywordRows() {
  bergy::Relation words{
      {{{}, "keyword", {Type::Kind::kString}}, {{}, "reserved", {Type::Kind::kBoolean}}}};
  for (const std::string& word : Split(kKeywords, ' '))
    words.rows.push_back({word, Literal(false)});
  return bound::RowsOf(std::move(words));
}

// FROM 'PATH' has the file's name, up to the first dot.
std::string NameOf(const plan::TableFunction& call) {
  if (!call.name.empty()) return call.name;
  const std::string& path = *call.arguments[0].text();
  const std::string file = path.substr(path.rfind('/') + 1);
  return file.substr(0, file.find('.'));
}

}  // namespace

Resolved Analyze(Analyzer& analyzer, const plan::TableFunction& node, Inputs /*inputs*/) {
  const Site site{"a table function"};
  const std::string& name = node.name;
  if (IsGenerator(name)) {
    const size_t offset = node.arguments.empty() ? 0 : node.arguments[0].offset;
    const Generator generator =
        AnalyzeGenerator(analyzer, plan::Function(name, node.arguments, offset), site);
    return {generator.Apply(bound::MakeRelation(bound::OneRow{})),
            Scope(generator.columns, {name})};
  }
  if (const PythonCode python = FindPython(analyzer, node)) {
    const bound::Query query =
        CallPythonTable(analyzer, python, node.arguments, {bound::MakeRelation(bound::OneRow{})});
    return {query.rows, Scope(query.columns, {python->name})};
  }
  const bool is_built_in = name.empty() || name == "range";
  if (const auto own = is_built_in ? nullptr : analyzer.env.FindFunction(name)) {
    const size_t offset = node.arguments.empty() ? 0 : node.arguments[0].offset;
    const bound::Query query = CallTableFunction(analyzer, *own, node.arguments, offset);
    return {query.rows, Scope(query.columns, {own->definition.name.parts.back()})};
  }
  std::vector<NamedValue> arguments;
  std::vector<Expr> values;
  for (const plan::Expression& argument : node.arguments) {
    const auto* named = argument.If<plan::NamedArgument>();
    const Expr value = analyzer.Value(named != nullptr ? argument.children[0] : argument, site);
    arguments.push_back({named != nullptr ? Lower(named->name) : "", value, argument.offset});
    if (named == nullptr) values.push_back(value);
  }
  if (const std::optional<bound::Query> files = analyzer.env.ReadFiles(name, arguments))
    return {files->rows, Scope(files->columns, {NameOf(node)})};
  if (name == "collations") throw Unsupported("collations are not supported");
  if (name == "sql_keywords") {
    if (!arguments.empty()) throw Mismatch(name, values);
    const bound::Query words = KeywordRows();
    return {words.rows, Scope(words.columns, {name})};
  }
  if (name != "range" && std::ranges::count(kOfEngine, name) == 0 && !name.starts_with("duckdb_")) {
    throw NotFound("table function {} does not exist", name)
        .WithHint("there are range, explode, read_csv, read_json and read_parquet, among others")
        .As("UNRESOLVABLE_TABLE_VALUED_FUNCTION");
  }
  if (values.size() < arguments.size())
    throw Unsupported("function {} is not supported with named arguments", name)
        .As("NAMED_PARAMETERS_NOT_SUPPORTED");
  bound::TableFunction call =
      name == "range" ? Range(analyzer, values) : bound::TableFunction{name, values};
  if (call.columns.empty()) {
    bound::TableFunction probe = call;
    for (Expr& argument : probe.arguments)
      argument = argument->is_constant ? argument : bound::Null(argument->type);
    call.columns = analyzer.env.EngineColumns(probe).value_or(call.columns);
    if (call.columns.empty()) throw Mismatch(name, values);
  }
  return {bound::MakeRelation(call), Scope(call.columns, {name})};
}

Resolved Analyze(Analyzer& analyzer, const plan::Generate& node, Inputs inputs) {
  Resolved input = analyzer.Resolve(inputs[0]);
  Generator generator =
      AnalyzeGenerator(analyzer, node.generator, {"LATERAL VIEW", &input.scope}, node.is_outer);
  generator.Rename(node.names.columns);
  input.scope.Append(Scope(generator.columns, {node.names.name}));
  return {generator.Apply(input.rows), std::move(input.scope)};
}

}  // namespace bergy::spark
