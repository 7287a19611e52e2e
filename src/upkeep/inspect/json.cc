#include <fmt/format.h>

#include "base/controls.h"
#include "base/text.h"
#include "iceberg/spec/properties.h"
#include "iceberg/spec/sql_spelling.h"
#include "upkeep/inspect/output.h"

namespace bergy {
namespace {

// Writes an object as it goes, since a tree of 100,000 files would take far more time and memory.
class Object {
 public:
  Object& Raw(std::string_view key, std::string_view json) {
    text_.append(text_.empty() ? "{\"" : ",\"").append(key).append("\":").append(json);
    return *this;
  }
  Object& Text(std::string_view key, std::string_view text) {
    return Raw(key, EscapedJsonString(text));
  }
  template <typename T>
  Object& Value(std::string_view key, T value) {
    return Raw(key, fmt::to_string(value));
  }
  Object& Id(std::string_view key, std::optional<SnapshotId> id) {
    return Raw(key, id ? fmt::format("\"{}\"", *id) : "null");
  }
  std::string End() { return std::move(text_) + '}'; }

 private:
  std::string text_;
};

template <typename Items, typename Convert>
std::string Array(const Items& items, const Convert& convert) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? "," : "").append(convert(item));
  return std::move(text) + ']';
}

std::string MapJson(const Properties& properties) {
  std::vector<std::string> members;
  for (const auto& [key, value] : properties)
    members.push_back(EscapedJsonString(key) + ':' + EscapedJsonString(value));
  return '{' + Join(members, ",") + '}';
}

Object& AddTotals(Object& object, const FileTotals& totals) {
  return object.Value("data_files", totals.data_files)
      .Value("data_bytes", totals.data_bytes)
      .Value("rows", totals.rows)
      .Value("delete_files", totals.delete_files)
      .Value("delete_bytes", totals.delete_bytes)
      .Value("deleted_rows", totals.deleted_rows)
      .Value("equality_deletes", totals.equality_deletes)
      .Value("files_with_equality_deletes", totals.files_with_equality_deletes);
}

std::string ColumnJson(const InspectedColumn& column) {
  Object object;
  object.Value("id", Number(column.field.id))
      .Text("name", column.name)
      .Text("type", SqlTypeName(column.field.type))
      .Value("required", column.field.required)
      .Text("comment", column.field.doc)
      .Value("can_have_bounds", column.can_have_bounds);
  if (column.ranges) {
    object.Value("lookup_files", column.ranges->lookup_files)
        .Value("files_without_bounds", column.ranges->unknown_files);
  }
  return object.End();
}

std::string SnapshotJson(const Snapshot& snapshot) {
  return Object()
      .Id("id", snapshot.id)
      .Id("parent_id", snapshot.parent_id)
      .Value("sequence_number", snapshot.sequence_number)
      .Value("timestamp_ms", snapshot.timestamp_ms)
      .Text("operation", snapshot.operation)
      .Text("manifest_list", snapshot.manifest_list)
      .Raw("summary", MapJson(snapshot.summary))
      .End();
}

std::string ManifestsJson(const Inspection& inspection) {
  const InspectedColumn* chosen =
      inspection.chosen_column ? &inspection.columns[*inspection.chosen_column] : nullptr;
  size_t data_files = 0;
  const auto file_json = [&](const InspectedFile& file) {
    Object object;
    object.Text("path", file.path)
        .Text("content", KindOf(file))
        .Text("format", file.format)
        .Value("partition", file.partition)
        .Value("rows", file.rows)
        .Value("bytes", file.bytes)
        .Value("sequence_number", file.sequence_number);
    if (file.content != FileContent::kData) return object.End();
    object.Value("deleted_rows", file.deleted_rows)
        .Value("has_equality_deletes", file.has_equality_deletes);
    if (chosen == nullptr) return object.End();
    if (const auto [lower, upper] = chosen->ranges->files[data_files++]; lower >= 0) {
      object.Text("lower", ToText(chosen->ranges->values[lower], chosen->field.type))
          .Text("upper", ToText(chosen->ranges->values[upper], chosen->field.type));
    }
    return object.End();
  };
  return Array(inspection.manifests, [&](const InspectedManifest& each) {
    const ManifestFile& manifest = each.manifest;
    return Object()
        .Text("path", manifest.path)
        .Text("content", manifest.content == ManifestContent::kData ? "data" : "deletes")
        .Value("spec_id", manifest.spec_id)
        .Value("bytes", manifest.length)
        .Id("added_snapshot_id", manifest.added_snapshot_id)
        .Raw("files", Array(each.files, file_json))
        .End();
  });
}

// Another writer may have stored anything there.
int64_t TargetFileSize(const Properties& properties) {
  return ParseInteger(GetText(properties, property::kTargetFileSize))
      .value_or(GetInteger({}, property::kTargetFileSize));
}

}  // namespace

std::string InspectionJson(const Inspection& inspection) {
  const TableMetadata& metadata = inspection.metadata;
  const auto spec_json = [&](const PartitionSpec& spec) {
    return Object()
        .Value("id", spec.id)
        .Raw("fields", Array(PartitionTerms(metadata, spec), EscapedJsonString))
        .End();
  };
  const auto ref_json = [](const auto& ref) {
    return Object()
        .Text("name", ref.first)
        .Text("type", ref.second.is_tag ? "tag" : "branch")
        .Id("snapshot_id", ref.second.snapshot_id)
        .End();
  };
  const auto partition_json = [](const InspectedPartition& partition) {
    Object object;
    object.Text("name", partition.name).Value("spec_id", partition.spec_id);
    return AddTotals(object, partition.totals).End();
  };
  Object totals;
  AddTotals(totals, inspection.totals)
      .Value("deleted_rows_are_exact", inspection.deleted_rows_are_exact);
  const std::optional<size_t> chosen = inspection.chosen_column;
  return Object()
      .Text("table", inspection.name)
      .Text("uuid", metadata.uuid)
      .Value("format_version", metadata.format_version)
      .Text("location", metadata.location)
      .Text("metadata_file", inspection.metadata_file)
      .Id("snapshot_id", inspection.snapshot_id)
      .Raw("totals", totals.End())
      .Value("target_file_size", TargetFileSize(metadata.properties))
      .Raw("columns", Array(inspection.columns, ColumnJson))
      .Raw("column_id",
           chosen ? std::to_string(Number(inspection.columns[*chosen].field.id)) : "null")
      .Raw("specs", Array(metadata.specs, spec_json))
      .Value("spec_id", metadata.default_spec_id)
      .Raw("sort_order", Array(SortTerms(metadata), EscapedJsonString))
      .Raw("properties", MapJson(metadata.properties))
      .Raw("refs", Array(metadata.refs, ref_json))
      .Raw("snapshots",
           Array(NewestFirst(metadata), [](const Snapshot* each) { return SnapshotJson(*each); }))
      .Raw("partitions", Array(inspection.partitions, partition_json))
      .Raw("manifests", ManifestsJson(inspection))
      .End();
}

}  // namespace bergy
