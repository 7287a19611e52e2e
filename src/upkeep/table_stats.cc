#include "upkeep/table_stats.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/codec/puffin.h"
#include "iceberg/commit/commit.h"
#include "iceberg/evolve/safeguards.h"
#include "iceberg/io/location.h"
#include "iceberg/scan/distinct_counts.h"
#include "iceberg/spec/sql_spelling.h"
#include "spark/plan/build_relations.h"

namespace bergy {
namespace {

bool CanSketch(const Type& type) {
  using enum Type::Kind;
  return !type.is_nested() && type.kind != kVariant && type.kind != kUnknown &&
         type.kind != kGeometry && type.kind != kGeography;
}

std::vector<FieldId> Chosen(const Schema& schema, const std::vector<ColumnName>& columns) {
  std::vector<FieldId> ids;
  for (const ColumnName& name : columns) {
    // A dot may be a part of a column's own name.
    const ColumnName whole = {Join(name, ".")};
    const FieldPath path =
        ResolvePath(schema, FindPath(schema.fields, whole).empty() ? name : whole);
    if (IsRepeated(path)) throw Invalid("column {} is inside an array or a map", DottedName(path));
    if (!CanSketch(path.back()->type)) {
      throw Invalid("column {} has type {}, which has no statistics", DottedName(path),
                    SqlTypeName(path.back()->type));
    }
    if (std::ranges::count(ids, path.back()->id) == 0) ids.push_back(path.back()->id);
  }
  for (const Field& column : schema.fields) {
    if (columns.empty() && CanSketch(column.type)) ids.push_back(column.id);
  }
  if (ids.empty()) throw Invalid("the table has no column of a type that has statistics");
  return ids;
}

// Adds the columns that the snapshot has a sketch of, and that the table still has.
void AddSketched(const TableMetadata& table, SnapshotId snapshot, std::vector<FieldId>& ids) {
  const auto file = std::ranges::find(table.statistics, snapshot, &StatisticsFile::snapshot_id);
  if (file == table.statistics.end()) return;
  for (const auto& [id, count] : RecordedCounts(*file)) {
    const FieldPath path = FindPath(table.schema().fields, id);
    if (!path.empty() && !IsRepeated(path) && CanSketch(path.back()->type) &&
        std::ranges::count(ids, id) == 0) {
      ids.push_back(id);
    }
  }
}

// The aggregate that takes values of the type without boxing them, if there is one.
const char* SketcherOf(const Type& type) {
  if (type.is_counted()) return "_table_sketch_of_counts";
  if (type.kind == Type::Kind::kDecimal) return "_table_sketch_of_decimals";
  return type.is_bytes() && type.kind != Type::Kind::kUuid ? "_table_sketch_of_bytes"
                                                           : "_table_sketch";
}

// Each field's sketch and its estimate, in turn.
Literal::List Sketches(Engine& engine, const TableScan& scan, const std::vector<FieldId>& ids) {
  const bound::TableRows table = bound::ScanOf(scan);
  std::vector<bound::Summary> calls;
  for (const FieldId id : ids) {
    std::vector<bound::Expr> values = {table.Value(id)};
    const auto [call, type] =
        bound::BindCall(SketcherOf(FindField(scan.columns(), id)->type), values, {});
    calls.push_back({bound::NewColumn("sketch", type), call.function, std::move(values)});
  }
  const bound::Query sketches = bound::Grouped(table.rows, {}, std::move(calls));
  std::vector<bound::Expr> results;
  for (const bound::Expr& sketch : bound::Refs(sketches.columns))
    results.insert(results.end(), {sketch, bound::CallOf("theta_sketch_estimate", {sketch})});
  return engine.FirstRow(bound::Select(sketches.rows, results));
}

}  // namespace

std::optional<std::string> ComputeTableStats(const Host& host, Engine& engine, const Table& table,
                                             const StatsRequest& request) {
  RequireWritable(table);
  const TableMetadata& metadata = *table.metadata;
  RequireUnencrypted(metadata.properties);
  const Snapshot* snapshot =
      request.snapshot_id ? &metadata.snapshot(*request.snapshot_id) : metadata.Head();
  if (snapshot == nullptr) return std::nullopt;
  const bool is_as_written = !request.amends && snapshot->schema_id;
  const TableScan scan{table, snapshot->id,
                       is_as_written ? *snapshot->schema_id : metadata.current_schema_id};
  std::vector<FieldId> ids = Chosen(metadata.schema(scan.schema_id), request.columns);
  if (request.amends) AddSketched(metadata, snapshot->id, ids);
  const Literal::List sketches = Sketches(engine, scan, ids);

  std::string bytes(kPuffinMagic);
  Json described = Json::array();
  Json placed = Json::array();
  for (size_t i = 0; i < ids.size(); ++i) {
    const std::string& sketch = sketches[2 * i].bytes();
    Json blob = {{"type", kThetaSketch},
                 {"fields", Json::array({Number(ids[i])})},
                 {"snapshot-id", snapshot->id},
                 {"sequence-number", snapshot->sequence_number},
                 {"properties", {{"ndv", std::to_string(sketches[2 * i + 1].integer())}}}};
    described.push_back(blob);
    blob["offset"] = bytes.size();
    blob["length"] = sketch.size();
    placed.push_back(std::move(blob));
    bytes += sketch;
  }
  const std::string footer = PuffinFooter(placed);
  bytes += footer;
  const StatisticsFile file{
      snapshot->id,
      JoinPath(MetadataFolder(metadata), fmt::format("{}-{}.stats", snapshot->id, RandomUuid())),
      std::ssize(bytes),
      {{{"file-footer-size-in-bytes", std::to_string(footer.size())},
        {"blob-metadata", Dump(described)}}}};
  PendingFiles files(table.io);
  files.WriteFile(file.path, bytes);
  const auto record = [&](const TableMetadata& base) -> Updates {
    if (base.FindSnapshot(file.snapshot_id) == nullptr)
      throw Error(ErrorCode::kConflict, "snapshot {} has expired", file.snapshot_id);
    return {update::SetStatistics{file}};
  };
  CommitTo(table, {record, std::nullopt, &files}, host.check_cancelled);
  return file.path;
}

}  // namespace bergy
