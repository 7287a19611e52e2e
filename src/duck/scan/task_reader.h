#pragma once

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/table_filter_set.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "duck/readers/file_reader.h"
#include "duck/scan/delete_loader.h"

namespace bergy {

// What all the tasks of one scan have in common.
struct ScanShape {
  TableState table;
  std::optional<NameMapping> mapping;
  std::vector<Field> fields;  // the table's columns and metadata columns that are wanted
  duckdb::optional_ptr<duckdb::TableFilterSet> filters;  // by position in `fields`
};

// Whether a row with no stored value of this field inherits one from its file.
bool IsLineage(const Field& field);

// Reads the rows of one data file that are not deleted and that pass the scan's filters. This is
// the one read path. Many cursors may read at once.
class TaskReader {
 public:
  // `task`, `deletes` and `counts` must outlive the reader.
  TaskReader(duckdb::ClientContext& context, const ScanShape& shape, const ScanTask& task,
             DeleteLoader& deletes, ReadCounts& counts);

  idx_t parts() const { return parts_; }
  idx_t PartAt(int64_t row) const { return file_->PartAt(row); }

  class Cursor {
   public:
    Cursor(std::shared_ptr<TaskReader> reader, idx_t first_part, idx_t end_part);

    // The next rows, which start with the columns of the shape's fields, or null at the end.
    duckdb::DataChunk* Next();

   private:
    std::shared_ptr<TaskReader> reader_;
    FileReader::Cursor file_;
    duckdb::ExpressionExecutor filter_;
  };

 private:
  void AddFilters(const duckdb::TableFilterSet& filters);
  void FillLineage(duckdb::DataChunk& rows) const;

  duckdb::ClientContext& context_;
  const ScanTask& task_;
  // Those of the shape; then the position, if lineage needs it; then the keys of equality deletes.
  std::vector<Field> fields_;
  size_t wanted_;
  std::vector<std::pair<const EqualityKeys*, size_t>> equalities_;  // each with its first column
  std::unique_ptr<FileReader> file_;
  duckdb::unique_ptr<duckdb::Expression> filter_;  // what the file cannot apply itself
  idx_t parts_ = 0;
};

}  // namespace bergy
