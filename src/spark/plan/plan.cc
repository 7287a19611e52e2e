#include <algorithm>

#include "base/text.h"
#include "iceberg/evolve/layout_change.h"
#include "spark/plan/relation.h"

namespace bergy::plan {

std::string Name::ToString() const {
  std::vector<std::string> quoted(parts.size());
  std::ranges::transform(parts, quoted.begin(), QuoteName);
  return bergy::Join(quoted, ".");
}

const std::string* Expression::text() const {
  const auto* constant = If<Constant>();
  const bool is_text = constant != nullptr && constant->type.kind == spark::Kind::kString;
  return is_text ? constant->value.If<std::string>() : nullptr;
}

bool Expression::IsWord(std::string_view word) const {
  const auto* column = If<Column>();
  return column != nullptr && column->parts.size() == 1 && EqualsIgnoreCase(column->parts[0], word);
}

Expression Aliased(Expression value, std::string name) {
  const size_t offset = value.offset;
  return {Alias{{std::move(name)}}, Operands(std::move(value)), offset};
}

Expression TextOf(std::string text, size_t offset) {
  return {Constant{std::move(text), {spark::Kind::kString}}, {}, offset};
}

Expression Operator(std::string name, std::vector<Expression> operands, size_t offset) {
  return {Call{std::move(name), nullptr, true}, std::move(operands), offset};
}

Expression Function(std::string name, std::vector<Expression> arguments, size_t offset) {
  return {Call{std::move(name)}, std::move(arguments), offset};
}

Relation Above(Relation input, Relation::Node node, size_t offset) {
  Relation relation{std::move(node), {}, offset};
  relation.inputs.push_back(std::move(input));
  return relation;
}

}  // namespace bergy::plan
