#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <duckdb/execution/partition_info.hpp>

#include "base/text.h"
#include "duck/arrow/arrow_import.h"
#include "duck/scan/frame.h"
#include "duck/scan/sources.h"
#include "duck/spark_values.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

constexpr int64_t kRowsInPart = int64_t{32} * STANDARD_VECTOR_SIZE;

struct FrameBinding final : duckdb::TableFunctionData {
  explicit FrameBinding(Frame& source) : frame(source) {}
  Frame& frame;
};

// Some of a batch, which one thread converts.
struct Part final : duckdb::LocalTableFunctionState {
  std::shared_ptr<arrow::RecordBatch> batch;
  int64_t next = 0;
  int64_t end = 0;
  idx_t number = 0;
  ArrowImporter importer;
};

struct FrameProgress final : duckdb::GlobalTableFunctionState {
  idx_t MaxThreads() const override { return MAX_THREADS; }

  // Returns false at the end of the rows.
  bool Deal(Part& part) {
    const std::scoped_lock lock(mutex);
    while (!batch || dealt == batch->num_rows()) {
      // A stream that has ended or failed must not be asked again.
      const auto open = std::exchange(reader, nullptr);
      batch = open ? CheckArrow(open->Next()) : nullptr;
      if (!batch) return false;
      reader = open;
      dealt = 0;
    }
    if (part.batch != batch) part.importer.ForgetDictionaries();
    part.batch = batch;
    part.next = dealt;
    part.end = dealt = std::min(dealt + kRowsInPart, batch->num_rows());
    part.number = parts++;
    return true;
  }

  duckdb::vector<duckdb::column_t> columns;
  std::mutex mutex;
  std::shared_ptr<arrow::RecordBatchReader> reader;
  std::shared_ptr<arrow::RecordBatch> batch;
  int64_t dealt = 0;
  idx_t parts = 0;
};

unique_ptr<duckdb::FunctionData> BindFrame(ClientContext& /*context*/,
                                           duckdb::TableFunctionBindInput& input,
                                           duckdb::vector<LogicalType>& types,
                                           duckdb::vector<duckdb::Identifier>& names) {
  return duckdb::make_uniq<FrameBinding>(Sources::Bind(input, types, names).As<Frame>());
}

unique_ptr<duckdb::GlobalTableFunctionState> StartFrame(ClientContext& /*context*/,
                                                        duckdb::TableFunctionInitInput& input) {
  auto progress = duckdb::make_uniq<FrameProgress>();
  progress->columns = input.column_ids;
  progress->reader = Guarded([&] { return input.bind_data->Cast<FrameBinding>().frame.Open(); });
  return progress;
}

void Fill(FrameProgress& progress, Part& part, duckdb::DataChunk& output) {
  if (part.next == part.end && !progress.Deal(part)) return;
  const idx_t count = std::min<idx_t>(part.end - part.next, STANDARD_VECTOR_SIZE);
  for (size_t i = 0; i < progress.columns.size(); ++i) {
    const auto column = static_cast<int>(progress.columns[i]);
    Within("column " + part.batch->column_name(column), [&] {
      part.importer.Import(*part.batch->column(column), part.next, count, output.data[i]);
    });
  }
  part.next += static_cast<int64_t>(count);
  output.SetChildCardinality(count);
}

void ScanFrame(ClientContext& /*context*/, duckdb::TableFunctionInput& input,
               duckdb::DataChunk& output) {
  Guarded([&] {
    Fill(input.global_state->Cast<FrameProgress>(), input.local_state->Cast<Part>(), output);
  });
}

}  // namespace

bound::Query RowsOf(const std::shared_ptr<Frame>& frame) {
  std::vector<bound::Column> columns;
  std::set<std::string> seen;
  for (const auto& field : frame->schema()->fields()) {
    if (field->name().empty()) throw Invalid("a column of the data has no name");
    if (!seen.insert(Lower(field->name())).second)
      throw Invalid("the data has two columns called {}", field->name());
    columns.push_back(bound::NewColumn(field->name(), ToDataType(ImportedType(*field))));
  }
  return {bound::MakeRelation(bound::External{frame, columns}), columns};
}

duckdb::TableFunction FrameScanFunction() {
  duckdb::TableFunction function(kFrameScanName, {LogicalType::INTEGER}, ScanFrame, BindFrame,
                                 StartFrame);
  function.projection_pushdown = true;
  function.init_local = [](auto&, auto&, auto*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<Part>();
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<Part>().number);
  };
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    // A stream is taken to be large, so that a join does not hold all of it.
    const idx_t count = data->Cast<FrameBinding>().frame.row_count().value_or(100'000'000);
    return duckdb::make_uniq<duckdb::NodeStatistics>(count);
  };
  return function;
}

}  // namespace bergy
