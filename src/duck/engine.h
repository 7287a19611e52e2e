#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/workers.h"
#include "duck/result_sink.h"
#include "iceberg/catalog/catalog.h"
#include "iceberg/scan/planner.h"
#include "iceberg/scan/relation.h"

namespace bergy {

class Frame;

// What a query reads of a table.
struct TableScan {
  Table table;
  std::optional<SnapshotId> snapshot_id;  // nothing for a table with no rows yet
  int32_t schema_id = 0;
  // If given, these are read in place of the snapshot's files.
  std::optional<std::vector<ScanTask>> tasks;
};

// Columns by which a scan of given tasks tells its rows apart, and carries their lineage over.
// Their names are not ones that a table would have.
inline constexpr const char* kTaskColumn = "bergy task";  // ScanTask::number
inline constexpr const char* kPositionColumn = "bergy position";
inline constexpr const char* kRowIdColumn = "bergy row id";
inline constexpr const char* kLastUpdatedColumn = "bergy last updated";

// What metadata can tell of a condition on a table's rows.
struct Condition {
  Predicate may;               // true of every row that the condition is true of
  Predicate must = AnyOf({});  // true only of such rows
};

// The columns that a scan has beyond those of its schema, such as `_file`.
std::vector<Field> MetadataColumns(const TableMetadata& metadata);

struct QueryColumn {
  std::string name;
  std::optional<Type> type;  // that a table would store it as, if any can
  std::string type_name;
  std::string engine_type;  // in the engine's SQL
};

// A query with all that decides its result, so that any engine can run it at any later time.
struct FrozenQuery {
  std::string sql;
  std::vector<TableScan> tables;
  std::vector<Relation> relations;
  std::vector<std::shared_ptr<Frame>> frames;
  std::string time_zone;
  size_t threads = 1;
  int64_t memory_limit = 0;
  bool optimizes = true;
};

using BatchConsumer = std::function<void(const std::shared_ptr<arrow::RecordBatch>&)>;

// Runs queries in DuckDB's SQL, one at a time; duck/print/sql_text.h helps to write them. Its
// errors carry the place in the user's text, if the query has marks.
class Engine {
 public:
  Engine();
  ~Engine();

  // These return the text by which a FROM clause reads the source, until Release is called.
  std::string Attach(TableScan scan);
  std::string Attach(Relation relation);
  std::string Attach(std::shared_ptr<Frame> frame);
  void Release();

  // The query must read no scratch table.
  FrozenQuery Freeze(const std::string& query);

  // Releases its own sources, and takes on those of the query and its settings.
  void Thaw(const FrozenQuery& query);

  std::vector<QueryColumn> Describe(const std::string& query);
  void Run(const std::string& query, ResultSink& sink);

  // Passes the rows on in order, in the form that TableWriter takes. The query's columns must have
  // the types of `fields`. Throws kInvalid for a value that its field cannot hold.
  void Export(const std::string& query, const std::vector<Field>& fields,
              const BatchConsumer& consume);

  // The same for any query, in a form for hosts.
  std::shared_ptr<arrow::Schema> ResultSchema(const std::string& query);
  void ExportResult(const std::string& query, const BatchConsumer& consume);
  // All of it at once, which is faster.
  std::vector<std::shared_ptr<arrow::RecordBatch>> CollectResult(const std::string& query);

  // For a query of the form SELECT ... FROM table ... WHERE condition, whose first table has these
  // columns.
  Condition Analyze(const std::string& query, const std::vector<Field>& columns);

  // The columns of scans of given tasks that the query refers to.
  std::set<std::string> ColumnsOfTasks(const std::string& query);

  // The query's columns must be primitive.
  void ForEachRow(const std::string& query, const std::function<void(const Literal::List&)>& visit);

  // Runs a query into a scratch table, which spills to disk if it must, and returns a FROM clause's
  // text for that table. A last column, called `numbering`, counts its rows from 0. It lasts until
  // DropScratch, which spares the `kept` oldest.
  std::string Materialize(const std::string& query, const std::string& numbering);
  void DropScratch(size_t kept = 0) noexcept;

  // Calls `visit` with each task and the positions that its delete files and vectors hold.
  void ReadDeletedPositions(const TableState& table, const std::vector<ScanTask>& tasks,
                            const std::function<void(const ScanTask&, PositionSet)>& visit);

  // The value of a constant expression of a primitive type.
  Literal Evaluate(const std::string& expression);

  // How many rows the scans of attached tables have produced so far, and how many are in the files
  // that they have planned to read. Any thread may ask.
  int64_t rows_scanned() const;
  int64_t rows_planned() const;

  // Called now and then, on the thread that waits for a query. It may be empty.
  void OnWait(std::function<void()> tick);

  // With `analyze` it runs the query, and says how much of each table was read.
  std::string Explain(const std::string& query, bool analyze);

  void SetTimeZone(const std::string& zone);  // empty for the system's
  void SetThreads(int64_t count);

  // Without the optimiser, a query runs as it is written, and reads every file.
  void SetOptimizer(bool on);
  bool optimizes() const;

  // Until Release, uses few enough threads that a sort of about this many bytes fits in memory.
  void FitThreadsToSort(double bytes);

  void SetMemoryLimit(const std::string& limit);
  std::string time_zone();
  std::string memory_limit() const;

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
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace bergy
