#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <bergy/table.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/commit/commit.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/scan/planner.h"
#include "iceberg/write/adoption.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/table_writer.h"

namespace bergy {
namespace {

using enum Predicate::Op;

// In the order of ColumnFilter::Op.
constexpr std::array kOps = {kIsNull,  kNotNull,        kLess, kLessOrEqual,
                             kGreater, kGreaterOrEqual, kIn,   kNotIn};

CatalogRegistry RegistryOf(const ConnectOptions& options) {
  return {EmbeddedWarehouse(options.warehouse),
          CatalogsBeside(options.warehouse, options.properties), nullptr, options.properties};
}

Predicate ToPredicate(const ColumnFilter& filter, const Schema& schema) {
  const FieldPath path = ResolvePath(schema, filter.column);
  const Type& type = path.back()->type;
  if (IsRepeated(path) || type.is_nested() || type.kind > Type::Kind::kTimestampTzNs)
    throw Invalid("cannot filter on {}: files have no bounds for it", DottedName(path));
  const Predicate::Op op = kOps.at(static_cast<size_t>(filter.op));
  const size_t wanted = op == kIsNull || op == kNotNull ? 0 : 1;
  if (op != kIn && op != kNotIn && filter.values.size() != wanted) {
    throw Invalid("this filter on {} takes {}", DottedName(path),
                  Count(static_cast<int64_t>(wanted), "value"));
  }
  std::vector<Literal> values;
  for (const std::string& json : filter.values) {
    try {
      values.push_back(InitialDefault({.type = type, .initial_default = json}));
    } catch (const std::exception&) {
      values.emplace_back();
    }
    if (values.back().is_null())
      throw Invalid("{} is not the JSON of a {}, as {} is", json, ToString(type), DottedName(path));
  }
  return Test(path.back()->id, op, std::move(values));
}

PlannedDeletes ToPlanned(const ContentFile& file, const FileIO& io) {
  using enum PlannedDeletes::Kind;
  PlannedDeletes deletes{.kind = file.is_deletion_vector()                       ? kVector
                                 : file.content == FileContent::kEqualityDeletes ? kEquality
                                                                                 : kPositions,
                         .path = ActualLocation(io, file.path),
                         .format = file.format,
                         .offset = file.content_offset.value_or(0),
                         .length = file.content_size.value_or(0)};
  for (const FieldId id : file.equality_ids) deletes.equality_ids.push_back(Number(id));
  return deletes;
}

PlannedFile ToPlanned(const ScanTask& task, const Table& table) {
  const TableMetadata& metadata = *table.metadata;
  const ContentFile& file = task.data.file;
  PlannedFile planned{ActualLocation(*table.io, file.path), file.format, file.size,
                      file.record_count, file.partition.spec_id};
  const std::vector<Field> fields =
      PartitionFields(metadata, metadata.spec(file.partition.spec_id));
  for (size_t i = 0; i < file.partition.values.size(); ++i) {
    const Literal& value = file.partition.values[i];
    planned.partition.push_back(value.is_null() ? std::nullopt
                                                : std::optional(ToText(value, fields[i].type)));
  }
  for (const SharedEntry& entry : task.deletes) {
    planned.deletes.push_back(ToPlanned(entry->file, *table.io));
    // The host would look for the file's path among their rows, and find none.
    if (planned.path != file.path &&
        planned.deletes.back().kind == PlannedDeletes::Kind::kPositions) {
      throw Unsupported("cannot plan {}: it was copied or moved, and its position deletes name {}",
                        table.FullName(), file.path)
          .WithHint("run bergy maintain in its warehouse, or register the copy in one");
    }
  }
  return planned;
}

void RequireValues(const arrow::ArrayData& values, const arrow::Field& field) {
  if (!field.nullable() && values.GetNullCount() > 0)
    throw Invalid("cannot write to {}: it cannot hold NULL", field.name());
  for (size_t i = 0; i < values.child_data.size(); ++i)
    RequireValues(*values.child_data[i], *field.type()->fields().at(i));
}

// The same rows, with the fields' ids.
std::shared_ptr<arrow::RecordBatch> Relabelled(const arrow::RecordBatch& rows,
                                               const std::shared_ptr<arrow::Schema>& schema) {
  CheckArrow(rows.ValidateFull());
  arrow::ArrayVector columns;
  for (int i = 0; i < rows.num_columns(); ++i) {
    RequireValues(*rows.column_data(i), *schema->field(i));
    columns.push_back(CheckArrow(rows.column(i)->View(schema->field(i)->type())));
  }
  return arrow::RecordBatch::Make(schema, rows.num_rows(), std::move(columns));
}

}  // namespace

struct IcebergTable::State {
  Table table;
};

IcebergTable::IcebergTable(std::shared_ptr<const State> state) : state_(std::move(state)) {}

IcebergTable IcebergTable::Load(const ConnectOptions& options,
                                const std::vector<std::string>& name) {
  if (name.size() < 3)
    throw Invalid("{} must name a catalog, a namespace and a table", Join(name, "."));
  CatalogRegistry catalogs = RegistryOf(options);
  const std::shared_ptr<Catalog> catalog = catalogs.Find(name[0]);
  if (!catalog) {
    throw NotFound("catalog {} does not exist", name[0])
        .WithHint("the catalogs are " + Join(catalogs.Names(), ", "));
  }
  Table table = LoadTable(catalog, {{name.begin() + 1, name.end() - 1}, name.back()});
  if (!table.exists()) throw NotFound("table {} does not exist", table.FullName());
  return IcebergTable(std::make_shared<State>(State{std::move(table)}));
}

IcebergTable IcebergTable::Open(const ConnectOptions& options, const std::string& path) {
  return IcebergTable(
      std::make_shared<State>(State{OpenTableByPath(RegistryOf(options).io(), path)}));
}

std::string IcebergTable::MetadataJson() const {
  return TableMetadataToJson(*state_->table.metadata);
}

std::optional<int64_t> IcebergTable::snapshot_id() const {
  return IdOf(state_->table.metadata->Head());
}

std::vector<PlannedFile> IcebergTable::Plan(const std::vector<ColumnFilter>& filters,
                                            std::optional<int64_t> snapshot) const {
  const Table& table = state_->table;
  const TableMetadata& metadata = *table.metadata;
  const Snapshot* chosen = snapshot ? metadata.FindSnapshot(snapshot) : metadata.Head();
  if (snapshot && chosen == nullptr)
    throw NotFound("table {} has no snapshot {}", table.FullName(), *snapshot);
  std::vector<Predicate> tests;
  tests.reserve(filters.size());
  for (const ColumnFilter& filter : filters)
    tests.push_back(ToPredicate(filter, metadata.schema()));
  std::vector<PlannedFile> files;
  for (const ScanTask& task : PlanScan(table, chosen, AllOf(std::move(tests))).tasks)
    files.push_back(ToPlanned(task, table));
  return files;
}

void IcebergTable::ExportSchema(ArrowSchema* out) const {
  CheckArrow(arrow::ExportSchema(*ToArrowSchema(state_->table.metadata->schema().fields), out));
}

IcebergTable IcebergTable::Append(ArrowArrayStream* rows) const {
  const auto reader = CheckArrow(arrow::ImportRecordBatchReader(rows));
  Table table = state_->table;
  RequireWritable(table);
  AdoptCopies(*table.catalog, &table.name);
  if (IsReadOnly(*table.io)) table = Reload(table);
  const std::shared_ptr<arrow::Schema> schema = ToArrowSchema(table.metadata->schema().fields);
  if (!std::ranges::equal(
          reader->schema()->fields(), schema->fields(), [](const auto& given, const auto& wanted) {
            return given->name() == wanted->name() && given->type()->Equals(*wanted->type());
          })) {
    throw Invalid("the rows do not have the columns and types of {}", table.FullName())
        .WithHint("they must be\n" + schema->ToString());
  }
  PendingFiles files(table.io);
  TableWriter writer(*table.metadata, files, {});
  while (const auto batch = CheckArrow(reader->Next())) {
    if (batch->num_rows() > 0) writer.Write(Relabelled(*batch, schema));
  }
  return IcebergTable(std::make_shared<State>(
      State{CommitTo(table, {nullptr, Change{.added = writer.Finish()}, &files})}));
}

}  // namespace bergy
