#pragma once

#include <atomic>
#include <deque>
#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/function/table_function.hpp>
#include <map>
#include <mutex>

#include "duck/engine.h"
#include "iceberg/scan/plan_cache.h"
#include "iceberg/scan/predicate.h"

namespace bergy {

// How much of a table one execution of a scan read.
struct ScanReport {
  int64_t manifests_read = 0;
  int64_t manifests = 0;
  int64_t data_files = 0;
  int64_t delete_files = 0;  // that apply to the data files that were planned
  std::atomic<int64_t> data_files_read = 0;
};

struct AttachedTable {
  TableScan scan;
  std::vector<Field> metadata_columns;

  std::mutex mutex;
  // The filters that the optimiser has pushed into the table's scans. A scan names its filter by
  // position, so that DuckDB can tell which scans are the same.
  std::deque<Predicate> filters{1};
  std::deque<ScanReport> reports;
  std::map<size_t, std::vector<ScanTask>> surveys;  // with all their metrics, by filter
};

// A query's result. Unlike a table of DuckDB's, it costs no statistics and no transaction.
struct Scratch {
  duckdb::vector<duckdb::Identifier> names;
  std::unique_ptr<duckdb::ColumnDataCollection> rows;
};

// What the table functions read. Each takes a position in here as its one argument.
struct Sources final : duckdb::TableFunctionInfo {
  Workers workers;
  PlanCache plans;
  std::atomic<int64_t> rows_scanned = 0;
  std::atomic<int64_t> rows_planned = 0;
  std::deque<AttachedTable> tables;
  std::deque<Relation> relations;
  std::vector<std::shared_ptr<Frame>> frames;
  std::deque<Scratch> scratch;
};

inline constexpr const char* kTableScanName = "iceberg_table";
inline constexpr const char* kRelationScanName = "iceberg_metadata";
inline constexpr const char* kFrameScanName = "arrow_rows";
inline constexpr const char* kScratchScanName = "scratch_rows";

duckdb::TableFunction TableScanFunction();
duckdb::TableFunction RelationScanFunction();
duckdb::TableFunction FrameScanFunction();
duckdb::TableFunction ScratchScanFunction();

}  // namespace bergy
