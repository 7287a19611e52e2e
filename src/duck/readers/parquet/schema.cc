#include "duck/readers/parquet/schema.h"

#include <algorithm>

#include "iceberg/spec/limits.h"

namespace bergy {

using duckdb::ParquetColumnSchema;

bool ReadAsStored(ParquetColumnSchema& column) {
  using Kind = duckdb::ParquetColumnSchemaType;
  if (column.schema_type == Kind::GEOMETRY) {
    column.children.clear();
    column.parquet_type = duckdb_parquet::Type::BYTE_ARRAY;
    column.schema_type = Kind::COLUMN;
    column.type = LogicalType::BLOB;
    return true;
  }
  if (column.type.id() == LogicalTypeId::TIMESTAMP_TZ_NS) {
    column.type = LogicalType::TIMESTAMP_NS;
    return true;
  }
  if (column.type_info == duckdb::ParquetExtraTypeInfo::IMPALA_TIMESTAMP) {
    column.type = LogicalType::BLOB;
    return true;
  }
  bool changed = column.schema_type == Kind::VARIANT;
  for (ParquetColumnSchema& child : column.children) changed = ReadAsStored(child) || changed;
  if (!changed) return false;
  column.schema_type = Kind::COLUMN;
  if (column.type.id() == LogicalTypeId::LIST) {
    column.type = LogicalType::LIST(column.children[0].type);
  } else if (column.type.id() == LogicalTypeId::MAP) {
    column.type = LogicalType::MAP(column.children[0].type);
  } else {
    duckdb::child_list_t<LogicalType> fields;
    for (const ParquetColumnSchema& child : column.children)
      fields.emplace_back(duckdb::Identifier(child.name), child.type);
    column.type = LogicalType::STRUCT(std::move(fields));
  }
  return true;
}

FileColumn Describe(const ParquetColumnSchema& schema, const duckdb_parquet::FileMetaData& footer) {
  // DuckDB folds the groups that wrap a list or a map into one; the outermost has the name and id.
  const auto index =
      schema.parent_schema_index.IsValid() ? schema.parent_schema_index : schema.schema_index;
  const duckdb_parquet::SchemaElement& element = footer.schema[index.GetIndex()];
  FileColumn column{std::nullopt, element.name, schema.type,
                    schema.type_info == duckdb::ParquetExtraTypeInfo::UNIT_NS};
  column.is_utc = element.logicalType.TIMESTAMP.isAdjustedToUTC;
  column.is_int96 = schema.type_info == duckdb::ParquetExtraTypeInfo::IMPALA_TIMESTAMP;
  if (element.__isset.field_id && element.field_id >= 0) column.id = FieldId{element.field_id};
  const bool is_map = schema.type.id() == LogicalTypeId::MAP;
  for (const ParquetColumnSchema& child : is_map ? schema.children[0].children : schema.children) {
    column.children.push_back(Describe(child, footer));
  }
  if (schema.type.id() == LogicalTypeId::LIST) {
    // By Parquet's rules for old lists, this repeated group is no wrapper but the element itself.
    const duckdb_parquet::SchemaElement& group = footer.schema[schema.schema_index.GetIndex()];
    column.children[0].is_sole_field =
        group.num_children == 1 && !group.__isset.converted_type &&
        (&group == &element || group.name == "array" || group.name == element.name + "_tuple");
  }
  return column;
}

void AddChunks(const ParquetColumnSchema& column, const duckdb::ColumnIndex& needed,
               const duckdb_parquet::RowGroup& group, std::vector<ByteRange>& ranges) {
  if (column.max_repeat > kMostNestedLists)
    throw Unsupported("a column has arrays or maps more than {} deep", kMostNestedLists);
  for (const duckdb::ColumnIndex& field : needed.GetChildIndexes())
    AddChunks(column.children[field.GetPrimaryIndex()], field, group, ranges);
  if (needed.HasChildren()) return;
  for (const ParquetColumnSchema& child : column.children) AddChunks(child, needed, group, ranges);
  if (!column.children.empty() || column.schema_type != duckdb::ParquetColumnSchemaType::COLUMN ||
      column.column_index >= group.columns.size()) {
    return;
  }
  const duckdb_parquet::ColumnMetaData& chunk = group.columns[column.column_index].meta_data;
  // Some writers put 0 for no dictionary.
  const bool has_dictionary =
      chunk.__isset.dictionary_page_offset && chunk.dictionary_page_offset > 0;
  ranges.push_back({has_dictionary ? chunk.dictionary_page_offset : chunk.data_page_offset,
                    chunk.total_compressed_size});
}

int64_t DecodedBytes(const ParquetColumnSchema& column, const duckdb_parquet::RowGroup& group) {
  // A damaged footer may say anything.
  const auto sane = [](int64_t count) { return std::clamp<int64_t>(count, 0, int64_t{1} << 32); };
  const duckdb::PhysicalType type = column.type.InternalType();
  const auto width = static_cast<int64_t>(duckdb::GetTypeIdSize(type));
  int64_t bytes = 0;
  for (const ParquetColumnSchema& child : column.children) bytes += DecodedBytes(child, group);
  if (!column.children.empty() || column.column_index >= group.columns.size())
    return bytes + width * sane(group.num_rows);
  const duckdb_parquet::ColumnMetaData& chunk = group.columns[column.column_index].meta_data;
  // The room for a list's values grows by doubling.
  return (column.max_repeat > 0 ? 2 : 1) * width * sane(chunk.num_values) +
         (type == duckdb::PhysicalType::VARCHAR ? sane(chunk.total_uncompressed_size) : 0);
}

}  // namespace bergy
