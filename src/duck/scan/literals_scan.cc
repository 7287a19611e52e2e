#include "duck/scan/sources.h"
#include "duck/spark_values.h"

namespace bergy {
namespace {

struct LiteralsBinding final : duckdb::TableFunctionData {
  explicit LiteralsBinding(const std::vector<Literal::List>& source) : rows(source) {}
  const std::vector<Literal::List>& rows;
};

struct LiteralsProgress final : duckdb::GlobalTableFunctionState {
  duckdb::vector<duckdb::column_t> columns;
  size_t next_row = 0;
};

duckdb::unique_ptr<duckdb::FunctionData> BindLiterals(duckdb::ClientContext& /*context*/,
                                                      duckdb::TableFunctionBindInput& input,
                                                      duckdb::vector<LogicalType>& types,
                                                      duckdb::vector<duckdb::Identifier>& names) {
  return duckdb::make_uniq<LiteralsBinding>(
      *Sources::Bind(input, types, names).relation.If<bound::Literals>()->rows);
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> StartLiterals(
    duckdb::ClientContext& /*context*/, duckdb::TableFunctionInitInput& input) {
  auto progress = duckdb::make_uniq<LiteralsProgress>();
  progress->columns = input.column_ids;
  return progress;
}

void ScanLiterals(duckdb::ClientContext& /*context*/, duckdb::TableFunctionInput& input,
                  duckdb::DataChunk& output) {
  const std::vector<Literal::List>& rows = input.bind_data->Cast<LiteralsBinding>().rows;
  auto& progress = input.global_state->Cast<LiteralsProgress>();
  const idx_t count = std::min<idx_t>(rows.size() - progress.next_row, STANDARD_VECTOR_SIZE);
  for (idx_t row = 0; row < count; ++row) {
    const Literal::List& values = rows[progress.next_row++];
    for (idx_t i = 0; i < progress.columns.size(); ++i) {
      const duckdb::column_t column = progress.columns[i];
      WriteValue(column < values.size() ? values[column] : Literal(), output.data[i], row);
    }
  }
  output.SetChildCardinality(count);
}

}  // namespace

duckdb::TableFunction LiteralsScanFunction() {
  duckdb::TableFunction function(kLiteralsScanName, {LogicalType::INTEGER}, ScanLiterals,
                                 BindLiterals, StartLiterals);
  function.projection_pushdown = true;
  function.cardinality = [](duckdb::ClientContext&, const duckdb::FunctionData* data) {
    return duckdb::make_uniq<duckdb::NodeStatistics>(data->Cast<LiteralsBinding>().rows.size());
  };
  return function;
}

}  // namespace bergy
