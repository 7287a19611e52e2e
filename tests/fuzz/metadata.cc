// The JSON of tables, views, name mappings and the REST catalog's updates. The first byte says
// which.

#include "harness.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/codec/updates_json.h"
#include "iceberg/codec/view_json.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/spec/properties.h"

namespace bergy::fuzz {
namespace {

ViewDefinition SampleDefinition(const char* sql) {
  return {SampleTable(2).schema(),
          {.summary = {{"engine-name", "x"}},
           .representations = {{"spark", sql}, {"trino", sql}},
           .default_catalog = "c",
           .default_namespace = {"a", "b"}},
          {{"version.history.num-entries", "2"}},
          "file:///v"};
}

ViewMetadata SampleView() { return ApplyToView({}, DefineView({}, SampleDefinition("SELECT 1"))); }

void Use(const Schema& schema) {
  MayRefuse([&] { Validate(schema, kNewestFormatVersion); });
  ForEachField(schema.fields, [](const FieldPath& path) {
    MayRefuse([&] { InitialDefault(*path.back()); });
    MayRefuse([&] { WriteDefault(*path.back()); });
  });
}

void Use(const TableMetadata& table) {
  Use(table.schema());
  Ancestry(table, table.Head());
  SnapshotAsOf(table, table.last_updated_ms);
  MayRefuse([&] { UnifiedPartitionFields(table); });
  MayRefuse([&] { ValidateProperties(table.properties, table.schema()); });
  const std::string written = TableMetadataToJson(table);
  Expect("a table reads back as it was written", [&] {
    const TableMetadata read = ParseTableMetadata(written);
    return read.schemas == table.schemas && read.specs == table.specs && read.refs == table.refs &&
           read.properties == table.properties;
  });
}

void Use(const ViewMetadata& view) {
  Use(view.schema());
  const std::string written = ViewMetadataToJson(view);
  Expect("a view reads back as it was written", [&] { return ParseViewMetadata(written) == view; });
  static const ViewDefinition next = SampleDefinition("SELECT 2");
  ApplyToView(view, DefineView(view, next));
}

template <typename Read>
auto ReadList(std::string_view text, const Read& read) {
  const Json json = ParseJson(text);
  return JsonObject(json, "it").List("updates", read);
}

}  // namespace

std::vector<std::string> Seeds() {
  const TableMetadata table = SampleTable(3);
  Snapshot second = table.snapshots[0];
  second.parent_id = second.id++;
  second.sequence_number = 2;
  second.first_row_id = 3;
  const Updates updates = {update::AddSchema{table.schema()},
                           update::SetCurrentSchema{},
                           update::AddSpec{table.spec()},
                           update::SetDefaultSpec{},
                           update::AddSortOrder{table.sort_order()},
                           update::AddSnapshot{second},
                           update::SetRef{"b", {second.id}},
                           update::RemoveRef{"tag"},
                           update::SetProperties{{{"gc.enabled", "true"}}},
                           update::RemoveSnapshots{{1}}};
  const ViewMetadata view = SampleView();
  const ViewUpdates replacement = DefineView(view, SampleDefinition("SELECT 2"));
  NameMapping mapping;
  UpdateNameMapping(mapping, table.schema().fields, {});
  return {'t' + TableMetadataToJson(SampleTable(1)),
          't' + TableMetadataToJson(SampleTable(2)),
          't' + TableMetadataToJson(Apply(table, updates)),
          't' + Compress(Codec::kGzip, TableMetadataToJson(table)),
          'v' + ViewMetadataToJson(ApplyToView(view, replacement)),
          'T' + Dump({{"updates", JsonList(updates, UpdateToJson)}}),
          'V' + Dump({{"updates", JsonList(replacement, ViewUpdateToJson)}}),
          's' + Dump(SchemaToJson(table.schema())),
          'n' + NameMappingToJson(mapping)};
}

void Parse(std::string_view input) {
  static const TableMetadata table = SampleTable(3);
  static const ViewMetadata view = SampleView();
  if (input.empty()) return;
  const std::string_view text = input.substr(1);
  switch (input[0]) {
    case 't':
      return Use(ParseTableMetadata(text));
    case 'v':
      return Use(ParseViewMetadata(text));
    case 'T':
      TableMetadataToJson(Apply(table, ReadList(text, UpdateFromJson)));
      return;
    case 'V':
      return Use(ApplyToView(view, ReadList(text, ViewUpdateFromJson)));
    case 's':
      return Use(SchemaFromJson(ParseJson(text)));
    default:
      NameMappingOf({{std::string(property::kNameMapping.name), std::string(text)}});
  }
}

}  // namespace bergy::fuzz
