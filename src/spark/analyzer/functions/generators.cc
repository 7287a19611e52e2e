#include "spark/analyzer/functions/generators.h"

#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/calls.h"
#include "spark/analyzer/placement.h"
#include "spark/functions/function.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

constexpr std::string_view kOuter = "_outer";

std::vector<Expr> GeneratorArguments(Analyzer& analyzer, const plan::Expression& call,
                                     const std::string& name, const Site& site) {
  const char* parameters = name.ends_with("explode") && name != "variant_explode" ? "collection"
                           : name == "stack" || name == "json_tuple"              ? ""
                                                                                  : "input";
  std::vector<Expr> arguments;
  for (const plan::Expression& argument : ByPosition(name, parameters, call.children)) {
    for (const plan::Expression& each : argument.If<plan::Star>() != nullptr
                                            ? ExpandStar(analyzer, argument, site)
                                            : std::vector{argument})
      arguments.push_back(analyzer.Value(each, site));
  }
  if (name != "json_tuple" && !arguments.empty() && arguments[0]->type.kind == Kind::kNull)
    throw Invalid("{} is not supported for (void)", name)
        .As("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE");
  return arguments;
}

// Spark converts none of these functions' arguments.
void RequireExactTypes(const std::string& name, const std::vector<Expr>& arguments,
                       const DataType& row) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const DataType& type = arguments[i]->type;
    if (name == "json_tuple" && type.kind != Kind::kString) {
      RefuseLikeSpark(Invalid("json_tuple takes strings, not {}", ToString(type))
                          .As("DATATYPE_MISMATCH.NON_STRING_TYPE"));
    }
    if (name != "stack" || i == 0 || type.kind == Kind::kNull) continue;
    if (const DataType& column = row.children[(i - 1) % row.children.size()]; type != column) {
      RefuseLikeSpark(
          Invalid("a column of stack cannot mix {} and {}", ToString(type), ToString(column))
              .WithHint("CAST its values to one type")
              .As("DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES"));
    }
  }
}

}  // namespace

bool IsGenerator(std::string_view name) {
  static const auto names = [] {
    std::vector<std::string> all = Split(kOuterGenerators, ' ');
    for (const Function& function :
         std::ranges::find(FunctionGroups(), "Generators", &FunctionGroup::title)->functions)
      all.emplace_back(function.names);
    return all;
  }();
  return std::ranges::count(names, name) > 0 && !name.starts_with('_');
}

bool IsGenerator(const plan::Expression& expression) {
  const auto* call = expression.If<plan::Call>();
  return call != nullptr && IsGenerator(call->name);
}

void Generator::Rename(const std::vector<std::string>& names) {
  if (!names.empty() && names.size() != columns.size()) {
    RefuseLikeSpark(
        Invalid("the function gives {}, not {}", Count(std::ssize(columns), "column"), names.size())
            .As("UDTF_ALIAS_NUMBER_MISMATCH"));
  }
  for (size_t i = 0; i < std::min(names.size(), columns.size()); ++i) columns[i].name = names[i];
}

bound::Rel Generator::Apply(bound::Rel input) const {
  input = bound::MakeRelation(bound::Unnest{items, item}, {input});
  if (columns[0].id == item.id) return input;
  bound::Project fields;
  for (const bound::Column& column : columns)
    fields.items.push_back({column, bound::MemberOf(bound::Ref(item), fields.items.size())});
  return bound::MakeRelation(std::move(fields), {input});
}

Generator AnalyzeGenerator(Analyzer& analyzer, const plan::Expression& call, const Site& site,
                           bool is_outer) {
  return Placed(call.offset, [&] {
    if (!IsGenerator(call))
      throw Invalid("LATERAL VIEW takes a generator, such as explode")
          .As("UNSUPPORTED_GENERATOR.NOT_GENERATOR");
    RefuseClauses(*call.If<plan::Call>());
    std::string name = call.If<plan::Call>()->name;
    if (name.ends_with(kOuter)) {
      name.resize(name.size() - kOuter.size());
      is_outer = true;
    }
    const std::vector<Expr> arguments = GeneratorArguments(analyzer, call, name, site);
    const bool is_plain =
        name == "explode" && arguments.size() == 1 && arguments[0]->type.kind == Kind::kArray;
    Generator generator{is_plain ? arguments[0] : analyzer.Call(name, arguments)};
    if (is_outer) generator.items = analyzer.Call(kOuter, {generator.items});
    generator.item = bound::NewColumn("col", generator.items->type.children[0]);
    RequireExactTypes(name, arguments, generator.item.type);
    if (is_plain) generator.columns = {generator.item};
    for (size_t i = 0; !is_plain && i < generator.item.type.children.size(); ++i) {
      generator.columns.push_back(bound::NewColumn(
          generator.item.type.names[i], bound::MemberOf(bound::Ref(generator.item), i)->type));
    }
    if (name == "posexplode") generator.columns[0].type.nullable = is_outer;
    return generator;
  });
}

}  // namespace bergy::spark
