#include "duck/scan/deleted_positions.h"

#include <fmt/format.h>

#include <algorithm>

#include "iceberg/scan/file_tables.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

using enum Type::Kind;

constexpr FieldId kDeletedRowId{2147483544};

// Under their own spec, partition values would make up a `row` for files that have none.
constexpr int32_t kNoSpec = -1;

// The table as though its rows were those of position delete files.
Table AsDeleteFiles(Table table) {
  auto metadata = std::make_shared<TableMetadata>(*table.metadata);
  const int32_t id = std::ranges::max(metadata->schemas, {}, &Schema::id).id + 1;
  metadata->schemas.push_back({id,
                               {{kDeletedFileId, "file_path", {kString}},
                                {kDeletedPositionId, "pos", {kLong}},
                                {kDeletedRowId, "row", StructType(metadata->schema().fields)}}});
  metadata->specs.push_back({kNoSpec});
  table.metadata = std::move(metadata);
  return table;
}

}  // namespace

bound::Query ReadPositionDeletes(Engine& engine, const Table& table, const Snapshot* snapshot) {
  const TableMetadata& metadata = *table.metadata;
  const std::vector<Field> unified = UnifiedPartitionFields(metadata);
  Relation files{{MetadataColumn("number", kLong), MetadataColumn("spec_id", kInt),
                  MetadataColumn("delete_file_path", kString),
                  MetadataColumn("content_offset", kLong),
                  MetadataColumn("content_size_in_bytes", kLong)}};
  if (!unified.empty()) files.columns.push_back(MetadataColumn("partition", StructType(unified)));
  Relation vectors{{MetadataColumn("file_path", kString),
                    MetadataColumn("positions", ListType({kLong})),
                    MetadataColumn("number", kLong)}};
  std::vector<ScanTask> tasks;
  for (ManifestEntry& entry : ReadLiveDeletes(table, snapshot)) {
    engine.ThrowIfInterrupted();
    const ContentFile& file = entry.file;
    if (file.content != FileContent::kPositionDeletes) continue;
    const int64_t number = std::ssize(files.rows);
    files.rows.push_back({number, file.partition.spec_id, file.path, file.content_offset,
                          file.content_size, UnifiedPartition(metadata, unified, file.partition)});
    files.rows.back().resize(files.columns.size());
    if (file.is_deletion_vector()) {
      const std::vector<int64_t> positions = ReadDeletionVector(*table.io, file).ToVector();
      vectors.rows.push_back({file.referenced_data_file,
                              Literal(Literal::List(positions.begin(), positions.end())), number});
    } else {
      entry.file.partition = {kNoSpec};
      tasks.push_back({.data = std::move(entry), .number = number});
    }
  }
  const Table deletes = AsDeleteFiles(table);
  const bound::TableRows stored = bound::ScanOf(
      {deletes, IdOf(snapshot), deletes.metadata->schemas.back().id, std::move(tasks)});
  bound::Query from_files{stored.rows, stored.columns};
  from_files.columns.push_back(stored.Metadata(kTaskColumn));
  const bound::Query lists = bound::RowsOf(std::move(vectors));
  const bound::Column position = bound::NewColumn("pos", {spark::Kind::kLong});
  bound::Query all = bound::UnionAll(
      {from_files,
       bound::Select(
           bound::MakeRelation(bound::Unnest{bound::Ref(lists.columns[1]), position}, {lists.rows}),
           {bound::Ref(lists.columns[0]), bound::Ref(position), bound::Null(stored.columns[2].type),
            bound::Ref(lists.columns[2])})});
  const bound::Query facts = bound::RowsOf(std::move(files));
  all.rows = bound::JoinOf(all.rows, bound::Join::Kind::kInner, facts.rows,
                           bound::Equal(bound::Ref(all.columns[3]), bound::Ref(facts.columns[0])));
  all.columns.pop_back();
  if (!unified.empty()) all.columns.push_back(facts.columns.back());
  all.columns.insert(all.columns.end(), facts.columns.begin() + 1,
                     facts.columns.begin() + (metadata.format_version >= 3 ? 5 : 3));
  return all;
}

}  // namespace bergy
