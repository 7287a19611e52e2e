#include <duckdb/execution/partition_info.hpp>

#include "duck/duck.h"
#include "duck/scan/sources.h"

namespace bergy {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

struct Binding final : duckdb::TableFunctionData {
  explicit Binding(const duckdb::ColumnDataCollection& source) : rows(source) {}
  const duckdb::ColumnDataCollection& rows;
};

struct Progress final : duckdb::GlobalTableFunctionState {
  idx_t MaxThreads() const override { return chunks; }

  idx_t chunks = 0;
  duckdb::ColumnDataParallelScanState scan;
};

struct ThreadProgress final : duckdb::LocalTableFunctionState {
  duckdb::ColumnDataLocalScanState scan{};
};

unique_ptr<duckdb::FunctionData> Bind(ClientContext& /*context*/,
                                      duckdb::TableFunctionBindInput& input,
                                      duckdb::vector<LogicalType>& types,
                                      duckdb::vector<duckdb::Identifier>& names) {
  const auto& scratch = Sources::Bind(input, types, names).As<Scratch>();
  types = scratch.rows->Types();
  return duckdb::make_uniq<Binding>(*scratch.rows);
}

unique_ptr<duckdb::GlobalTableFunctionState> Start(ClientContext& /*context*/,
                                                   duckdb::TableFunctionInitInput& input) {
  const duckdb::ColumnDataCollection& rows = input.bind_data->Cast<Binding>().rows;
  auto progress = duckdb::make_uniq<Progress>();
  progress->chunks = std::max<idx_t>(rows.ChunkCount(), 1);
  rows.InitializeScan(progress->scan, input.column_ids);
  return progress;
}

void Scan(ClientContext& /*context*/, duckdb::TableFunctionInput& input,
          duckdb::DataChunk& output) {
  input.bind_data->Cast<Binding>().rows.Scan(input.global_state->Cast<Progress>().scan,
                                             input.local_state->Cast<ThreadProgress>().scan,
                                             output);
}

}  // namespace

duckdb::TableFunction ScratchScanFunction() {
  duckdb::TableFunction function(kScratchScanName, {LogicalType::INTEGER}, Scan, Bind, Start);
  function.projection_pushdown = true;
  function.init_local = [](auto&, auto&, auto*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<ThreadProgress>();
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(
        input.local_state->Cast<ThreadProgress>().scan.current_row_index);
  };
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    const idx_t count = data->Cast<Binding>().rows.Count();
    return duckdb::make_uniq<duckdb::NodeStatistics>(count, count);
  };
  return function;
}

}  // namespace bergy
