// The part of Engine that carries the rows of files over to new ones.

#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "duck/database.h"
#include "duck/engine.h"
#include "duck/query_errors.h"
#include "duck/write/carry_steps.h"
#include "duck/write/patch_queue.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

std::vector<size_t> PlacesOf(const std::optional<Patches>& patches,
                             const std::vector<Field>& columns) {
  std::vector<size_t> places;
  for (size_t i = 0; patches && i < patches->columns.size(); ++i)
    places.push_back(std::ranges::find(columns, patches->columns[i], &Field::id) - columns.begin());
  return places;
}

// The engine's own connection has a transaction only during a query, and a reader needs one to look
// up a geometry's coordinate system.
std::unique_ptr<duckdb::Connection> ConnectionForReading(DuckDatabase& database) {
  auto connection = std::make_unique<duckdb::Connection>(database.instance);
  connection->context->registered_state->Insert(CacheUser::kKey, database.cache);
  connection->context->transaction.SetAutoCommit(false);
  return connection;
}

// Hands each step to the writer, with its patches.
class Carrier {
 public:
  Carrier(DuckDatabase& database, const CarriedFiles& files, std::vector<Field> columns,
          TableWriter& writer)
      : database_(database),
        files_(files),
        columns_(std::move(columns)),
        schema_(ToArrowSchema(columns_)),
        writer_(writer),
        connection_(ConnectionForReading(database)),
        steps_(*connection_->context, files, columns_, writer, !database.IsShortOfMemory()),
        patches_(PlacesOf(files.patches, columns_)) {}

  // Of the query that gives the patches.
  std::vector<Field> PatchFields() const {
    std::vector<Field> fields(2, {kPositionId, "row", {Type::Kind::kLong}, true});
    for (const size_t place : PlacesOf(files_.patches, columns_)) fields.push_back(columns_[place]);
    return fields;
  }

  void AddPatches(const std::shared_ptr<arrow::RecordBatch>& values) {
    patches_.Add(values);
    Advance(false);
  }

  void Finish() {
    Advance(true);
    if (!patches_.empty()) throw std::logic_error("an update has no row");
  }

 private:
  static std::span<const int64_t> PositionsIn(const arrow::RecordBatch& rows) {
    return {rows.column_data().back()->GetValues<int64_t>(1), static_cast<size_t>(rows.num_rows())};
  }

  void Advance(bool has_all_patches) {
    while (next_ || (next_ = steps_.Next())) {
      const ScanTask& task = files_.tasks[next_->task];
      if (std::exchange(task_, &task) != &task && files_.keeps_files_apart) writer_.EndFile();
      if (next_->rows) {
        const auto count = static_cast<int64_t>(
            has_all_patches ? next_->rows->num_rows()
                            : patches_.Reach(task.number, PositionsIn(*next_->rows)));
        if (count == 0) return;
        CarryRows(TakeFront(*next_, count));
      } else {
        CarryGroup(*next_->copying);
      }
      if (!next_->rows) next_.reset();
      database_.ThrowIfInterrupted();
      if (database_.tick) database_.tick();
    }
  }

  // Leaves `step` with no rows if it takes them all.
  static CarrySteps::Step TakeFront(CarrySteps::Step& step, int64_t count) {
    CarrySteps::Step front = step;
    const bool takes_all = count == step.rows->num_rows();
    if (!takes_all) front.rows = step.rows->Slice(0, count);
    step.rows = takes_all ? nullptr : step.rows->Slice(count);
    return front;
  }

  static void Place(const CarrySteps::Step& step, arrow::ArrayDataVector& columns) {
    for (size_t i = 0; i < step.columns->size(); ++i)
      columns[(*step.columns)[i]] = step.rows->column_data()[i];
  }

  void CarryRows(const CarrySteps::Step& step) {
    const int64_t count = step.rows->num_rows();
    arrow::ArrayDataVector columns(columns_.size(),
                                   arrow::ArrayData::Make(arrow::null(), count, {nullptr}, count));
    Place(step, columns);
    if (files_.patches) patches_.Apply(task_->number, PositionsIn(*step.rows), columns);
    if (step.copying) {
      arrow::FieldVector fields(columns.size(), arrow::field("copied", arrow::null()));
      for (const size_t place : *step.columns) fields[place] = schema_->fields()[place];
      lacking_.Append(arrow::RecordBatch::Make(arrow::schema(fields), count, columns));
      if (step.copying->instead || lacking_.bytes() > step.copying->room) GiveUp(*step.copying);
      return;
    }
    database_.sources->rows_scanned += count;
    if (files_.trace) {
      numbers_.clear();
      for (const int64_t row : PositionsIn(*step.rows)) numbers_.push_back(task_->number + row);
      files_.trace(numbers_);
    }
    writer_.Carry(task_->data.file.partition, arrow::RecordBatch::Make(schema_, count, columns));
  }

  // The new values are too large to be one group, so they get the other columns' as rows.
  void GiveUp(CarrySteps::Copying& copying) {
    for (const auto& lacking : std::exchange(lacking_, {}).batches()) {
      for (int64_t row = 0, count = 0; row < lacking->num_rows(); row += count) {
        if (!uncopied_.rows) uncopied_ = steps_.ReadInstead(copying);
        count = std::min(lacking->num_rows() - row, uncopied_.rows->num_rows());
        arrow::ArrayDataVector columns = lacking->Slice(row, count)->column_data();
        Place(TakeFront(uncopied_, count), columns);
        writer_.Carry(task_->data.file.partition,
                      arrow::RecordBatch::Make(schema_, count, columns));
      }
    }
  }

  void CarryGroup(CarrySteps::Copying& copying) {
    constexpr int64_t kMostNumbers = 8192;
    const int64_t count = copying.group.rows;
    database_.sources->rows_scanned += count;
    for (int64_t row = 0; files_.trace && row < count; row += kMostNumbers) {
      numbers_.resize(std::min(kMostNumbers, count - row));
      std::iota(numbers_.begin(), numbers_.end(), task_->number + copying.first_row + row);
      files_.trace(numbers_);
    }
    if (copying.instead) return;
    writer_.Carry(task_->data.file.partition, std::move(copying.group),
                  std::exchange(lacking_, {}));
  }

  DuckDatabase& database_;
  const CarriedFiles& files_;
  const std::vector<Field> columns_;
  const std::shared_ptr<arrow::Schema> schema_;
  TableWriter& writer_;
  const std::unique_ptr<duckdb::Connection> connection_;
  CarrySteps steps_;
  PatchQueue patches_;
  std::optional<CarrySteps::Step> next_;
  const ScanTask* task_ = nullptr;
  Rows lacking_;               // of the group that is about to be copied
  CarrySteps::Step uncopied_;  // of that group, once it has been given up
  std::vector<int64_t> numbers_;
};

}  // namespace

void Engine::Carry(const CarriedFiles& files, std::vector<Field> columns, TableWriter& writer) {
  ThrowIfInterrupted();
  for (const ScanTask& task : files.tasks)
    database_->sources->rows_planned += task.data.file.record_count;
  std::erase_if(columns, [](const Field& it) { return it.type.kind == Type::Kind::kUnknown; });
  WithQueryErrors([&] {
    Carrier carrier(*database_, files, std::move(columns), writer);
    if (files.patches) {
      Export(files.patches->values, carrier.PatchFields(),
             [&](const auto& values) { carrier.AddPatches(values); });
    }
    carrier.Finish();
  });
}

}  // namespace bergy
