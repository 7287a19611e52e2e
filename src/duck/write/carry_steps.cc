#include "duck/write/carry_steps.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "duck/arrow/batch_builder.h"
#include "duck/scan/as_stored.h"
#include "duck/scan/task_reader.h"
#include "iceberg/io/reading/read_ahead.h"

namespace bergy {
namespace {

constexpr int64_t kRowsInRead = 64 << 10;
constexpr int64_t kMostReadBytes = 32 << 20;
constexpr int64_t kReadBatchBytes = 4 << 20;
constexpr size_t kMostPlans = 16;

// The places of the columns that can be copied, or of those that cannot.
std::vector<size_t> PlacesWhere(const StoredGroup& group, bool can_be_copied) {
  std::vector<size_t> places;
  for (size_t i = 0; i < group.columns.size(); ++i) {
    if (group.columns[i].can_be_copied == can_be_copied) places.push_back(i);
  }
  return places;
}

}  // namespace

struct CarrySteps::File {
  size_t place = 0;
  ScanTask task;  // whose position deletes have gone into `except`
  const PositionSet* patched = nullptr;
};

// Some columns of a file.
struct CarrySteps::Selection {
  std::shared_ptr<File> file;
  std::shared_ptr<const std::vector<size_t>> columns;
  BatchForm form;
  std::shared_ptr<TaskReader> reader;
};

// Some parts of a selection, or with none, just the steps that it starts with.
struct CarrySteps::Read {
  std::shared_ptr<Selection> selection;
  idx_t first_part = 0;
  idx_t end_part = 0;
  idx_t rows = 0;  // roughly
  std::shared_ptr<Copying> copying;

  std::vector<Step> steps;
  std::optional<TaskReader::Cursor> cursor;  // while it has more rows
  std::optional<BatchBuilder> batch;
};

CarrySteps::CarrySteps(duckdb::ClientContext& context, const CarriedFiles& files,
                       const std::vector<Field>& columns, const TableWriter& writer,
                       bool keeps_memory)
    : context_(context),
      files_(files),
      columns_(columns),
      writer_(writer),
      keeps_memory_(keeps_memory),
      table_(files.table),
      mapping_(NameMappingOf(table_.metadata->properties)),
      openers_(ReadersOf(*table_.io, table_.metadata->location, writer.options().workers)),
      most_reads_((2 * writer.options().workers.count) - 1),
      read_bytes_(std::min(writer.options().memory_bytes / 4 / static_cast<int64_t>(most_reads_),
                           kMostReadBytes)),
      deletes_(context, table_, files.tasks),
      plans_(openers_),
      reads_(writer.options().workers) {}

CarrySteps::~CarrySteps() = default;

std::optional<CarrySteps::Step> CarrySteps::Next() {
  while (ready_.empty()) {
    ReadAhead();
    if (reads_.empty()) return std::nullopt;
    const std::shared_ptr<Read> read = reads_.Take();
    std::ranges::move(std::exchange(read->steps, {}), std::back_inserter(ready_));
    if (read->cursor) reads_.AddFirst([this, read] { return Continue(read); });
  }
  Step step = std::move(ready_.front());
  ready_.pop_front();
  return step;
}

CarrySteps::Step CarrySteps::ReadInstead(Copying& copying) {
  std::shared_ptr<Read>& read = copying.instead;
  if (!read) {
    const auto selection = Select(copying.file, PlacesWhere(copying.group, true));
    const TaskReader& reader = *selection->reader;
    read = Continue(std::make_shared<Read>(selection, reader.PartAt(copying.first_row),
                                           reader.PartAt(copying.first_row + copying.group.rows),
                                           copying.group.rows));
  }
  if (read->steps.empty() && read->cursor) Continue(read);
  Step step = std::move(read->steps.at(0));
  read->steps.erase(read->steps.begin());
  return step;
}

void CarrySteps::ReadAhead() {
  while (reads_.size() < most_reads_) {
    while (next_task_ < files_.tasks.size() &&
           plans_.size() < std::min((2 * openers_.count) - 1, kMostPlans)) {
      plans_.Add([this, task = next_task_++] { return Plan(task); });
    }
    if (!planned_.empty()) {
      reads_.Add([this, read = planned_.front()] { return Continue(read); });
      planned_.pop_front();
    } else if (!plans_.empty()) {
      std::ranges::move(plans_.Take(), std::back_inserter(planned_));
    } else {
      return;
    }
  }
}

CarrySteps::Reads CarrySteps::Plan(size_t task) {
  const std::vector<ScanTask>& tasks = files_.tasks;
  const auto file = std::make_shared<File>(task, tasks[task]);
  const ContentFile& entry = file->task.data.file;
  if (std::optional<PositionSet> deleted = deletes_.Positions(tasks[task])) {
    if (file->task.except) deleted->AddAll(*file->task.except);
    file->task.except = std::make_shared<PositionSet>(*std::move(deleted));
  }
  std::erase_if(file->task.deletes, [](const SharedEntry& each) {
    return each->file.content == FileContent::kPositionDeletes;
  });
  if (files_.patches && files_.patches->rows.contains(file->task.number))
    file->patched = files_.patches->rows.at(file->task.number).get();

  const auto is_neighbour = [&](size_t other) {
    return !files_.keeps_files_apart && other < tasks.size() &&
           tasks[other].data.file.partition == entry.partition;
  };
  // Any row may be one that an equality delete names.
  std::vector<StoredGroup> groups;
  if (file->task.deletes.empty())
    groups =
        writer_.GroupsOf(*table_.io, entry, !is_neighbour(task - 1) && !is_neighbour(task + 1));

  Reads reads;
  std::map<std::vector<size_t>, std::shared_ptr<Selection>> selections;
  const auto read = [&](const std::vector<size_t>& columns, int64_t first_row, int64_t rows,
                        const std::shared_ptr<Copying>& copying) {
    if (columns.empty()) return;
    std::shared_ptr<Selection>& selection = selections[columns];
    if (!selection) selection = Select(file, columns);
    const TaskReader& reader = *selection->reader;
    const idx_t first = groups.empty() ? 0 : reader.PartAt(first_row);
    const idx_t end = groups.empty() ? reader.parts() : reader.PartAt(first_row + rows);
    const idx_t step = ((end - first) * kRowsInRead / (rows + 1)) + 1;
    for (idx_t part = first; part < end; part += step) {
      const idx_t count = std::min(step, end - part);
      reads.push_back(std::make_shared<Read>(selection, part, part + count,
                                             rows * count / (end - first), copying));
    }
  };
  std::vector<size_t> all(columns_.size());
  std::iota(all.begin(), all.end(), 0);
  if (groups.empty()) read(all, 0, entry.record_count, nullptr);
  for (int64_t row = 0; StoredGroup& group : groups) {
    const int64_t first_row = std::exchange(row, row + group.rows);
    ChooseColumns(*file, first_row, group);
    const std::vector<size_t> lacking = PlacesWhere(group, false);
    const int64_t room = writer_.RoomBeside(group);
    const auto copying = lacking == all
                             ? nullptr
                             : std::make_shared<Copying>(file, std::move(group), first_row, room);
    read(lacking, first_row, row - first_row, copying);
    if (!copying) continue;
    reads.emplace_back(std::make_shared<Read>())
        ->steps.push_back({.task = task, .copying = copying});
  }
  return reads;
}

// Leaves as those that can be copied just the columns that should be.
void CarrySteps::ChooseColumns(const File& file, int64_t first_row, StoredGroup& group) const {
  const auto hits = [&](const PositionSet* rows) {
    return rows != nullptr && rows->HasAnyIn(first_row, first_row + group.rows);
  };
  const bool is_patched = hits(file.patched);
  int64_t decoded_size = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    StoredGroup::Column& stored = group.columns[i];
    // It compresses to next to nothing, so it does not count as growth.
    if (IsLineage(columns_[i])) stored.decoded_size = group.rows * int64_t{sizeof(int64_t)};
    // A null would inherit its lineage from the new file.
    const bool inherits = IsLineage(columns_[i]) && IsSettled(file.task, columns_[i]) &&
                          (stored.may_have_nulls || !file.task.data.file.first_row_id);
    if (inherits || (is_patched && std::ranges::count(files_.patches->columns, columns_[i].id) > 0))
      stored.can_be_copied = false;
    if (!stored.can_be_copied) decoded_size += stored.decoded_size;
  }
  if (!hits(file.task.except.get()) && decoded_size <= writer_.RoomBeside(group)) return;
  for (StoredGroup::Column& stored : group.columns) stored.can_be_copied = false;
}

bool CarrySteps::IsSettled(const ScanTask& task, const Field& column) const {
  return column.id == kRowIdId ? task.data.file.first_row_id < files_.first_unsettled_row_id
                               : task.data.sequence_number < files_.first_unsettled_sequence_number;
}

std::shared_ptr<CarrySteps::Selection> CarrySteps::Select(const std::shared_ptr<File>& file,
                                                          std::vector<size_t> columns) {
  ScanShape shape{table_, mapping_};
  for (const size_t i : columns) {
    Field& field = shape.fields.emplace_back(columns_[i]);
    if (IsLineage(field) && !IsSettled(file->task, field)) MarkAsStored(field);
  }
  if (files_.patches || files_.trace)
    shape.fields.push_back({kPositionId, "_pos", {Type::Kind::kLong}, true});
  return std::make_shared<Selection>(
      file, std::make_shared<const std::vector<size_t>>(std::move(columns)),
      BatchForm::ForTable(shape.fields, std::min(read_bytes_, kReadBatchBytes), keeps_memory_),
      std::make_shared<TaskReader>(context_, shape, file->task, deletes_, counts_));
}

// Reads until it holds enough, since a part may have rows of any size.
std::shared_ptr<CarrySteps::Read> CarrySteps::Continue(std::shared_ptr<Read> read) const {
  if (!read->selection) return read;
  const Selection& selection = *read->selection;
  if (!read->cursor) {
    read->cursor.emplace(selection.reader, read->first_part, read->end_part);
    read->batch.emplace(context_, selection.form, read->rows);
  }
  for (size_t bytes = 0; read->cursor && std::cmp_less(bytes, read_bytes_);) {
    duckdb::DataChunk* rows = read->cursor->Next();
    rows != nullptr ? read->batch->Append(*rows) : read->cursor.reset();
    if (read->batch->is_empty() || (read->cursor && !read->batch->is_full())) continue;
    bytes += read->batch->bytes();
    read->steps.push_back(
        {selection.file->place, read->batch->Finish(), selection.columns, read->copying});
  }
  return read;
}

}  // namespace bergy
