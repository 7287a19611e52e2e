#include "duck/engine.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <duckdb.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/query_result_stream.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <utility>

#include "base/text.h"
#include "duck/arrow/arrow_collector.h"
#include "duck/arrow/arrow_export.h"
#include "duck/arrow/arrow_result.h"
#include "duck/arrow/batch_joiner.h"
#include "duck/binding.h"
#include "duck/functions/functions.h"
#include "duck/labelled_types.h"
#include "duck/optimizer.h"
#include "duck/ordering.h"
#include "duck/print/sql_text.h"
#include "duck/query_errors.h"
#include "duck/readers/file_system.h"
#include "duck/render.h"
#include "duck/row_width.h"
#include "duck/scan/delete_loader.h"
#include "duck/scan/row_feed_scan.h"
#include "duck/scan/scan_statistics.h"
#include "duck/scan/sources.h"
#include "duck/spill_files.h"
#include "iceberg/spec/schema.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using Rows = duckdb::QueryResultStream<>;

constexpr int64_t kMostWriterMemory = int64_t{1} << 30;
constexpr int64_t kMostStreamMemory = 8 << 20;
// The program itself, and what nothing counts.
constexpr int64_t kMostOverhead = 100'000'000;
constexpr int64_t kTightMemory = 2'000'000'000;
constexpr int64_t kLeastMemory = 32'000'000;
constexpr int64_t kMostThreads = 1024;

duckdb::DuckDB OpenDatabase() {
  duckdb::DBConfig config;
  config.options.temporary_directory = kSpillFolder;
  for (const char* name : {"autoinstall_known_extensions", "autoload_known_extensions",
                           "enable_external_file_cache"}) {
    config.SetOptionByName(name, false);
  }
  // Nothing is stored in DuckDB, so it has no state that a failed query could have spoilt.
  config.SetOptionByName("disable_database_invalidation", true);
  // Otherwise an error's position is replaced by an excerpt of the query.
  config.SetOptionByName("errors_as_json", true);
  config.SetOptionByName("order_by_non_integer_literal", true);
  config.SetOptionByName("default_null_order", "nulls_first_on_asc_last_on_desc");
  config.SetOptionByName("async_threads", 0);
  config.options.disabled_optimizers = DisabledPasses(/*optimize=*/true);
  return duckdb::DuckDB(nullptr, &config);
}

class OfferedTask final : public duckdb::Task {
 public:
  explicit OfferedTask(std::function<void()> work) : work_(std::move(work)) {}

  duckdb::TaskExecutionResult Execute(duckdb::TaskExecutionMode /*mode*/) override {
    work_();
    return duckdb::TaskExecutionResult::TASK_FINISHED;
  }

 private:
  std::function<void()> work_;
};

// ICU knows no offsets by themselves, and its zones for whole hours have the opposite sign.
std::string ZoneName(const std::string& zone) {
  if (zone == "Z") return "UTC";
  for (const std::string_view prefix : {"", "UTC", "GMT"}) {
    const std::string offset = zone.starts_with(prefix) ? zone.substr(prefix.size()) : "";
    if (!offset.starts_with('+') && !offset.starts_with('-')) continue;
    const std::vector<std::string> parts = Split(offset, ':');
    const std::optional<int64_t> hours = ParseInteger(parts[0]);
    if (!hours || parts.size() > 2 || (parts.size() == 2 && parts[1] != "00")) {
      throw Unsupported("time zone {} is not supported: an offset must be whole hours", zone)
          .WithHint("name the zone, such as 'Asia/Kolkata'");
    }
    return fmt::format("Etc/GMT{:+}", -*hours);
  }
  return zone;
}

}  // namespace

class Engine::Impl {
 public:
  Impl() : database(OpenDatabase()), connection(database), producer(scheduler().CreateProducer()) {
    // Otherwise a name such as "a.csv" would be read as a file, by DuckDB's own reader.
    context().config.use_replacement_scans = false;
    database.GetFileSystem().RegisterSubSystem(MakeLentFileSystem());
    database.GetFileSystem().RegisterSubSystem(MakeSpillFileSystem());
    duckdb::ExtensionLoader loader(*database.instance, "bergy");
    for (duckdb::TableFunction function : {TableScanFunction(), RelationScanFunction(),
                                           FrameScanFunction(), ScratchScanFunction()}) {
      function.function_info = sources;
      loader.RegisterFunction(std::move(function));
    }
    loader.RegisterFunction(RowFeedFunction());
    for (const auto& extension :
         {MetadataAggregates(), SparkOrdering(), RowWidthLimit(), PlanRepairs()})
      duckdb::OptimizerExtension::Register(database.instance->config, extension);
    RegisterLabelledTypes(loader);
    loader.RegisterFunction(CastFunction());
    loader.RegisterFunction(SortKeyFunction());
    loader.RegisterFunction(RankBitsFunction());
    loader.RegisterFunction(ArrivalFunction());
    for (const auto& functions : {CallFunctions(), OperatorFunctions(), ComparisonFunctions()}) {
      for (const duckdb::ScalarFunction& function : functions) loader.RegisterFunction(function);
    }

    // It would hold a whole row group for each thread, and object stores have their own read-ahead.
    database.instance->config.SetOptionByName("disable_parquet_prefetching", true);

    // DuckDB calls these where no column has the name, as Spark does.
    for (const char* name : {"current_user", "session_user", "user"})
      connection.Query(fmt::format(R"(CREATE TEMP MACRO "{}"() AS bergy_user())", name));

    context().config.max_streaming_buffer_size = kMostStreamMemory;
    memory_limit = static_cast<int64_t>(database.instance->config.options.maximum_memory);
    sources->workers = {static_cast<size_t>(scheduler().NumberOfThreads()),
                        [this](std::function<void()> work) {
                          scheduler().ScheduleTask(
                              *producer, duckdb::make_shared_ptr<OfferedTask>(std::move(work)));
                        }};
  }

  duckdb::ClientContext& context() const { return *connection.context; }
  duckdb::TaskScheduler& scheduler() const {
    return duckdb::TaskScheduler::GetScheduler(*database.instance);
  }

  // DuckDB forgets an interruption when its next query starts.
  void ThrowIfInterrupted() const {
    if (interrupted) throw Error(ErrorCode::kCancelled, "interrupted");
  }

  // The next rows, or null at the end.
  duckdb::unique_ptr<duckdb::DataChunk> Fetch(Rows& rows) const {
    using enum duckdb::QueryResultState;
    if (!tick) return rows.Fetch();
    for (duckdb::unique_ptr<duckdb::DataChunk> chunk;; tick()) {
      if (IsTerminal(rows.TryFetch(chunk)) || chunk) return chunk;
      if (const auto state = rows.ExecuteTask(); state == BLOCKED || state == NO_TASKS_AVAILABLE)
        rows.WaitForTask();
    }
  }

  // Calls `consume` with each chunk of rows, and first `begin` once the query is known to start
  // well.
  void Stream(const std::string& query, const std::function<void(const Rows&)>& begin,
              const std::function<void(duckdb::DataChunk&)>& consume) {
    ThrowIfInterrupted();
    try {
      duckdb::unique_ptr<duckdb::QueryResult> submitted = connection.Submit(query);
      if (submitted->HasError()) ThrowQueryError(submitted->GetErrorObject(), query);
      Rows result(std::move(submitted));
      for (bool first = true;; first = false) {
        const auto rows = Fetch(result);
        if (result.HasError()) ThrowQueryError(result.GetErrorObject(), query);
        ThrowIfInterrupted();
        if (first && begin) begin(result);
        if (!rows) return;
        consume(*rows);
        if (tick) tick();
      }
    } catch (const duckdb::Exception& exception) {
      ThrowQueryError(duckdb::ErrorData(exception), query);
    }
  }

  std::vector<std::pair<std::string, LogicalType>> Columns(const std::string& query) const {
    return WithQueryErrors(query, [&] { return BindColumns(context(), query); });
  }

  // The last column of the first row.
  duckdb::Value Single(const std::string& query) {
    duckdb::Value value;
    Stream(query, nullptr, [&](duckdb::DataChunk& rows) { value = rows.data.back().GetValue(0); });
    return value;
  }

  // It works after an interruption too.
  void UseThreads(size_t count) {
    if (count == sources->workers.count) return;
    const auto result = connection.Query(fmt::format("SET threads = {}", count));
    if (!result->HasError()) sources->workers.count = count;
  }

  duckdb::shared_ptr<Sources> sources = duckdb::make_shared_ptr<Sources>();
  duckdb::DuckDB database;
  duckdb::Connection connection;
  duckdb::unique_ptr<duckdb::ProducerToken> producer;
  int64_t memory_limit = 0;
  std::atomic<bool> interrupted = false;
  std::function<void()> tick;
  std::optional<size_t> usual_threads;  // while there are fewer
};

Engine::Engine() : impl_(std::make_unique<Impl>()) {}
Engine::~Engine() = default;

std::string Engine::Attach(TableScan scan) {
  const TableMetadata& metadata = *scan.table.metadata;
  std::vector<Field> extra = MetadataColumns(metadata);
  if (scan.tasks) {
    const Type number{Type::Kind::kLong};
    extra.insert(extra.end(), {{kTaskId, kTaskColumn, number},
                               {kPositionId, kPositionColumn, number},
                               {kRowIdId, kRowIdColumn, number},
                               {kLastUpdatedId, kLastUpdatedColumn, number}});
  }
  impl_->sources->tables.emplace_back(std::move(scan), std::move(extra));
  return fmt::format("{}({})", kTableScanName, impl_->sources->tables.size() - 1);
}

std::string Engine::Attach(Relation relation) {
  impl_->sources->relations.push_back(std::move(relation));
  return fmt::format("{}({})", kRelationScanName, impl_->sources->relations.size() - 1);
}

std::string Engine::Attach(std::shared_ptr<Frame> frame) {
  impl_->sources->frames.push_back(std::move(frame));
  return fmt::format("{}({})", kFrameScanName, impl_->sources->frames.size() - 1);
}

void Engine::Release() {
  impl_->sources->frames.clear();
  impl_->sources->tables.clear();
  impl_->sources->relations.clear();
  if (const auto usual = std::exchange(impl_->usual_threads, std::nullopt))
    impl_->UseThreads(*usual);
}

FrozenQuery Engine::Freeze(const std::string& query) {
  const Sources& sources = *impl_->sources;
  FrozenQuery frozen{query,
                     {},
                     {sources.relations.begin(), sources.relations.end()},
                     sources.frames,
                     time_zone(),
                     sources.workers.count,
                     impl_->memory_limit,
                     optimizes()};
  for (const AttachedTable& table : sources.tables) frozen.tables.push_back(table.scan);
  return frozen;
}

void Engine::Thaw(const FrozenQuery& query) {
  Release();
  for (const TableScan& table : query.tables) Attach(table);
  for (const Relation& relation : query.relations) Attach(relation);
  impl_->sources->frames = query.frames;
  if (time_zone() != query.time_zone) SetTimeZone(query.time_zone);
  impl_->UseThreads(query.threads);
  SetOptimizer(query.optimizes);
  if (impl_->memory_limit != query.memory_limit)
    SetMemoryLimit(fmt::format("{}B", query.memory_limit));
}

std::vector<QueryColumn> Engine::Describe(const std::string& query) {
  std::vector<QueryColumn> columns;
  for (const auto& [name, type] : impl_->Columns(query)) {
    columns.push_back({name, FromDuck(type), SparkTypeName(type), type.ToString()});
  }
  return columns;
}

Condition Engine::Analyze(const std::string& query, const std::vector<Field>& columns) {
  return WithQueryErrors(query, [&] { return BindCondition(impl_->context(), query, columns); });
}

std::set<std::string> Engine::ColumnsOfTasks(const std::string& query) {
  return WithQueryErrors(query, [&] { return BindColumnsOfTasks(impl_->context(), query); });
}

void Engine::ForEachRow(const std::string& query,
                        const std::function<void(const Literal::List&)>& visit) {
  impl_->Stream(query, nullptr, [&](duckdb::DataChunk& rows) {
    const auto columns = rows.ToUnifiedFormat();
    Literal::List values(rows.ColumnCount());
    for (idx_t row = 0; row < rows.size(); ++row) {
      for (idx_t i = 0; i < values.size(); ++i) {
        values[i] = LiteralAt(columns[i], rows.data[i].GetType(), columns[i].sel->get_index(row));
      }
      visit(values);
    }
  });
}

std::string Engine::Materialize(const std::string& query, const std::string& numbering) {
  Scratch scratch;
  duckdb::DataChunk numbered;
  const auto begin = [&](const Rows& result) {
    duckdb::vector<LogicalType> types = result.GetTypes();
    types.emplace_back(LogicalType::BIGINT);
    scratch.names = result.GetNames();
    scratch.names.emplace_back(numbering);
    duckdb::QueryResult::DeduplicateColumns(scratch.names);
    scratch.rows = std::make_unique<duckdb::ColumnDataCollection>(impl_->context(), types);
    numbered.InitializeEmpty(types);
  };
  impl_->Stream(query, begin, [&](duckdb::DataChunk& rows) {
    for (idx_t i = 0; i < rows.ColumnCount(); ++i) numbered.data[i].Reference(rows.data[i]);
    numbered.data.back().Sequence(static_cast<int64_t>(scratch.rows->Count()), 1, rows.size());
    numbered.SetChildCardinality(rows.size());
    scratch.rows->Append(numbered);
  });
  impl_->sources->scratch.push_back(std::move(scratch));
  return fmt::format("{}({})", kScratchScanName, impl_->sources->scratch.size() - 1);
}

void Engine::DropScratch(size_t kept) noexcept {
  for (auto& scratch = impl_->sources->scratch; scratch.size() > kept;) scratch.pop_back();
}

void Engine::ReadDeletedPositions(const TableState& table, const std::vector<ScanTask>& tasks,
                                  const std::function<void(const ScanTask&, PositionSet)>& visit) {
  // A failed query leaves DuckDB's own flag raised until the next one, and the readers heed it.
  impl_->context().ClearInterrupt();
  DeleteLoader loader(impl_->context(), table, tasks);
  for (const ScanTask& task : tasks) {
    ThrowIfInterrupted();
    visit(task,
          WithQueryErrors("", [&] { return loader.Positions(task); }).value_or(PositionSet()));
  }
}

void Engine::Run(const std::string& query, ResultSink& sink) {
  const auto begin = [&](const Rows& result) {
    std::vector<ResultColumn> columns;
    columns.reserve(result.GetNames().size());
    for (idx_t i = 0; i < result.GetNames().size(); ++i) {
      columns.push_back(
          {result.GetNames()[i].GetIdentifierName(), result.GetTypes()[i].IsNumeric()});
    }
    sink.Begin(columns);
  };
  impl_->Stream(query, begin, [&](duckdb::DataChunk& chunk) {
    std::vector<Cells> rows(chunk.size());
    for (duckdb::Vector& column : chunk.data) {
      Cells cells = Render(impl_->context(), column, chunk.size(), sink.format());
      for (idx_t row = 0; row < chunk.size(); ++row) rows[row].push_back(std::move(cells[row]));
    }
    for (Cells& row : rows) sink.Row(std::move(row));
  });
  sink.End();
}

void Engine::Export(const std::string& query, const std::vector<Field>& fields,
                    const BatchConsumer& consume) {
  const std::shared_ptr<arrow::Schema> schema = ToArrowSchema(fields);
  impl_->Stream(query, nullptr,
                [&](duckdb::DataChunk& rows) { consume(ToArrow(rows, fields, schema)); });
}

std::shared_ptr<arrow::Schema> Engine::ResultSchema(const std::string& query) {
  return ArrowResult(impl_->Columns(query)).schema();
}

void Engine::ExportResult(const std::string& query, const BatchConsumer& consume) {
  const ArrowResult result(impl_->Columns(query));
  BatchJoiner joiner(consume);
  impl_->Stream(query, nullptr, [&](duckdb::DataChunk& rows) {
    joiner.Add(result.Convert(impl_->context(), rows));
  });
  joiner.Flush();
}

arrow::RecordBatchVector Engine::CollectResult(const std::string& query) {
  ArrowCollector collector(impl_->context(), ArrowResult(impl_->Columns(query)));
  ThrowIfInterrupted();
  const auto result = impl_->connection.Query(query);
  if (result->HasError()) ThrowQueryError(result->GetErrorObject(), query);
  return collector.batches();
}

Literal Engine::Evaluate(const std::string& expression) {
  return FromDuck(impl_->Single("SELECT " + expression));
}

int64_t Engine::rows_scanned() const { return impl_->sources->rows_scanned; }

int64_t Engine::rows_planned() const { return impl_->sources->rows_planned; }

void Engine::OnWait(std::function<void()> tick) { impl_->tick = std::move(tick); }

std::string Engine::Explain(const std::string& query, bool analyze) {
  std::string text = impl_->Single((analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ") + query).ToString();
  if (!analyze) return text;
  for (const AttachedTable& table : impl_->sources->tables) {
    const std::string name = table.scan.table.FullName();
    if (table.reports.empty()) text += name + ": not read\n";
    for (const ScanReport& report : table.reports) {
      text += fmt::format("{}: read {} of {} manifests, {} of {} data files, {} delete files\n",
                          name, report.manifests_read, report.manifests,
                          report.data_files_read.load(), report.data_files, report.delete_files);
    }
  }
  return text;
}

void Engine::SetTimeZone(const std::string& zone) {
  const std::string statement =
      zone.empty() ? "RESET TimeZone" : "SET TimeZone = " + engine_sql::String(ZoneName(zone));
  if (impl_->connection.Query(statement)->HasError()) {
    throw Invalid("unknown time zone '{}'", zone)
        .WithHint("use a name such as 'UTC' or 'Europe/Berlin'");
  }
}

void Engine::SetOptimizer(bool on) {
  impl_->database.instance->config.options.disabled_optimizers = DisabledPasses(on);
}

bool Engine::optimizes() const {
  return impl_->database.instance->config.options.disabled_optimizers != DisabledPasses(false);
}

void Engine::SetThreads(int64_t count) {
  if (count < 1 || count > kMostThreads)
    throw Invalid("threads must be from 1 to {}, not {}", kMostThreads, count);
  impl_->Single(fmt::format("SET threads = {}", count));
  impl_->sources->workers.count = count;
}

// Each thread spills runs the size of its share of memory, and to merge them holds some blocks of
// every run. So the square of that share bounds what can be sorted.
void Engine::FitThreadsToSort(double bytes) {
  constexpr double kHeldPerRun = 2e6;
  const auto memory = static_cast<double>(impl_->database.instance->config.options.maximum_memory);
  const size_t usual = impl_->usual_threads.value_or(workers().count);
  impl_->usual_threads = usual;
  const double fitting = memory / std::sqrt(kHeldPerRun * (bytes + 1));
  impl_->UseThreads(static_cast<size_t>(std::clamp(fitting, 1.0, static_cast<double>(usual))));
}

void Engine::SetMemoryLimit(const std::string& limit) {
  int64_t bytes = 0;
  try {
    bytes = static_cast<int64_t>(duckdb::DBConfig::ParseMemoryLimit(limit).GetIndex());
  } catch (const duckdb::Exception&) {
    bytes = 0;
  }
  if (bytes < kLeastMemory)
    throw Invalid("memory_limit must be a size of 32MB or more, not '{}'", limit);
  impl_->memory_limit = bytes;
  const int64_t for_queries = bytes - writer_memory() - std::min(bytes / 5, kMostOverhead);
  impl_->Single(fmt::format("SET memory_limit = '{}B'", for_queries));
  impl_->context().config.max_streaming_buffer_size = std::min(bytes / 64, kMostStreamMemory);
#ifdef __GLIBC__
  // Otherwise freed blocks stay in each thread's heap. This is slower, and lasts for the process.
  if (bytes < kTightMemory) {
    for (const int option : {M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, M_TOP_PAD})
      mallopt(option, 128 << 10);
  }
#endif
}

std::string Engine::time_zone() {
  duckdb::Value zone;
  impl_->context().TryGetCurrentSetting("TimeZone", zone);
  return zone.ToString();
}

std::string Engine::memory_limit() const {
  return duckdb::StringUtil::BytesToHumanReadableString(impl_->memory_limit, 1000);
}

Workers Engine::workers() const { return impl_->sources->workers; }

int64_t Engine::writer_memory() const {
  return std::min(impl_->memory_limit / 4, kMostWriterMemory);
}

void Engine::Interrupt() {
  impl_->interrupted = true;
  impl_->connection.Interrupt();
}

void Engine::Resume() {
  impl_->interrupted = false;
  impl_->context().ClearInterrupt();
}

void Engine::ThrowIfInterrupted() const { impl_->ThrowIfInterrupted(); }

}  // namespace bergy
