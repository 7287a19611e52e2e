#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "engine/result_sink.h"
#include "scan/relation.h"
#include "util/workers.h"

namespace bergy {

// What a query reads of a table.
struct TableScan {
  Table table;
  std::optional<SnapshotId> snapshot_id;  // nothing for a table with no rows yet
  int32_t schema_id = 0;
};

// The columns that a scan has beyond those of its schema, such as `_file`.
std::vector<Field> MetadataColumns(const TableMetadata& metadata);

struct QueryColumn {
  std::string name;
  std::optional<Type> type;  // that a table would store it as, if any can
  std::string type_name;
};

// Runs queries in DuckDB's SQL, one at a time; engine/sql_text.h helps to write them. Its errors
// carry the place in the user's text, if the query has marks.
class Engine {
 public:
  Engine();
  ~Engine();

  // These return the text by which a FROM clause reads the source, until Release is called.
  std::string Attach(TableScan scan);
  std::string Attach(Relation relation);
  void Release();

  std::vector<QueryColumn> Describe(const std::string& query);
  void Run(const std::string& query, ResultSink& sink);

  // Passes the rows on in order, in the form that TableWriter takes. The query's columns must have
  // the types of `fields`. Throws kInvalid for a value that its field cannot hold.
  void Export(const std::string& query, const std::vector<Field>& fields,
              const std::function<void(const std::shared_ptr<arrow::RecordBatch>&)>& consume);

  // The value of a constant expression of a primitive type.
  Literal Evaluate(const std::string& expression);

  // With `analyze` it runs the query, and says how much of each table was read.
  std::string Explain(const std::string& query, bool analyze);

  void SetTimeZone(const std::string& zone);  // empty for the system's
  void SetThreads(int64_t count);
  void SetMemoryLimit(const std::string& limit);
  std::string time_zone();
  std::string memory_limit() const;

  // The engine's own threads, so that one setting bounds all work.
  Workers workers() const;

  // The part of the memory limit that queries leave for writing files.
  int64_t writer_memory() const;

  // Makes the running query fail with kCancelled. Safe to call from a signal handler.
  void Interrupt();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace bergy
