#include "duck/engine.h"

#include <algorithm>
#include <duckdb/main/query_result_stream.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <limits>
#include <utility>

#include "duck/arrow/arrow_result.h"
#include "duck/arrow/spark_form.h"
#include "duck/binding.h"
#include "duck/database.h"
#include "duck/explain/explain.h"
#include "duck/extensions.h"
#include "duck/functions/sequences.h"
#include "duck/print/printer.h"
#include "duck/query_errors.h"
#include "duck/render.h"
#include "duck/scan/delete_loader.h"
#include "duck/spark_values.h"

namespace bergy {
namespace {

using Rows = duckdb::ResultStreamBase;
using Statement = duckdb::unique_ptr<duckdb::SQLStatement>;
using ChunkConsumer = std::function<void(duckdb::DataChunk&)>;

constexpr int64_t kWrittenBatchBytes = 4 << 20;
constexpr int64_t kStreamedBatchBytes = 8 << 20;
constexpr int64_t kCollectedBatchBytes = 64 << 20;
// To keep their order, all threads but one must hold a row group's worth of rows, or else wait.
constexpr int64_t kAheadPerThread = 128 << 20;
constexpr int64_t kMostAhead = 1 << 30;

// One query, from when it is printed until it has ended.
class Running {
 public:
  explicit Running(DuckDatabase& database)
      : database_(database), usual_ahead_(database.context().config.max_streaming_buffer_size) {
    database.ThrowIfInterrupted();
    database.zone();
    LoadExtensions(database.instance);
  }

  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() {
    database_.sources->Clear();
    database_.context().config.max_streaming_buffer_size = usual_ahead_;
    if (usual_threads_) database_.UseThreads(*usual_threads_);
  }

  // Call it between printing the query and submitting it.
  void FitThreads() const {
    if (std::ranges::none_of(database_.sources->expressions, HasSequence)) return;
    usual_threads_ = database_.sources->workers.count;
    database_.UseThreads(1);
  }

  Printer printer(bool untyped = false) const {
    const auto& disabled = database_.config().options.disabled_optimizers;
    return {*database_.sources, !disabled.contains(duckdb::OptimizerType::FILTER_PUSHDOWN),
            untyped};
  }

  // Calls `consume` with each chunk of rows, and first `begin` once the query is known to start
  // well.
  template <typename Format = duckdb::ChunkFormat>
  void Stream(Statement statement, const std::function<void(typename Format::T&)>& consume,
              const std::function<void(const Rows&)>& begin = {},
              const duckdb::shared_ptr<Format>& format = nullptr) const {
    FitThreads();
    WithQueryErrors([&] {
      duckdb::unique_ptr<duckdb::QueryResult> submitted =
          database_.connection.Submit(std::move(statement), duckdb::QueryParameters(format));
      if (submitted->HasError()) ThrowQueryError(submitted->GetErrorObject());
      duckdb::QueryResultStream<Format> result(std::move(submitted));
      for (bool first = true;; first = false) {
        const auto rows = Fetch(result);
        if (result.HasError()) ThrowQueryError(result.GetErrorObject());
        database_.ThrowIfInterrupted();
        if (first && begin) begin(result);
        if (!rows) return;
        consume(*rows);
        if (database_.tick) database_.tick();
      }
    });
  }

  void Stream(const bound::Query& query, const ChunkConsumer& consume,
              const std::function<void(const Rows&)>& begin = {}) const {
    Stream(printer().Statement(query), consume, begin);
  }

  // The query's threads wait while `most_ahead` bytes are yet to be consumed.
  void StreamBatches(const bound::Query& query, BatchForm form, int64_t most_ahead,
                     const BatchConsumer& consume) const {
    duckdb::ClientContext& context = database_.context();
    context.config.max_streaming_buffer_size = std::max<idx_t>(usual_ahead_, most_ahead);
    Stream<ArrowResult>(printer().Statement(query), consume, {},
                        duckdb::make_shared_ptr<ArrowResult>(context, std::move(form)));
  }

 private:
  // The next rows, or null at the end. DuckDB's own Fetch spins while other threads have the work.
  template <typename Format>
  duckdb::unique_ptr<typename Format::T> Fetch(duckdb::QueryResultStream<Format>& rows) const {
    using enum duckdb::QueryResultState;
    for (duckdb::unique_ptr<typename Format::T> chunk;;) {
      if (IsTerminal(rows.TryFetch(chunk)) || chunk) return chunk;
      if (const auto state = rows.ExecuteTask(); state == BLOCKED || state == NO_TASKS_AVAILABLE)
        rows.WaitForTask();
      if (database_.tick) database_.tick();
    }
  }

  DuckDatabase& database_;
  idx_t usual_ahead_;
  mutable std::optional<size_t> usual_threads_;
};

}  // namespace

std::shared_ptr<arrow::Schema> ResultSchema(const std::vector<bound::Column>& columns,
                                            ArrowDialect dialect) {
  return dialect == ArrowDialect::kSpark ? SparkSchemaOf(columns) : ArrowResult::SchemaOf(columns);
}

Engine::Engine() : database_(std::make_unique<DuckDatabase>()) {}
Engine::~Engine() = default;

void Engine::Run(const bound::Query& query, ResultSink& sink) {
  const auto begin = [&](const Rows& /*result*/) {
    std::vector<ResultColumn> columns;
    columns.reserve(query.columns.size());
    for (const bound::Column& column : query.columns)
      columns.push_back({column.name, column.type.is_numeric()});
    sink.Begin(columns);
  };
  const auto render = [&](duckdb::DataChunk& chunk) {
    std::vector<Cells> rows(chunk.size());
    for (size_t i = 0; i < query.columns.size(); ++i) {
      Cells cells =
          Render(chunk.data[i], chunk.size(), query.columns[i].type, zone(), sink.format());
      for (idx_t row = 0; row < chunk.size(); ++row) rows[row].push_back(std::move(cells[row]));
    }
    for (Cells& row : rows) sink.Row(std::move(row));
  };
  Running(*database_).Stream(query, render, begin);
  sink.End();
}

void Engine::Export(const bound::Query& query, const std::vector<Field>& fields,
                    const BatchConsumer& consume) {
  const int64_t bytes = std::min(kWrittenBatchBytes, writer_memory() / 32);
  // A thread that has to wait has rows to encode instead.
  const auto others = static_cast<int64_t>(workers().count) - 1;
  Running(*database_)
      .StreamBatches(query, BatchForm::ForTable(fields, bytes, !database_->IsShortOfMemory()),
                     std::min(others * kAheadPerThread / 4, writer_memory() / 8), consume);
}

void Engine::ExportResult(const bound::Query& query, const BatchConsumer& consume,
                          ArrowDialect dialect) {
  const auto others = static_cast<int64_t>(workers().count) - 1;
  const int64_t ahead =
      std::min({others * kAheadPerThread, kMostAhead, database_->memory_limit / 8});
  const int64_t bytes = std::min(kStreamedBatchBytes, database_->memory_limit / 64);
  BatchForm form = dialect == ArrowDialect::kSpark
                       ? SparkFormFor(query.columns, bytes)
                       : ArrowResult::FormFor(query.columns, ResultSchema(query.columns), bytes);
  Running(*database_).StreamBatches(query, std::move(form), ahead, consume);
}

arrow::RecordBatchVector Engine::CollectResult(const bound::Query& query,
                                               std::shared_ptr<arrow::Schema> schema) {
  arrow::RecordBatchVector batches;
  Running(*database_)
      .StreamBatches(query,
                     ArrowResult::FormFor(query.columns, std::move(schema), kCollectedBatchBytes),
                     std::numeric_limits<int64_t>::max(),
                     [&](const auto& batch) { batches.push_back(batch); });
  return batches;
}

void Engine::ForEachRow(const bound::Query& query,
                        const std::function<void(const Literal::List&)>& visit) {
  Literal::List values(query.columns.size());
  Running(*database_).Stream(query, [&](duckdb::DataChunk& rows) {
    std::vector<ValueReader> readers;
    readers.reserve(values.size());
    for (size_t i = 0; i < values.size(); ++i) readers.emplace_back(rows.data[i]);
    for (idx_t row = 0; row < rows.size(); ++row) {
      for (size_t i = 0; i < values.size(); ++i) values[i] = readers[i].At(row);
      visit(values);
    }
  });
}

void Engine::ForEachBlock(const bound::Query& query,
                          const std::function<void(const Numbers&)>& visit) {
  Numbers columns(query.columns.size());
  std::vector<std::vector<int64_t>> blocks(columns.size());
  Running(*database_).Stream(query, [&](duckdb::DataChunk& rows) {
    for (size_t i = 0; i < columns.size(); ++i) {
      rows.data[i].Flatten();
      const auto* values = duckdb::FlatVector::GetData<int64_t>(rows.data[i]);
      const duckdb::ValidityMask& valid = duckdb::FlatVector::Validity(rows.data[i]);
      blocks[i].resize(rows.size());
      for (idx_t row = 0; row < rows.size(); ++row)
        blocks[i][row] = valid.RowIsValid(row) ? values[row] : -1;
      columns[i] = blocks[i];
    }
    visit(columns);
  });
}

Literal::List Engine::FirstRow(const bound::Query& query) {
  Literal::List first;
  ForEachRow({bound::First(query.rows, 1), query.columns},
             [&](const Literal::List& row) { first = row; });
  return first;
}

Literal Engine::Evaluate(const bound::Expr& value) {
  if (const auto* constant = value->If<bound::Constant>()) return constant->value;
  return FirstRow(bound::Select(value))[0];
}

bound::Query Engine::Materialize(const bound::Query& query) {
  const auto scratch = std::make_shared<Scratch>();
  std::vector<bound::Column> columns = bound::Copies(query.columns);
  columns.push_back(bound::NewColumn("number", {.kind = spark::Kind::kLong, .nullable = false}));
  duckdb::DataChunk numbered;
  const auto begin = [&](const Rows& result) {
    duckdb::vector<LogicalType> types = result.GetTypes();
    types.resize(query.columns.size());
    types.emplace_back(LogicalType::BIGINT);
    scratch->rows = std::make_unique<duckdb::ColumnDataCollection>(database_->context(), types);
    numbered.InitializeEmpty(types);
  };
  const auto append = [&](duckdb::DataChunk& rows) {
    for (size_t i = 0; i < query.columns.size(); ++i) numbered.data[i].Reference(rows.data[i]);
    numbered.data.back().Sequence(static_cast<int64_t>(scratch->rows->Count()), 1, rows.size());
    numbered.SetChildCardinality(rows.size());
    scratch->rows->Append(numbered);
  };
  Running(*database_).Stream(query, append, begin);
  return {bound::MakeRelation(bound::External{scratch, columns}), columns};
}

Condition Engine::Analyze(const bound::Rel& rows, const bound::Expr& condition,
                          const std::vector<Field>& columns) {
  const bound::Query query{bound::Where(rows, condition)};
  const Running running(*database_);
  return WithQueryErrors([&] {
    return BindCondition(database_->context(), running.printer().Statement(query), columns);
  });
}

std::string Engine::Explain(const bound::Query& query, bool analyze) {
  const Running running(*database_);
  std::string text;
  running.Stream(
      duckdb::make_uniq<duckdb::ExplainStatement>(
          running.printer().Statement(query),
          analyze ? duckdb::ExplainType::EXPLAIN_ANALYZE : duckdb::ExplainType::EXPLAIN_STANDARD,
          duckdb::ProfilerPrintFormat::JSON()),
      [&](duckdb::DataChunk& rows) { text = rows.data.back().GetValue(0).ToString(); });
  return DescribePlan(text, analyze, *database_->sources);
}

void Engine::ReadDeletedPositions(const TableState& table, const std::vector<ScanTask>& tasks,
                                  const std::function<void(const ScanTask&, PositionSet)>& visit) {
  // A failed query leaves DuckDB's own flag raised until the next one, and the readers heed it.
  database_->context().ClearInterrupt();
  DeleteLoader loader(database_->context(), table, tasks);
  for (const ScanTask& task : tasks) {
    ThrowIfInterrupted();
    visit(task, WithQueryErrors([&] { return loader.Positions(task); }).value_or(PositionSet()));
  }
}

std::optional<spark::EngineFunction> Engine::FindFunction(const std::string& name) {
  WantAllExtensions();
  const Running running(*database_);
  return FindDuckFunction(database_->context(), name);
}

std::optional<spark::DataType> Engine::TypeOf(const bound::Query& call) {
  const Running running(*database_);
  const auto columns = BindColumns(database_->context(), running.printer(true).Statement(call));
  return columns ? std::optional(columns->at(0).type) : std::nullopt;
}

std::optional<std::vector<bound::Column>> Engine::ColumnsOf(const bound::TableFunction& call) {
  WantAllExtensions();
  const Running running(*database_);
  return BindColumns(database_->context(), running.printer().AllColumnsOf(call));
}

int64_t Engine::rows_scanned() const { return database_->sources->rows_scanned; }

int64_t Engine::rows_planned() const { return database_->sources->rows_planned; }

void Engine::OnWait(std::function<void()> tick) { database_->tick = std::move(tick); }

void Engine::Poll() const {
  if (database_->tick) database_->tick();
  ThrowIfInterrupted();
}

void Engine::Interrupt() {
  database_->interrupted = true;
  database_->connection.Interrupt();
}

void Engine::Resume() {
  database_->interrupted = false;
  database_->context().ClearInterrupt();
}

void Engine::ThrowIfInterrupted() const { database_->ThrowIfInterrupted(); }

}  // namespace bergy
