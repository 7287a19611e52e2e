#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/function/table_function.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <map>
#include <mutex>

#include "base/workers.h"
#include "duck/readers/read_counts.h"
#include "iceberg/scan/plan_cache.h"
#include "iceberg/scan/predicate.h"
#include "iceberg/scan/table_scan.h"
#include "spark/plan/bound_relation.h"

namespace bergy {

// How much of a table one execution of a scan read.
struct ScanReport {
  int64_t manifests_read = 0;
  int64_t manifests = 0;
  int64_t data_files = 0;
  int64_t delete_files = 0;  // that apply to the data files that were planned
  std::chrono::duration<double> planning{};
  std::atomic<int64_t> data_files_read = 0;
  ReadCounts read;
};

struct AttachedTable {
  const TableScan& scan;
  std::vector<Field> metadata_columns;
  duckdb::vector<duckdb::Identifier> names;  // of its columns, and then of those

  std::mutex mutex;
  // The filters that the optimiser has pushed into the table's scans. A scan names its filter by
  // position, so that DuckDB can tell which scans are the same.
  std::deque<Predicate> filters{1};
  std::deque<ScanReport> reports;
  std::map<size_t, std::vector<ScanTask>> surveys;  // with all their metrics, by filter
};

// Rows that are not a table's, with the types and the names of their columns.
struct AttachedRows {
  const bound::Relation& relation;  // Literals or External
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::vector<duckdb::Identifier> names;

  template <typename Source>
  Source& As() const {
    return static_cast<Source&>(*relation.If<bound::External>()->source);
  }
};

// A query's result. Unlike a table of DuckDB's, it costs no statistics and no transaction.
struct Scratch final : bound::RowSource {
  std::shared_ptr<duckdb::ColumnDataCollection> rows;
  std::vector<bool> wanted;  // if empty, they all are
};

// What the running query's functions need of its plan. Each takes a position in here as its first
// argument, since DuckDB copies a part of a plan by binding its functions again.
struct Sources final : duckdb::TableFunctionInfo, duckdb::ClientContextState {
  static Sources& Of(duckdb::ClientContext& context);

  // The rows that a table function is to read. It gives their types and names.
  static const AttachedRows& Bind(duckdb::TableFunctionBindInput& input,
                                  duckdb::vector<duckdb::LogicalType>& types,
                                  duckdb::vector<duckdb::Identifier>& names);

  // Calls and casts that differ only in the values of their operands get one position, so that
  // DuckDB can see when they are the same.
  size_t AddOperation(const bound::Expr& node);

  // Forgets the query.
  void Clear();

  Workers workers;
  PlanCache plans;
  std::optional<spark::Zone> zone;  // the session's, whenever a query runs
  std::atomic<int64_t> rows_scanned = 0;
  std::atomic<int64_t> rows_planned = 0;
  std::deque<AttachedTable> tables;
  std::deque<AttachedRows> rows;
  std::vector<bound::Expr> expressions;

 private:
  std::unordered_multimap<size_t, size_t> operations_;  // by a hash
};

inline constexpr const char* kSourcesKey = "bergy";
inline constexpr const char* kTableScanName = "iceberg_table";
inline constexpr const char* kLiteralsScanName = "literal_rows";
inline constexpr const char* kFrameScanName = "arrow_rows";
inline constexpr const char* kFeedScanName = "file_rows";
inline constexpr const char* kScratchScanName = "scratch_rows";

duckdb::TableFunction TableScanFunction();
duckdb::TableFunction LiteralsScanFunction();
duckdb::TableFunction FrameScanFunction();
duckdb::TableFunction FeedScanFunction();
duckdb::TableFunction ScratchScanFunction();

}  // namespace bergy
