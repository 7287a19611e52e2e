#include "duck/scan/sources.h"

#include <algorithm>
#include <duckdb/main/client_context.hpp>

namespace bergy {

Sources& Sources::Of(duckdb::ClientContext& context) {
  return *context.registered_state->Get<Sources>(kSourcesKey);
}

const AttachedRows& Sources::Bind(duckdb::TableFunctionBindInput& input,
                                  duckdb::vector<duckdb::LogicalType>& types,
                                  duckdb::vector<duckdb::Identifier>& names) {
  const AttachedRows& attached =
      static_cast<Sources&>(*input.info).rows.at(input.inputs[0].GetValue<int32_t>());
  types = attached.types;
  names = attached.names;
  return attached;
}

size_t Sources::AddOperation(const bound::Expr& node) {
  const auto* call = node->If<bound::Call>();
  const auto* conversion = node->If<spark::Conversion>();
  const size_t hash =
      call != nullptr ? call->function : std::hash<std::string>()(conversion->column);
  const auto type_of = [](const bound::Expr& operand) -> const spark::DataType& {
    return operand->type;
  };
  for (auto [place, end] = operations_.equal_range(hash); place != end && !node->is_random;
       ++place) {
    const bound::Node& other = *expressions[place->second];
    if (other.operation == node->operation && other.type == node->type &&
        std::ranges::equal(other.operands, node->operands, {}, type_of, type_of)) {
      return place->second;
    }
  }
  operations_.emplace(hash, expressions.size());
  expressions.push_back(node);
  return expressions.size() - 1;
}

void Sources::Clear() {
  tables.clear();
  rows.clear();
  expressions.clear();
  operations_.clear();
}

}  // namespace bergy
