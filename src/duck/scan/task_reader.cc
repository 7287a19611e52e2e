#include "duck/scan/task_reader.h"

#include <algorithm>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>

#include "duck/scan/as_stored.h"
#include "iceberg/scan/table_scan.h"

namespace bergy {
namespace {

Constants ConstantsOf(const TableMetadata& metadata, const ScanTask& task,
                      const std::vector<Field>& fields) {
  const ContentFile& file = task.data.file;
  constexpr std::array kChangeTypes = {"DELETE", "INSERT", "UPDATE_BEFORE", "UPDATE_AFTER"};
  Constants constants = {
      {kFileId, file.path},
      {kSpecIdId, file.partition.spec_id},
      {kTaskId, task.number},
      {kChangeTypeId, std::string(kChangeTypes[static_cast<size_t>(task.label.kind)])},
      {kChangeOrdinalId, task.label.ordinal},
      {kCommitSnapshotId, task.label.commit}};
  const PartitionSpec& spec = metadata.spec(file.partition.spec_id);
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    if (spec.fields[i].transform.kind == Transform::Kind::kIdentity) {
      constants[spec.fields[i].source_id] = file.partition.values[i];
    }
  }
  if (const auto wanted = std::ranges::find(fields, kPartitionId, &Field::id);
      wanted != fields.end()) {
    constants[kPartitionId] = UnifiedPartition(metadata, wanted->type.fields, file.partition);
  }
  return constants;
}

}  // namespace

bool IsLineage(const Field& field) {
  return (field.id == kRowIdId || field.id == kLastUpdatedId) && !IsAsStored(field);
}

TaskReader::TaskReader(duckdb::ClientContext& context, const ScanShape& shape, const ScanTask& task,
                       DeleteLoader& deletes, ReadCounts& counts)
    : context_(context), task_(task), fields_(shape.fields), wanted_(fields_.size()) {
  if (std::ranges::any_of(fields_, IsLineage)) {
    fields_.push_back({kPositionId, "_pos", {Type::Kind::kLong}});
  }
  for (const EqualityKeys* keys : deletes.Equalities(task)) {
    equalities_.emplace_back(keys, fields_.size());
    fields_.insert(fields_.end(), keys->fields().begin(), keys->fields().end());
  }
  const ContentFile& file = task.data.file;
  file_ = std::make_unique<FileReader>(context, *shape.table.io, file, fields_,
                                       ConstantsOf(*shape.table.metadata, task, fields_),
                                       shape.mapping ? &*shape.mapping : nullptr, &counts);
  std::optional<PositionSet> skipped = deletes.Positions(task);
  if (!skipped && (task.except || task.only)) skipped.emplace();
  if (task.except) skipped->AddAll(*task.except);
  if (skipped) file_->Skip(*std::move(skipped), task.only.get());

  if (shape.filters) AddFilters(*shape.filters);
  parts_ = file_->parts();
}

void TaskReader::AddFilters(const duckdb::TableFilterSet& filters) {
  for (const auto& entry : filters) {
    const idx_t index = entry.GetIndex();
    const duckdb::TableFilter& filter = entry.Filter();
    if ((!IsLineage(fields_[index]) && file_->TryFilter(index, filter)) ||
        duckdb::ExpressionFilter::IsOptionalFilter(filter)) {
      continue;
    }
    auto test =
        filter.ToExpression(duckdb::BoundReferenceExpression(ToDuck(fields_[index].type), index));
    if (filter_) {
      test = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(
          duckdb::ExpressionType::CONJUNCTION_AND, std::move(filter_), std::move(test));
    }
    filter_ = std::move(test);
  }
}

// A row that has no stored value inherits one from its file, if the file has row ids.
void TaskReader::FillLineage(duckdb::DataChunk& rows) const {
  const std::optional<int64_t> first_row_id = task_.data.file.first_row_id;
  for (size_t i = 0; i < wanted_; ++i) {
    if (!IsLineage(fields_[i])) continue;
    if (!first_row_id) {
      rows.data[i].Reference(duckdb::Value(LogicalType::BIGINT), duckdb::count_t(rows.size()));
      continue;
    }
    duckdb::Vector& stored = rows.data[i];
    stored.Flatten();
    rows.data[wanted_].Flatten();
    const auto* positions = duckdb::FlatVector::GetData<int64_t>(rows.data[wanted_]);
    duckdb::Vector filled = NewVector(LogicalType::BIGINT, rows.size());
    auto* values = duckdb::FlatVector::GetDataMutable<int64_t>(filled);
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (!duckdb::FlatVector::IsNull(stored, row)) {
        values[row] = duckdb::FlatVector::GetData<int64_t>(stored)[row];
      } else {
        values[row] = fields_[i].id == kRowIdId ? *first_row_id + positions[row]
                                                : *task_.data.sequence_number;
      }
    }
    stored.Reference(filled);
  }
}

TaskReader::Cursor::Cursor(std::shared_ptr<TaskReader> reader, idx_t first_part, idx_t end_part)
    : reader_(std::move(reader)),
      file_(*reader_->file_, first_part, end_part),
      filter_(reader_->context_) {
  if (reader_->filter_) filter_.AddExpression(*reader_->filter_);
}

duckdb::DataChunk* TaskReader::Cursor::Next() {
  while (duckdb::DataChunk* rows = file_.Next()) {
    reader_->FillLineage(*rows);
    for (const auto& [keys, first] : reader_->equalities_) {
      keys->Filter(*rows, first, *reader_->task_.data.sequence_number);
    }
    if (reader_->filter_ && rows->size() > 0) {
      duckdb::SelectionVector kept(rows->size());
      const idx_t count = filter_.SelectExpression(*rows, kept);
      if (count < rows->size()) rows->Slice(kept, count);
    }
    if (rows->size() > 0) return rows;
  }
  return nullptr;
}

}  // namespace bergy
