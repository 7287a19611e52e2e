#include <duckdb/execution/partition_info.hpp>

#include "duck/duck.h"
#include "duck/scan/sources.h"

namespace bergy {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

struct ScratchBinding final : duckdb::TableFunctionData {
  explicit ScratchBinding(const duckdb::ColumnDataCollection& source) : rows(source) {}
  const duckdb::ColumnDataCollection& rows;
};

struct ScratchProgress final : duckdb::GlobalTableFunctionState {
  idx_t MaxThreads() const override { return chunks; }

  idx_t chunks = 0;
  duckdb::ColumnDataParallelScanState scan;
};

struct ThreadProgress final : duckdb::LocalTableFunctionState {
  duckdb::ColumnDataLocalScanState scan{};
};

unique_ptr<duckdb::FunctionData> BindScratch(ClientContext& /*context*/,
                                             duckdb::TableFunctionBindInput& input,
                                             duckdb::vector<LogicalType>& types,
                                             duckdb::vector<duckdb::Identifier>& names) {
  const auto& scratch = Sources::Bind(input, types, names).As<Scratch>();
  types = scratch.rows->Types();
  return duckdb::make_uniq<ScratchBinding>(*scratch.rows);
}

unique_ptr<duckdb::GlobalTableFunctionState> StartScratch(ClientContext& /*context*/,
                                                          duckdb::TableFunctionInitInput& input) {
  const duckdb::ColumnDataCollection& rows = input.bind_data->Cast<ScratchBinding>().rows;
  auto progress = duckdb::make_uniq<ScratchProgress>();
  progress->chunks = std::max<idx_t>(rows.ChunkCount(), 1);
  rows.InitializeScan(progress->scan, input.column_ids);
  return progress;
}

void ScanScratch(ClientContext& /*context*/, duckdb::TableFunctionInput& input,
                 duckdb::DataChunk& output) {
  input.bind_data->Cast<ScratchBinding>().rows.Scan(
      input.global_state->Cast<ScratchProgress>().scan,
      input.local_state->Cast<ThreadProgress>().scan, output);
}

}  // namespace

duckdb::TableFunction ScratchScanFunction() {
  duckdb::TableFunction function(kScratchScanName, {LogicalType::INTEGER}, ScanScratch, BindScratch,
                                 StartScratch);
  function.projection_pushdown = true;
  function.init_local = [](auto&, auto&, auto*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<ThreadProgress>();
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(
        input.local_state->Cast<ThreadProgress>().scan.current_row_index);
  };
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    const idx_t count = data->Cast<ScratchBinding>().rows.Count();
    return duckdb::make_uniq<duckdb::NodeStatistics>(count, count);
  };
  return function;
}

}  // namespace bergy
