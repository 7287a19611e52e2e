#pragma once

#include <arrow/type_fwd.h>

#include <deque>
#include <duckdb/main/client_context.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "base/job_queue.h"
#include "duck/scan/delete_loader.h"
#include "duck/write/carried_files.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/write/table_writer.h"

namespace bergy {

// Decides what can be copied of carried files, and reads the rest ahead on the writer's workers. It
// runs no query, so a query may run meanwhile, and so may other readers of this kind.
class CarrySteps {
  struct File;
  struct Selection;
  struct Read;

 public:
  // A group that is to be copied, unless what it lacks turns out to take more than `room`.
  struct Copying {
    std::shared_ptr<File> file;
    StoredGroup group;
    int64_t first_row = 0;
    int64_t room = 0;
    std::shared_ptr<Read> instead;
  };

  struct Step {
    size_t task = 0;  // its place among the tasks

    // Some rows, with the places of their columns among the table's StoredFields. If there are
    // patches or a trace, a last column has their positions.
    std::shared_ptr<arrow::RecordBatch> rows;
    std::shared_ptr<const std::vector<size_t>> columns;

    // If given, the rows are what this group lacks. A step with none ends the group.
    std::shared_ptr<Copying> copying;
  };

  // All the arguments must outlive this. `columns` are those that the writer stores.
  CarrySteps(duckdb::ClientContext& context, const CarriedFiles& files,
             const std::vector<Field>& columns, const TableWriter& writer, bool keeps_memory);
  ~CarrySteps();

  // Nothing at the end.
  std::optional<Step> Next();

  // The next rows of the columns that were to be copied. There must be some left.
  Step ReadInstead(Copying& copying);

 private:
  using Reads = std::vector<std::shared_ptr<Read>>;

  Reads Plan(size_t task);
  void ChooseColumns(const File& file, int64_t first_row, StoredGroup& group) const;
  bool IsSettled(const ScanTask& task, const Field& column) const;
  std::shared_ptr<Selection> Select(const std::shared_ptr<File>& file, std::vector<size_t> columns);
  std::shared_ptr<Read> Continue(std::shared_ptr<Read> read) const;
  void ReadAhead();

  duckdb::ClientContext& context_;
  const CarriedFiles& files_;
  const std::vector<Field>& columns_;
  const TableWriter& writer_;
  const bool keeps_memory_;
  const TableState table_;
  const std::optional<NameMapping> mapping_;
  const Workers openers_;
  const size_t most_reads_;
  const int64_t read_bytes_;  // that each may hold
  DeleteLoader deletes_;
  ReadCounts counts_;

  size_t next_task_ = 0;
  std::deque<Step> ready_;
  std::deque<std::shared_ptr<Read>> planned_;
  JobQueue<Reads> plans_;  // these two last, since their jobs use the rest
  JobQueue<std::shared_ptr<Read>> reads_;
};

}  // namespace bergy
