#include "duck/duck.h"
#include "duck/scan/sources.h"

namespace bergy {
namespace {

struct Binding final : duckdb::TableFunctionData {
  explicit Binding(const Relation& source) : relation(source) {}
  const Relation& relation;
};

struct Progress final : duckdb::GlobalTableFunctionState {
  duckdb::vector<duckdb::column_t> columns;
  size_t next_row = 0;
};

duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::ClientContext& /*context*/,
                                              duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types,
                                              duckdb::vector<duckdb::Identifier>& names) {
  const Relation& relation =
      input.info->Cast<Sources>().relations.at(input.inputs[0].GetValue<int32_t>());
  for (const Field& column : relation.columns) {
    types.push_back(Guarded([&] { return ToDuck(column.type); }));
    names.emplace_back(column.name);
  }
  return duckdb::make_uniq<Binding>(relation);
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> Start(duckdb::ClientContext& /*context*/,
                                                           duckdb::TableFunctionInitInput& input) {
  auto progress = duckdb::make_uniq<Progress>();
  progress->columns = input.column_ids;
  return progress;
}

void Scan(duckdb::ClientContext& /*context*/, duckdb::TableFunctionInput& input,
          duckdb::DataChunk& output) {
  const Relation& relation = input.bind_data->Cast<Binding>().relation;
  auto& progress = input.global_state->Cast<Progress>();
  const idx_t count =
      std::min<idx_t>(relation.rows.size() - progress.next_row, STANDARD_VECTOR_SIZE);
  for (idx_t row = 0; row < count; ++row) {
    const Literal::List& values = relation.rows[progress.next_row++];
    for (idx_t i = 0; i < progress.columns.size(); ++i) {
      const duckdb::column_t column = progress.columns[i];
      output.data[i].Append(ToDuck(values.at(column), relation.columns[column].type));
    }
  }
  output.SetChildCardinality(count);
}

}  // namespace

duckdb::TableFunction RelationScanFunction() {
  duckdb::TableFunction function(kRelationScanName, {LogicalType::INTEGER}, Scan, Bind, Start);
  function.projection_pushdown = true;
  return function;
}

}  // namespace bergy
