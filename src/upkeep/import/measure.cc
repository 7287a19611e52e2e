#include "upkeep/import/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "duck/write/write_query.h"

namespace bergy {

bool HasOrder(const Type& type) { return !type.is_nested() && type.kind < Type::Kind::kUnknown; }

Measurer::Measurer(const Table& table, std::vector<Field> columns, const Properties& properties)
    : table_(table) {
  auto metadata = std::make_shared<TableMetadata>(*table.metadata);
  metadata->current_schema_id = std::ranges::max(metadata->schemas, {}, &Schema::id).id + 1;
  metadata->schemas.push_back({metadata->current_schema_id, std::move(columns)});
  for (const auto& [key, value] : properties) metadata->properties[key] = value;
  table_.metadata = metadata;

  rows_ =
      bound::ScanOf({table_, std::nullopt, metadata->current_schema_id, std::vector<ScanTask>()});
  Add(bound::CountRows(),
      [](FileMeasure& file, const Literal& value) { file.rows = value.integer(); });
  ForEachField(metadata->schema().fields, [&](const FieldPath& path) {
    if (IsRepeated(path)) return;
    if (!path.back()->type.is_nested()) {
      AddLeaf(path);
    } else if (path.size() == 1) {
      // Only so that it is decoded.
      Add(bound::SummaryOf("count", {rows_.Value(path[0]->id)}, {spark::Kind::kLong}),
          [](auto&, auto&) {});
    }
  });
}

void Measurer::Add(bound::Summary aggregate, Store store) {
  aggregates_.push_back(std::move(aggregate));
  stores_.push_back(std::move(store));
}

void Measurer::AddLeaf(const FieldPath& path) {
  const FieldId id = path.back()->id;
  const Type& type = path.back()->type;
  leaves_[id] = path;
  bound::Expr value = rows_.Value(id);
  const auto add = [&](const std::string& function, const bound::Expr& argument, auto set) {
    Add(bound::SummaryOf(
            function, {argument},
            function == "count" ? spark::DataType{spark::Kind::kLong} : argument->type),
        [=](FileMeasure& file, const Literal& result) { set(file.columns[id], result); });
  };

  add("count", value, [](ColumnMeasure& to, const Literal& n) { to.present = n.integer(); });
  if (!HasOrder(type)) return;
  if (type.is_floating()) {
    const bound::Expr is_nan = bound::NativeCall("isnan", {value}, {spark::Kind::kBoolean});
    add("count", bound::Case({is_nan, value}),
        [](ColumnMeasure& to, const Literal& n) { to.nans = n.integer(); });
    value = bound::Case({bound::Not(is_nan), value});
  }
  add("min", value, [](ColumnMeasure& to, const Literal& least) { to.least = least; });
  add("max", value, [](ColumnMeasure& to, const Literal& most) { to.greatest = most; });

  std::set<int32_t> widths;
  for (const PartitionSpec& spec : table_.metadata->specs) {
    for (const PartitionField& field : spec.fields) {
      const Transform& transform = field.transform;
      const int32_t width = transform.width;
      if (field.source_id != id || transform.kind != Transform::Kind::kBucket ||
          !CanTransform(transform, type) || !widths.insert(width).second) {
        continue;
      }
      const bound::Expr bucket = SortKeyOf(value, type, transform);
      add("min", bucket, [=](ColumnMeasure& to, const Literal& n) { to.buckets[width].first = n; });
      add("max", bucket,
          [=](ColumnMeasure& to, const Literal& n) { to.buckets[width].second = n; });
    }
  }
}

size_t Measurer::most_files() const {
  // A group's aggregates, of up to 64 bytes each, must fit in one of the engine's 256 KB blocks.
  // One file needs no groups.
  constexpr size_t kMostGrouped = 4000;
  return stores_.size() > kMostGrouped ? 1 : 256;
}

std::vector<FileMeasure> Measurer::Measure(Engine& engine,
                                           const std::vector<const ContentFile*>& files) const {
  std::vector<ScanTask> tasks;
  tasks.reserve(files.size());
  for (const ContentFile* file : files) {
    tasks.push_back({.data = {.sequence_number = 0, .file = *file}, .number = std::ssize(tasks)});
  }
  const bound::Rel rows =
      rows_.Again({table_, std::nullopt, table_.metadata->current_schema_id, std::move(tasks)});
  const bool is_one = files.size() == 1;
  const bound::Query query = bound::Grouped(
      rows, is_one ? std::vector<bound::Expr>() : bound::Refs({rows_.Metadata(kTaskColumn)}),
      aggregates_);

  // A file with no rows has no group.
  FileMeasure empty;
  for (const auto& [id, path] : leaves_) empty.columns[id].path = &path;
  std::vector<FileMeasure> measures(files.size(), empty);
  engine.ForEachRow(query, [&](const Literal::List& row) {
    FileMeasure& measure = measures[is_one ? 0 : row[0].integer()];
    for (size_t i = 0; i < stores_.size(); ++i) stores_[i](measure, row[is_one ? i : i + 1]);
  });
  return measures;
}

}  // namespace bergy
