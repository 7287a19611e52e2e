// Reads every data and delete file, and checks its rows against its entries.

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/text.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/spec/properties.h"
#include "upkeep/check/state.h"
#include "upkeep/import/measure.h"

namespace bergy::check {
namespace {

using enum FaultKind;

// One query reads about this much. If it fails, each of its files is read again by itself.
constexpr int64_t kBatchBytes = int64_t{256} << 20;

// Adds the fields that only `other` has, at any depth.
void AddDropped(std::vector<Field>& fields, const std::vector<Field>& other) {
  for (const Field& field : other) {
    const auto same = std::ranges::find(fields, field.id, &Field::id);
    if (same == fields.end()) {
      const bool is_taken = FindChild(fields, field.name) != nullptr;
      fields.push_back(field);
      if (is_taken) fields.back().name += fmt::format(" (id {})", field.id);
    } else if (same->type.is_nested() && same->type.kind == field.type.kind &&
               (field.type.kind == Type::Kind::kStruct ||
                same->type.fields[0].id == field.type.fields[0].id)) {
      AddDropped(same->type.fields, field.type.fields);
    }
  }
}

// Older snapshots still read the columns that have been dropped.
std::vector<Field> WithDropped(const TableMetadata& metadata, int32_t schema_id) {
  std::vector<Field> fields = metadata.schema(schema_id).fields;
  for (const Schema& schema : metadata.schemas | std::views::reverse)
    AddDropped(fields, schema.fields);
  return fields;
}

// REPLACE TABLE may give a field id another type, so not every file fits the current schema.
int32_t SchemaFor(const State& state, const Records& records) {
  const TableMetadata& metadata = state.metadata;
  const SnapshotSet snapshots = SnapshotsOf(records);
  const std::optional<int32_t> id = state.snapshots[snapshots.newest()]->schema_id;
  const auto main = metadata.refs.find(kMainBranch);
  const bool is_current =
      main != metadata.refs.end() && !(snapshots & state.Only(main->second.snapshot_id)).empty();
  return is_current || !id || std::ranges::count(metadata.schemas, *id, &Schema::id) == 0
             ? metadata.current_schema_id
             : *id;
}

// One entry, against what was found in its file.
class RowCheck {
 public:
  RowCheck(State& state, const Record& record, const FileMeasure& found)
      : state_(state), file_(record.file), found_(found), place_{file_.path, record.snapshots} {}

  void Run() {
    if (found_.rows != file_.record_count) {
      return state_.Damage(kCount, place_, "it has {}, but its manifest records {}",
                           Count(found_.rows, "row"), file_.record_count);
    }
    for (const ColumnMetrics& metrics : file_.metrics) {
      const auto column = found_.columns.find(metrics.id);
      if (column == found_.columns.end()) continue;
      CheckCounts(metrics, column->second);
      CheckBounds(metrics, column->second);
    }
    if (found_.rows == 0) return;
    if (file_.content == FileContent::kData) CheckPartition();
    if (file_.content == FileContent::kPositionDeletes) CheckPositionDeletes();
  }

 private:
  void CheckCounts(const ColumnMetrics& metrics, const ColumnMeasure& column) {
    if (column.present == 0 && metrics.nulls && metrics.nulls < metrics.values) {
      return state_.Damage(kCount, place_,
                           "column {} reads as NULL, but its manifest records values: the file "
                           "lacks it, or the name mapping does",
                           DottedName(*column.path));
    }
    // A writer may count a field only in the rows where the struct around it is not null.
    const bool is_nested = column.path->size() > 1;
    const int64_t nulls = found_.rows - column.present;
    const int64_t uncounted =
        is_nested ? found_.rows - metrics.values.value_or(found_.rows) : int64_t{0};
    const auto check = [&](const char* noun, std::optional<int64_t> recorded, int64_t actual) {
      if (!recorded || *recorded == actual) return;
      state_.Damage(kCount, place_, "column {} has {}, but its manifest records {}",
                    DottedName(*column.path), Count(actual, noun), *recorded);
    };
    if (uncounted <= 0 || uncounted > nulls) {
      check("value", metrics.values, found_.rows);
      check("null", metrics.nulls, nulls);
    } else {
      check("null", metrics.nulls, nulls - uncounted);
    }
    check("NaN", metrics.nans, column.nans);
  }

  void CheckBounds(const ColumnMetrics& metrics, const ColumnMeasure& column) {
    const Type& type = column.path->back()->type;
    const std::string name = DottedName(*column.path);
    if (!HasOrder(type)) {
      if (metrics.lower || metrics.upper)
        state_.NotChecked(fmt::format("the bounds of column {}, a {}", name, ToString(type)));
      return;
    }
    const std::string problem =
        BoundsProblem(metrics.lower, metrics.upper, RangeInFile(file_, metrics.id, type),
                      column.least, column.greatest, type);
    if (!problem.empty()) state_.Damage(kBounds, place_, "column {} {}", name, problem);
  }

  // The partition values that the rows have: all of them, or at least the extremes.
  std::vector<Literal> ValuesOf(const PartitionField& field, const ColumnMeasure& column) const {
    std::vector<Literal> values;
    if (column.present < found_.rows) values.emplace_back();
    if (column.nans > 0) values.emplace_back(std::numeric_limits<double>::quiet_NaN());
    if (column.least.is_null()) return values;
    if (field.transform.kind == Transform::Kind::kBucket) {
      const auto& [first, last] = column.buckets.at(field.transform.width);
      values.insert(values.end(), {first, last});
    } else {
      // The other transforms keep the order.
      for (const Literal& value : {column.least, column.greatest})
        values.push_back(Apply(field.transform, value, column.path->back()->type));
    }
    return values;
  }

  void CheckPartitionValue(const PartitionField& field, const Literal& recorded) {
    const auto source = found_.columns.find(field.source_id);
    if (source == found_.columns.end() ||
        !CanTransform(field.transform, source->second.path->back()->type)) {
      return state_.NotChecked(
          fmt::format("the rows against partition field {}, whose transform or source is not known",
                      field.name));
    }
    const Type type = ResultType(field.transform, source->second.path->back()->type);
    const auto text = [&](const Literal& value) {
      return field.transform.is_temporal() && value.If<int64_t>() != nullptr
                 ? ToText(field.transform, value, type)
                 : Brief(value, type);
    };
    try {
      for (const Literal& value : ValuesOf(field, source->second)) {
        if (CompareAsSql(value, recorded) == 0) continue;
        return state_.Damage(kPartition, place_, "it is in partition {}={}, but has a row of {}={}",
                             field.name, text(recorded), field.name, text(value));
      }
    } catch (const Error& error) {
      state_.Damage(kPartition, place_, "it has a row that belongs in no partition: {}",
                    error.what());
    }
  }

  void CheckPartition() {
    const std::vector<PartitionField>& fields =
        state_.metadata.spec(file_.partition.spec_id).fields;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].transform.kind != Transform::Kind::kVoid)
        CheckPartitionValue(fields[i], file_.partition.values[i]);
    }
  }

  void CheckPositionDeletes() {
    const ColumnMeasure& paths = found_.columns.at(kDeletedFileId);
    const ColumnMeasure& positions = found_.columns.at(kDeletedPositionId);
    if (paths.present < found_.rows || positions.present < found_.rows ||
        positions.least.integer() < 0) {
      return state_.Damage(kUnreadable, place_, "it has a row with no file or no position");
    }
    if (file_.referenced_data_file && (paths.least.bytes() != *file_.referenced_data_file ||
                                       paths.greatest.bytes() != *file_.referenced_data_file)) {
      state_.Damage(kBounds, place_, "its manifest says that it is only for {}, but it is not",
                    *file_.referenced_data_file);
    }
  }

  State& state_;
  const ContentFile& file_;
  const FileMeasure& found_;
  Place place_;
};

class RowReader {
 public:
  RowReader(State& state, Engine& engine, int64_t total_rows)
      : state_(state), engine_(engine), total_(total_rows), start_(engine.rows_scanned()) {
    engine_.OnWait([this] { ReportProgress(); });
  }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader() { engine_.OnWait(nullptr); }

  void ReadAll(const Measurer& measurer, std::span<const Records* const> files) {
    while (!files.empty()) {
      const size_t most = std::min(files.size(), measurer.most_files());
      size_t count = 0;
      for (Int128 bytes = 0; count < most && bytes < kBatchBytes;)
        bytes += files[count++]->front().file.size;
      ReadBatch(measurer, files.first(count));
      files = files.subspan(count);
    }
  }

 private:
  void ReportProgress() const {
    state_.host.Report("Reading rows", engine_.rows_scanned() - start_, total_);
  }

  void Read(const Measurer& measurer, std::span<const Records* const> files) {
    ReportProgress();
    std::vector<const ContentFile*> entries;
    for (const Records* records : files) {
      // A reader refuses a file with fewer rows than its entry, which may be true of only one.
      const auto rows = [](const Record& record) { return record.file.record_count; };
      entries.push_back(&std::ranges::min_element(*records, {}, rows)->file);
    }
    // Decoding the rows leaves some bytes unread, such as those of Bloom filters.
    FileIO& io = *state_.table.io;
    ParallelFor(
        ReadersOf(io, entries[0]->path, state_.host.workers), entries.size(), [&](size_t i) {
          VerifySealed(*io.OpenWithHint(entries[i]->path, entries[i]->size), entries[i]->format);
        });
    const std::vector<FileMeasure> found = measurer.Measure(engine_, entries);
    for (size_t i = 0; i < files.size(); ++i) {
      state_.report.rows_read += found[i].rows;
      for (const Record& record : *files[i]) RowCheck(state_, record, found[i]).Run();
    }
  }

  void ReadBatch(const Measurer& measurer, std::span<const Records* const> files) {
    try {
      if (files.size() > 1) return Read(measurer, files);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
    }
    for (size_t i = 0; i < files.size(); ++i) {
      const ContentFile& file = files[i]->front().file;
      state_.Try({file.path, SnapshotsOf(*files[i])},
                 file.content == FileContent::kData ? "data file" : "delete file",
                 [&] { Read(measurer, files.subspan(i, 1)); });
    }
  }

  State& state_;
  Engine& engine_;
  int64_t total_;
  int64_t start_;
};

}  // namespace

void CheckRows(State& state, Engine& engine) {
  std::map<int32_t, std::vector<const Records*>> by_schema;
  std::vector<const Records*> position_deletes;
  int64_t rows = 0;
  for (const auto& [path, records] : state.files) {
    if (state.unopened.contains(path)) continue;
    const ContentFile& file = records[0].file;
    rows += std::clamp<int64_t>(file.record_count, 0, std::numeric_limits<int64_t>::max() - rows);
    const bool has_positions = file.content == FileContent::kPositionDeletes;
    (has_positions ? position_deletes : by_schema[SchemaFor(state, records)]).push_back(&records);
  }
  RowReader reader(state, engine, rows);
  for (const auto& [schema_id, files] : by_schema)
    reader.ReadAll(Measurer(state.table, WithDropped(state.metadata, schema_id)), files);

  // As when they are applied, the columns of position deletes may be known by name alone.
  const Properties by_name = {
      {std::string(property::kNameMapping.name),
       NameMappingToJson({{kDeletedFileId, {"file_path"}}, {kDeletedPositionId, {"pos"}}})}};
  reader.ReadAll(Measurer(state.table,
                          {{kDeletedFileId, "file_path", {Type::Kind::kString}},
                           {kDeletedPositionId, "pos", {Type::Kind::kLong}}},
                          by_name),
                 position_deletes);
}

}  // namespace bergy::check
