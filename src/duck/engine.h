#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/workers.h"
#include "duck/result_sink.h"
#include "iceberg/scan/table_scan.h"
#include "spark/plan/build_relations.h"

namespace bergy {

namespace spark {
enum class EngineFunction : uint8_t;
}

// What metadata can tell of a condition on a table's rows.
struct Condition {
  Predicate may;               // true of every row that the condition is true of
  Predicate must = AnyOf({});  // true only of such rows
};

// All that decides how a query runs beside its plan, so that any engine can run it at any time.
struct EngineSettings {
  std::string time_zone;
  size_t threads = 1;
  int64_t memory_limit = 0;
  bool optimizes = true;
  std::optional<int64_t> cache_limit;
};

using BatchConsumer = std::function<void(const std::shared_ptr<arrow::RecordBatch>&)>;

// Whose mapping of types to Arrow's a result has: that of docs/python.md, or Spark's.
enum class ArrowDialect : uint8_t { kHost, kSpark };

// The schema of a query's result. Throws kUnsupported if there is none.
std::shared_ptr<arrow::Schema> ResultSchema(const std::vector<bound::Column>& columns,
                                            ArrowDialect dialect = ArrowDialect::kHost);

// Runs bound plans on DuckDB, one at a time.
class Engine {
 public:
  Engine();
  ~Engine();

  void Run(const bound::Query& query, ResultSink& sink);

  // Passes the rows on in order, in the form that TableWriter takes. The query's columns must have
  // the types of `fields`. Throws kInvalid for a value that its field cannot hold.
  void Export(const bound::Query& query, const std::vector<Field>& fields,
              const BatchConsumer& consume);

  // Gives `writer`, whose table has these columns, the rows of some files. Unless they have patches
  // it runs no query, and several threads may call it at once.
  void Carry(const struct CarriedFiles& files, std::vector<Field> columns,
             class TableWriter& writer);

  // As Export for any query, with its ResultSchema.
  void ExportResult(const bound::Query& query, const BatchConsumer& consume,
                    ArrowDialect dialect = ArrowDialect::kHost);
  // All of it at once. In `schema`, its columns of strings and bytes may be large, or views.
  std::vector<std::shared_ptr<arrow::RecordBatch>> CollectResult(
      const bound::Query& query, std::shared_ptr<arrow::Schema> schema);

  void ForEachRow(const bound::Query& query,
                  const std::function<void(const Literal::List&)>& visit);

  // The same for columns of BIGINT, many rows at a time. A NULL is -1.
  using Numbers = std::vector<std::span<const int64_t>>;
  void ForEachBlock(const bound::Query& query, const std::function<void(const Numbers&)>& visit);

  // Empty if there is none.
  Literal::List FirstRow(const bound::Query& query);

  // The value of an expression that uses no row.
  Literal Evaluate(const bound::Expr& value);

  // Runs a query into memory, which spills to disk if it must, and gives a query of those rows. Its
  // columns have ids of their own, and one more counts the rows from 0. The engine must outlive it.
  bound::Query Materialize(const bound::Query& query);

  // For a condition on rows whose first table is a scan with these columns.
  Condition Analyze(const bound::Rel& rows, const bound::Expr& condition,
                    const std::vector<Field>& columns);

  // With `analyze` it runs the query, and says how much of each table was read.
  std::string Explain(const bound::Query& query, bool analyze);

  // Calls `visit` with each task and the positions that its delete files and vectors hold.
  void ReadDeletedPositions(const TableState& table, const std::vector<ScanTask>& tasks,
                            const std::function<void(const ScanTask&, PositionSet)>& visit);

  // DuckDB's own functions: see spark::Environment.
  std::optional<spark::EngineFunction> FindFunction(const std::string& name);
  std::optional<spark::DataType> TypeOf(const bound::Query& call);
  std::optional<std::vector<bound::Column>> ColumnsOf(const bound::TableFunction& call);

  // How many rows the scans of tables have produced so far, and how many are in the files that they
  // have planned to read. Any thread may ask.
  int64_t rows_scanned() const;
  int64_t rows_planned() const;

  // Called now and then, on the thread that waits for a query. It may be empty.
  void OnWait(std::function<void()> tick);

  // For long work that runs no query: calls that, and throws if the engine has been interrupted.
  void Poll() const;

  EngineSettings settings();
  void Use(const EngineSettings& settings);

  // The queries from here on are one statement to the cache, which they do not use before the
  // first.
  void BeginStatement();

  void SetTimeZone(const std::string& zone);  // empty for the system's
  void SetThreads(int64_t count);

  // Without the optimiser, a query runs as it is written, and reads every file.
  void SetOptimizer(bool on);
  bool optimizes() const;

  // While the result lives, uses few enough threads that a write fits in memory, with a sort of
  // about this many bytes.
  [[nodiscard]] std::shared_ptr<void> FitThreadsToWrite(double sorted_bytes = 0);

  void SetMemoryLimit(const std::string& limit);
  void SetCacheLimit(const std::string& limit);  // empty for a share of the memory limit
  std::string time_zone();
  spark::Zone zone();
  std::string memory_limit() const;
  std::string cache_limit() const;

  // The engine's own threads, so that one setting bounds all work.
  Workers workers() const;

  // The part of the memory limit that queries leave for writing files.
  int64_t writer_memory() const;

  // Makes the running query, and every later one until Resume, fail with kCancelled. Safe to call
  // from a signal handler.
  void Interrupt();
  void Resume();
  void ThrowIfInterrupted() const;

 private:
  std::unique_ptr<class DuckDatabase> database_;
};

}  // namespace bergy
