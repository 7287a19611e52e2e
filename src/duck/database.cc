#include "duck/database.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/statement/set_statement.hpp>

#include "duck/export/lines.h"
#include "duck/extensions.h"
#include "duck/functions/functions.h"
#include "duck/functions/sequences.h"
#include "duck/optimizer.h"
#include "duck/ordering.h"
#include "duck/python/call.h"
#include "duck/readers/file_system.h"
#include "duck/row_width.h"
#include "duck/scan/scan_statistics.h"
#include "duck/spill_files.h"

namespace bergy {
namespace {

duckdb::DuckDB OpenDatabase() {
  duckdb::DBConfig config;
  config.allocator = MakeWatchedAllocator();
  config.options.temporary_directory = kSpillFolder;
  for (const char* name : {"autoinstall_known_extensions", "autoload_known_extensions",
                           "enable_external_file_cache"}) {
    config.SetOptionByName(name, false);
  }
  // Nothing is stored in DuckDB, so it has no state that a failed query could have spoilt.
  config.SetOptionByName("disable_database_invalidation", true);
  // Otherwise an error's position is replaced by an excerpt of the query.
  config.SetOptionByName("errors_as_json", true);
  // The analyzer has a limit of its own, and makes its own check of a subquery's rows.
  config.SetOptionByName("max_expression_depth", duckdb::Value::UBIGINT(1'000'000));
  config.SetOptionByName("scalar_subquery_error_on_multiple_rows", false);
  config.SetOptionByName("async_threads", 0);
  config.options.disabled_optimizers = DisabledPasses(/*optimize=*/true);
  config.options.load_extensions = false;
  duckdb::DuckDB database(nullptr, &config);
  LoadExtensions(database);
  return database;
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

}  // namespace

DuckDatabase::DuckDatabase()
    : instance(OpenDatabase()), connection(instance), producer_(scheduler().CreateProducer()) {
  context().config.use_replacement_scans = false;
  context().registered_state->Insert(kSourcesKey, sources);
  context().registered_state->Insert(CacheUser::kKey, cache);
  YieldCacheTo(*instance.instance);
  instance.GetFileSystem().RegisterSubSystem(MakeLentFileSystem());
  instance.GetFileSystem().RegisterSubSystem(MakeSpillFileSystem());
  duckdb::ExtensionLoader loader(*instance.instance, "bergy");
  for (duckdb::TableFunction function :
       {TableScanFunction(), LiteralsScanFunction(), FrameScanFunction(), FeedScanFunction(),
        ScratchScanFunction()}) {
    function.function_info = sources;
    loader.RegisterFunction(std::move(function));
  }
  for (const auto& extension : {MetadataAggregates(), SparkOrdering(), RowWidthLimit(),
                                PlanRepairs(), SequenceBarriers(), PythonOperators()})
    duckdb::OptimizerExtension::Register(config(), extension);
  loader.RegisterFunction(BuildFunction());
  loader.RegisterFunction(RunFunction());
  loader.RegisterFunction(DrawFunction());
  loader.RegisterFunction(PythonScalarFunction());
  loader.RegisterFunction(PythonWindowFunction());
  loader.RegisterFunction(LinesFunction());
  loader.RegisterFunction(AccumulateFunction());
  loader.RegisterFunction(WideSumFunction());
  loader.RegisterFunction(ComparatorFunction());
  for (const auto& functions : {CastFunctions(), ArithmeticFunctions(), SortingFunctions()}) {
    for (const duckdb::ScalarFunction& function : functions) loader.RegisterFunction(function);
  }

  // It would hold a whole row group for each thread, and object stores have their own read-ahead.
  config().SetOptionByName("disable_parquet_prefetching", true);

  context().config.max_streaming_buffer_size = kMostStreamMemory;
  memory_limit = static_cast<int64_t>(config().options.maximum_memory);
  sources->workers = {
      static_cast<size_t>(scheduler().NumberOfThreads()), [this](std::function<void()> work) {
        scheduler().ScheduleTask(*producer_, duckdb::make_shared_ptr<OfferedTask>(std::move(work)));
      }};
}

duckdb::TaskScheduler& DuckDatabase::scheduler() const {
  return duckdb::TaskScheduler::GetScheduler(*instance.instance);
}

void DuckDatabase::ThrowIfInterrupted() const {
  if (interrupted) throw Error(ErrorCode::kCancelled, "interrupted");
}

// An empty value resets it.
bool DuckDatabase::Set(const char* name, const std::string& value) {
  const duckdb::Identifier key(name);
  constexpr auto kScope = duckdb::SetScope::AUTOMATIC;
  duckdb::unique_ptr<duckdb::SQLStatement> statement =
      duckdb::make_uniq<duckdb::ResetVariableStatement>(key, kScope);
  if (!value.empty())
    statement = duckdb::make_uniq<duckdb::SetVariableStatement>(
        key, duckdb::ConstantExpression::String(value), kScope);
  return !connection.Query(std::move(statement))->HasError();
}

void DuckDatabase::UseThreads(size_t count) {
  if (count != sources->workers.count && Set("threads", std::to_string(count)))
    sources->workers.count = count;
}

int64_t DuckDatabase::CacheLimit() const {
  return std::min(cache_limit.value_or(memory_limit / 4), memory_limit);
}

const spark::Zone& DuckDatabase::zone() {
  if (sources->zone) return *sources->zone;
  duckdb::Value name;
  context().TryGetCurrentSetting("TimeZone", name);
  return sources->zone.emplace(spark::Zone::Named(name.ToString()));
}

}  // namespace bergy
