#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "exec/dml/write_target.h"
#include "exec/session/handlers.h"
#include "iceberg/scan/planner.h"

namespace bergy::exec {
namespace {

// As in the names of Hive's folders.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = static_cast<uint8_t>(c) >= ' ' &&
                          std::string_view("\"#%'*/:=?\\{[]^\x7F").find(c) == std::string::npos;
    escaped += is_plain ? std::string(1, c) : '%' + ToHex({&c, 1});
  }
  return escaped;
}

// Its source may have been dropped.
Type TypeOf(const TableMetadata& table, const PartitionField& field) {
  for (const Schema& schema : table.schemas | std::views::reverse) {
    const FieldPath path = FindPath(schema.fields, field.source_id);
    if (!path.empty()) return ResultType(field.transform, path.back()->type);
  }
  throw Unsupported("the type of partition field {} is not known", field.name);
}

std::string Part(const TableMetadata& table, const PartitionField& field, const Literal& value) {
  return Escaped(field.name) + '=' + Escaped(ToText(field.transform, value, TypeOf(table, field)));
}

// What the partitions must have, for one entry of PARTITION (...).
std::string WantedPart(Statement& statement, const TableMetadata& table,
                       const plan::Insert::Partition& wanted) {
  const auto& [name, value] = wanted;
  const std::vector<PartitionField>& fields = table.spec().fields;
  const auto field = std::ranges::find_if(fields, [&](const PartitionField& each) {
    return EqualsIgnoreCase(each.name, Join(name.parts, "."));
  });
  if (field == fields.end()) {
    throw Invalid("{} is not a partition field", name.ToString())
        .As("NON_PARTITION_COLUMN")
        .At(name.offset);
  }
  if (!value) throw Invalid("partition field {} needs a value", field->name).At(name.offset);
  if (!field->transform.is_temporal())
    return Part(table, *field, statement.ValueOf(*value, TypeOf(table, *field)));
  const Literal text = statement.ValueOf(*value, {Type::Kind::kString});
  return Escaped(field->name) + '=' + Escaped(text.is_null() ? "null" : text.bytes());
}

}  // namespace

void Run(Statement& statement, const plan::ShowPartitions& command) {
  const Table table = statement.ExistingTable(command.name);
  const TableMetadata& metadata = *table.metadata;
  if (std::ranges::all_of(metadata.specs, &PartitionSpec::is_unpartitioned)) {
    throw Invalid("table {} is not partitioned", table.FullName())
        .As("INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY")
        .At(command.name.offset);
  }
  std::vector<std::string> wanted;
  for (const auto& each : command.partitions)
    wanted.push_back(WantedPart(statement, metadata, each));
  std::set<Partition> partitions;
  const Snapshot* head = metadata.Head(SessionBranch(statement.session, metadata));
  for (const ScanTask& task : PlanScan(table, head, {}, statement.session.engine.workers()).tasks)
    partitions.insert(task.data.file.partition);
  std::set<std::string> names;
  for (const Partition& partition : partitions) {
    const std::vector<PartitionField>& fields = metadata.spec(partition.spec_id).fields;
    std::vector<std::string> parts;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].transform.kind != Transform::Kind::kVoid)
        parts.push_back(Part(metadata, fields[i], partition.values[i]));
    }
    const auto has = [&](const std::string& part) { return std::ranges::count(parts, part) > 0; };
    if (!parts.empty() && std::ranges::all_of(wanted, has)) names.insert(Join(parts, "/"));
  }
  Relation result = TextColumns({"partition"});
  for (const std::string& name : names) result.rows.push_back({name});
  statement.Show(std::move(result));
}

}  // namespace bergy::exec
