#include <duckdb/execution/partition_info.hpp>

#include "duck/duck.h"
#include "duck/scan/scratch_rows.h"
#include "duck/scan/sources.h"

namespace bergy {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

struct ScratchBinding final : duckdb::TableFunctionData {
  explicit ScratchBinding(const Scratch& source) : rows(*source.rows), wanted(source.wanted) {}
  const duckdb::ColumnDataCollection& rows;
  const std::vector<bool>& wanted;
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
  return duckdb::make_uniq<ScratchBinding>(scratch);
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
  const auto& binding = input.bind_data->Cast<ScratchBinding>();
  auto& all = input.global_state->Cast<ScratchProgress>().scan;
  auto& own = input.local_state->Cast<ThreadProgress>().scan;
  while (binding.rows.Scan(all, own, output) && !binding.wanted.empty()) {
    duckdb::SelectionVector kept(output.size());
    idx_t count = 0;
    for (idx_t row = 0; row < output.size(); ++row) {
      kept.set_index(count, row);
      count += binding.wanted[own.current_row_index + row] ? 1 : 0;
    }
    if (count > 0) return output.Slice(kept, count);
  }
}

const Scratch& ScratchOf(const bound::Rel& scratch) {
  return static_cast<const Scratch&>(*scratch->If<bound::External>()->source);
}

}  // namespace

int64_t CountScratchRows(const bound::Rel& scratch) {
  return static_cast<int64_t>(ScratchOf(scratch).rows->Count());
}

bound::Rel SomeScratchRows(const bound::Rel& scratch, std::vector<bool> wanted) {
  const auto some = std::make_shared<Scratch>();
  some->rows = ScratchOf(scratch).rows;
  some->wanted = std::move(wanted);
  return bound::MakeRelation(bound::External{some, scratch->If<bound::External>()->columns});
}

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
