#include "sql/write_query.h"

#include "engine/sql_text.h"
#include "format/schema_json.h"
#include "util/error.h"
#include "util/text.h"
#include "write/table_writer.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

std::string StoredColumn(FieldId id) { return fmt::format("stored_{}", id); }

// Sorting by partition first lets the writer keep one file open, however many partitions there are.
std::vector<std::string> SortKeys(const TableMetadata& table) {
  std::vector<std::string> keys;
  const auto add = [&](FieldId source, const Transform& transform, const std::string& direction) {
    if (transform.kind == Transform::Kind::kVoid) return;
    const FieldPath path = FindPath(table.schema().fields, source);
    if (path.empty() || transform.kind == Transform::Kind::kUnknown) {
      throw Unsupported("cannot write by transform {} of field {}", ToString(transform), source);
    }
    const std::string value = FieldValue(StoredColumn(path[0]->id), path);
    keys.push_back(out::SortKey(value, path.back()->type, transform) + direction);
  };
  for (const PartitionField& field : table.spec().fields) add(field.source_id, field.transform, "");
  for (const SortField& field : table.sort_order().fields) {
    add(field.source_id, field.transform,
        fmt::format(" {} NULLS {}", field.descending ? "DESC" : "ASC",
                    field.nulls_first ? "FIRST" : "LAST"));
  }
  return keys;
}

}  // namespace

std::string SourceColumn(size_t position) { return fmt::format("source_{}", position); }

std::vector<ContentFile> WriteQuery(Engine& engine, const TableMetadata& table,
                                    const WriteSource& source, PendingFiles& files) {
  TableWriter writer(
      table, files, {engine.workers(), engine.writer_memory(), !table.sort_order().fields.empty()});
  const std::vector<Field>& columns = table.schema().fields;
  std::vector<std::string> stored(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    stored[i] = out::Store(source.values[i], columns[i], source.by_name) + " AS " +
                StoredColumn(columns[i].id);
  }
  std::vector<std::string> aliases(source.columns);
  for (size_t i = 0; i < source.columns; ++i) aliases[i] = SourceColumn(i);
  std::string query = fmt::format("SELECT {} FROM ({}) AS source({})", Join(stored, ", "),
                                  source.query, Join(aliases, ", "));
  if (const std::vector<std::string> keys = SortKeys(table); !keys.empty()) {
    query = fmt::format("SELECT * FROM ({}) ORDER BY {}", query, Join(keys, ", "));
  }
  engine.Export(query, columns, [&](const auto& rows) { writer.Write(rows); });
  return writer.Finish();
}

std::string DefaultValue(const Field& column) {
  const Literal value = WriteDefault(column);
  if (value.is_null() && column.required)
    throw Invalid("column {} is NOT NULL, but is given no value", column.name);
  return out::Constant(value, column.type);
}

std::string FieldValue(std::string column, const FieldPath& path) {
  for (size_t i = 1; i < path.size(); ++i) {
    column = fmt::format("struct_extract({}, {})", column, out::String(path[i]->name));
  }
  return column;
}

std::string DescribeFiles(const std::vector<ContentFile>& files) {
  int64_t rows = 0;
  for (const ContentFile& file : files) rows += file.record_count;
  return Count(rows, "row") + " in " + Count(std::ssize(files), "file");
}

}  // namespace bergy::sql
