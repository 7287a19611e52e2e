#include "iceberg/evolve/definition.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/evolve/safeguards.h"
#include "iceberg/evolve/schema_change.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

constexpr const char* kFormatVersion = "format-version";

// SHOW TBLPROPERTIES lists some of these, and other engines would take the rest for their own.
constexpr auto kDerivedProperties = std::to_array<const char*>(
    {"uuid", "snapshot-count", "current-snapshot-id", "current-snapshot-summary",
     "current-snapshot-timestamp-ms", "current-schema", "default-partition-spec",
     "default-sort-order", "sort-order", "identifier-fields", "format", "location", "provider"});

Updates PropertyUpdates(const TableMetadata& table, const Schema& schema, Properties values) {
  Updates updates;
  if (const auto version = values.extract(kFormatVersion)) {
    const std::optional<int64_t> number = ParseInteger(Trim(version.mapped()));
    if (!number || !std::in_range<int>(*number)) {
      throw Invalid("table property {} cannot be '{}': it must be 1, 2 or 3", kFormatVersion,
                    version.mapped());
    }
    if (table.uuid.empty()) updates.emplace_back(update::AssignUuid{RandomUuid()});
    updates.emplace_back(update::UpgradeFormatVersion{static_cast<int>(*number)});
  }
  for (const char* key : kDerivedProperties) {
    if (values.contains(key))
      throw Invalid("table property {} is reserved, and cannot be set", key);
  }
  RequireSettable(values);
  ValidateProperties(values, schema);
  if (!values.empty()) updates.emplace_back(update::SetProperties{std::move(values)});
  return updates;
}

}  // namespace

Updates DefineTable(const TableMetadata& table, const TableDefinition& definition) {
  if (definition.columns.empty()) throw Invalid("a table needs at least one column");
  RequireDistinctNames(definition.columns);
  Schema schema{0, definition.columns};
  int32_t last_id = table.last_column_id;
  AssignIds(schema.fields, last_id,
            table.is_blank() ? std::vector<Field>{} : table.schema().fields);

  for (const ColumnName& name : definition.identifiers) {
    schema.identifier_ids.push_back(ResolvePath(schema, name).back()->id);
  }

  Properties properties = definition.properties;
  if (table.is_blank()) {
    properties.try_emplace(kFormatVersion, "2");
    properties.try_emplace(std::string(property::kCodec.name), property::kCodec.fallback);
  }

  Updates updates = PropertyUpdates(table, schema, properties);
  const TableMetadata configured = Apply(table, updates);
  ReplaceSchema(configured, schema, updates);
  updates.insert(
      updates.end(),
      {update::AddSpec{BuildSpec(configured, schema, definition.partitioning)},
       update::SetDefaultSpec{}, update::AddSortOrder{BuildSortOrder(schema, definition.order)},
       update::SetDefaultSortOrder{}});
  if (!definition.location.empty()) updates.emplace_back(update::SetLocation{definition.location});
  if (!table.is_blank()) updates.emplace_back(update::RemoveRef{kMainBranch});
  return updates;
}

Updates SetTableProperties(const TableMetadata& table, Properties values) {
  return PropertyUpdates(table, table.schema(), std::move(values));
}

}  // namespace bergy
