#include "upkeep/partition_stats.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/random.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/commit/commit.h"
#include "iceberg/evolve/safeguards.h"
#include "iceberg/io/location.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/encoders/formats.h"

namespace bergy {
namespace {

using enum Type::Kind;

struct Totals {
  int64_t rows = 0;
  int64_t files = 0;
  int64_t bytes = 0;
  int64_t position_deletes = 0;
  int64_t position_files = 0;
  int64_t vectors = 0;
  int64_t equality_deletes = 0;
  int64_t equality_files = 0;
  const Snapshot* last_update = nullptr;

  void Add(const ContentFile& file) {
    if (file.content == FileContent::kData) {
      rows += file.record_count;
      bytes += file.size;
      ++files;
    } else if (file.content == FileContent::kPositionDeletes) {
      position_deletes += file.record_count;
      ++(file.is_deletion_vector() ? vectors : position_files);
    } else {
      equality_deletes += file.record_count;
      ++equality_files;
    }
  }
};

// By partition, as the file must be sorted, and then by spec.
using Statistics = std::map<std::pair<Literal, int32_t>, Totals>;

// As in Spark, a partition that the snapshot has just emptied is there, with zeros.
Statistics Collect(const Host& host, const Table& table, const Snapshot& snapshot,
                   const std::vector<Field>& unified) {
  const TableMetadata& metadata = *table.metadata;
  std::map<std::optional<SnapshotId>, const Snapshot*> snapshots;
  for (const Snapshot& each : metadata.snapshots) snapshots[each.id] = &each;
  Statistics statistics;
  const std::vector<ManifestFile> manifests = ReadManifestList(table, &snapshot);
  const TableState ahead = WithReadAhead(table, manifests);
  for (const ManifestFile& manifest : manifests) {
    host.Report("Reading manifests", &manifest - manifests.data(), std::ssize(manifests));
    ReadManifest(ahead, manifest, std::vector<FieldId>{}, [&](const ManifestEntry& entry) {
      Totals& totals =
          statistics[{UnifiedPartition(metadata, unified, entry.file.partition), manifest.spec_id}];
      if (entry.is_live()) totals.Add(entry.file);
      const Snapshot* update = snapshots[entry.snapshot_id];
      const Snapshot*& last = totals.last_update;
      if (update != nullptr && (last == nullptr || last->timestamp_ms < update->timestamp_ms)) {
        last = update;
      }
    });
  }
  return statistics;
}

std::vector<Field> Columns(std::vector<Field> unified, int format_version) {
  const bool v3 = format_version >= 3;
  std::vector<Field> fields = {{FieldId{1}, "partition", StructType(std::move(unified)), true},
                               {FieldId{2}, "spec_id", {kInt}, true},
                               {FieldId{3}, "data_record_count", {kLong}, true},
                               {FieldId{4}, "data_file_count", {kInt}, true},
                               {FieldId{5}, "total_data_file_size_in_bytes", {kLong}, true},
                               {FieldId{6}, "position_delete_record_count", {kLong}, v3},
                               {FieldId{7}, "position_delete_file_count", {kInt}, v3},
                               {FieldId{8}, "equality_delete_record_count", {kLong}, v3},
                               {FieldId{9}, "equality_delete_file_count", {kInt}, v3},
                               {FieldId{10}, "total_record_count", {kLong}},
                               {FieldId{11}, "last_updated_at", {kLong}},
                               {FieldId{12}, "last_updated_snapshot_id", {kLong}}};
  if (v3) fields.push_back({FieldId{13}, "dv_count", {kInt}, true});
  return fields;
}

// `total_record_count` is left NULL: when Spark builds on this file for a later snapshot, it
// carries that column over unchanged.
Literal Row(const Statistics::value_type& entry) {
  const Totals& totals = entry.second;
  const Snapshot* last = totals.last_update;
  return Literal(Literal::List{entry.first.first, entry.first.second, totals.rows, totals.files,
                               totals.bytes, totals.position_deletes, totals.position_files,
                               totals.equality_deletes, totals.equality_files, Literal(),
                               last != nullptr ? last->timestamp_ms : Literal(), IdOf(last),
                               totals.vectors});
}

// An array of primitives, or of structs that are not null.
std::shared_ptr<arrow::Array> ToArray(const Literal::List& values, const Type& type,
                                      const std::shared_ptr<arrow::DataType>& form) {
  const auto build = [&]<typename Builder>(std::type_identity<Builder> /*unused*/,
                                           const auto& stored, const auto& convert) {
    const auto made = CheckArrow(arrow::MakeBuilder(stored));
    auto& builder = static_cast<Builder&>(*made);
    for (const Literal& value : values) {
      CheckArrow(value.is_null() ? builder.AppendNull() : builder.Append(convert(value)));
    }
    const std::shared_ptr<arrow::ArrayData> data = CheckArrow(builder.Finish())->data()->Copy();
    data->type = form;
    return arrow::MakeArray(data);
  };
  if (type.kind == kStruct) {
    arrow::ArrayVector children;
    for (int i = 0; i < form->num_fields(); ++i) {
      Literal::List column;
      for (const Literal& value : values) column.push_back(value.list()[i]);
      children.push_back(ToArray(column, type.fields[i].type, form->field(i)->type()));
    }
    return std::make_shared<arrow::StructArray>(form, std::ssize(values), children);
  }
  if (type.kind == kBoolean)
    return build(std::type_identity<arrow::BooleanBuilder>(), form, std::mem_fn(&Literal::boolean));
  const auto bytes = [&](const Literal& value) {
    return type.kind == kDecimal ? LittleEndianBytes(value.unscaled()) : ToBytes(value, type);
  };
  if (type.kind == kString || type.kind == kBinary)
    return build(std::type_identity<arrow::BinaryBuilder>(), arrow::binary(), bytes);
  return build(std::type_identity<arrow::FixedSizeBinaryBuilder>(),
               arrow::fixed_size_binary(form->byte_width()), bytes);
}

StatisticsFile Write(const TableMetadata& metadata, SnapshotId id, const Statistics& statistics,
                     const std::vector<Field>& columns, PendingFiles& files) {
  Literal::List values(statistics.size());
  std::ranges::transform(statistics, values.begin(), Row);
  const auto form = arrow::struct_(ToArrowSchema(columns)->fields());
  Rows rows;
  rows.Append(
      CheckArrow(arrow::RecordBatch::FromStructArray(ToArray(values, {.fields = columns}, form))));

  MetricsModes modes;
  for (const Leaf& leaf : Leaves(columns)) modes[leaf.id] = {};
  const auto encoder = MakeEncoder({.fields = columns}, {}, modes);
  const std::string name = fmt::format("partition-stats-{}-{}.parquet", id, RandomUuid());
  const auto file = encoder->NewFile(files, JoinPath(MetadataFolder(metadata), name), {});
  file->Append(rows, encoder->Encode(rows));
  const ContentFile written = file->Close();
  return {id, written.path, written.size};
}

}  // namespace

std::optional<std::string> ComputePartitionStats(const Host& host, const Table& table,
                                                 std::optional<SnapshotId> snapshot_id) {
  RequireWritable(table);
  const TableMetadata& metadata = *table.metadata;
  RequireUnencrypted(metadata.properties);
  const Snapshot* snapshot = snapshot_id ? &metadata.snapshot(*snapshot_id) : metadata.Head();
  if (snapshot == nullptr) return std::nullopt;
  const std::vector<Field> unified = UnifiedPartitionFields(metadata);
  if (unified.empty()) throw Invalid("table {} is not partitioned", table.FullName());
  for (const StatisticsFile& file : metadata.partition_statistics) {
    if (file.snapshot_id == snapshot->id) return file.path;
  }
  const Statistics statistics = Collect(host, table, *snapshot, unified);
  if (statistics.empty()) return std::nullopt;

  PendingFiles files(table.io);
  const StatisticsFile file =
      Write(metadata, snapshot->id, statistics, Columns(unified, metadata.format_version), files);
  const auto record = [&](const TableMetadata& base) -> Updates {
    if (base.FindSnapshot(file.snapshot_id) == nullptr) {
      throw Error(ErrorCode::kConflict, "snapshot {} has expired", file.snapshot_id);
    }
    return {update::SetPartitionStatistics{file}};
  };
  CommitTo(table, {record, std::nullopt, &files}, host.check_cancelled);
  return file.path;
}

}  // namespace bergy
