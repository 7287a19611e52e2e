#include "upkeep/import/column_match.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/codec/avro.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy {
namespace {

using enum Type::Kind;

constexpr const char* kCopyHint =
    "copy the rows instead: INSERT ... SELECT ... FROM parquet.`PATH`";

// Version 3 also promotes dates to timestamps, which other engines do not yet read.
bool Widens(const Type& from, const Type& to) { return CanPromote(from, to, 2); }

bool Reads(const Type& type, const StoredColumn& column) {
  if (type.is_nested()) return type.kind == column.type.kind;
  // INT96 does not say whether it has a time zone.
  return type == column.type || Widens(column.type, type) ||
         (column.is_int96 && type.kind == kTimestamp);
}

void RequireKnownType(const StoredColumn& column, const std::string& name) {
  if (column.type.kind != kUnknown) return;
  throw Unsupported("column {} has a type that cannot be imported: {}", name, column.description)
      .WithHint(kCopyHint);
}

void MergeType(Type& type, const StoredColumn& column) {
  RequireKnownType(column, column.name);
  if (type.kind == kUnknown) {
    type = column.type.kind == kList  ? ListType({kUnknown})
           : column.type.kind == kMap ? MapType({kUnknown}, {kUnknown})
                                      : column.type;
  }
  if (!type.is_nested()) {
    if (Widens(type, column.type)) type = column.type;
  } else if (type.kind == column.type.kind) {
    if (type.kind == kStruct) return MergeColumns(type.fields, column.children);
    for (size_t i = 0; i < type.fields.size(); ++i) {
      MergeType(type.fields[i].type, column.children.at(i));
    }
  }
}

bool HasIds(const std::vector<StoredColumn>& columns) {
  return std::ranges::any_of(
      columns, [](const StoredColumn& column) { return column.id || HasIds(column.children); });
}

void CollectLeaves(const StoredColumn& column, std::vector<int>& leaves) {
  if (column.leaf >= 0) leaves.push_back(column.leaf);
  for (const StoredColumn& child : column.children) CollectLeaves(child, leaves);
}

// The mapping's entry for a field, which gets `name` if it lacks it.
MappedField& Entry(NameMapping& mapping, FieldId id, const std::string& name) {
  auto entry = std::ranges::find(mapping, std::optional(id), &MappedField::id);
  if (entry == mapping.end()) entry = mapping.insert(entry, {id});
  if (std::ranges::count(entry->names, name) == 0) entry->names.push_back(name);
  return *entry;
}

}  // namespace

void MergeColumns(std::vector<Field>& fields, const std::vector<StoredColumn>& columns) {
  for (const StoredColumn& column : columns) {
    auto field = std::ranges::find_if(
        fields, [&](const Field& each) { return EqualsIgnoreCase(each.name, column.name); });
    if (field == fields.end()) field = fields.insert(field, {{}, column.name, {kUnknown}});
    MergeType(field->type, column);
  }
}

ColumnMatch::ColumnMatch(const std::vector<StoredColumn>& columns, const TableMetadata& metadata,
                         const PartitionSpec& spec, NameMapping& mapping)
    : metadata_(metadata), modes_(MetricsModesOf(metadata)), has_ids_(HasIds(columns)) {
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    if (field.transform.kind == Transform::Kind::kIdentity) partitioned_[field.source_id] = i;
  }
  MatchStruct(columns, metadata.schema().fields, mapping, {});
}

void ColumnMatch::MatchStruct(const std::vector<StoredColumn>& columns,
                              const std::vector<Field>& fields, NameMapping& mapping,
                              const Place& place) {
  std::map<FieldId, std::string> matched;
  for (const StoredColumn& column : columns) {
    const std::string name = place.prefix + column.name;
    const Field* field =
        has_ids_ ? ById(column, fields, name) : ByName(column, fields, mapping, name);
    if (field == nullptr) {
      unread_.insert(name);
      continue;
    }
    if (!matched.try_emplace(field->id, name).second) {
      throw Invalid("its columns {} and {} are both the table's {}{}", matched[field->id], name,
                    place.prefix, field->name);
    }
    NameMapping unused;
    Match(column, *field, has_ids_ ? unused : Entry(mapping, field->id, column.name).fields, place);
  }
  if (matched.empty()) {
    throw Invalid("it has none of the table's columns{}",
                  place.prefix.empty() ? "" : " within " + place.prefix + '*');
  }
  for (const Field& field : fields) {
    if (field.required && !matched.contains(field.id) && !partitioned_.contains(field.id) &&
        field.initial_default.empty()) {
      throw Invalid("it lacks column {}{}, which is NOT NULL", place.prefix, field.name);
    }
  }
}

const Field* ColumnMatch::ByName(const StoredColumn& column, const std::vector<Field>& fields,
                                 NameMapping& mapping, const std::string& name) const {
  const Field* namesake = FindChild(fields, column.name);
  const auto entry = std::ranges::find_if(mapping, [&](const MappedField& each) {
    return std::ranges::count(each.names, column.name) > 0;
  });
  if (entry == mapping.end()) return namesake;
  const auto field =
      std::ranges::find_if(fields, [&](const Field& f) { return f.id == entry->id; });
  const Field* mapped = field == fields.end() ? nullptr : &*field;
  if (namesake != nullptr && namesake != mapped) {
    throw Invalid("the table's name mapping does not give the name {} to its column {}", name,
                  namesake->name)
        .WithHint("correct table property schema.name-mapping.default");
  }
  return mapped;
}

// Readers go by a file's ids if it has any. Even one that the table does not use yet would one day
// be that of a new column.
const Field* ColumnMatch::ById(const StoredColumn& column, const std::vector<Field>& fields,
                               const std::string& name) const {
  const Field* namesake = FindChild(fields, column.name);
  if (!column.id) {
    if (namesake == nullptr) return nullptr;
    throw Invalid("column {} has no field id, though others have", name).WithHint(kCopyHint);
  }
  const bool had_name = std::ranges::any_of(metadata_.schemas, [&](const Schema& schema) {
    const Field* field = FindField(schema.fields, *column.id);
    return field != nullptr && (EqualsIgnoreCase(field->name, column.name) ||
                                avro::SanitizeName(field->name) == column.name);
  });
  const auto field = std::ranges::find(fields, *column.id, &Field::id);
  const Field* found = field == fields.end() ? nullptr : &*field;
  const FieldPath owner = FindPath(metadata_.schema().fields, *column.id);
  if (had_name && (namesake == nullptr || namesake == found) &&
      (found != nullptr || owner.empty())) {
    return found;
  }
  throw Invalid("column {} has field id {}, which in the table is {}", name, *column.id,
                owner.empty() ? "no column's" : "that of " + DottedName(owner))
      .WithHint(kCopyHint);
}

void ColumnMatch::Match(const StoredColumn& column, const Field& field, NameMapping& mapping,
                        const Place& place) {
  const std::string name = place.prefix + field.name;
  RequireKnownType(column, name);
  if (!Reads(field.type, column)) {
    const char* nested = column.type.kind == kList  ? "array"
                         : column.type.kind == kMap ? "map"
                                                    : "struct";
    throw Invalid("column {} is {} in the table, but {} in the file", name, SqlTypeName(field.type),
                  column.type.is_nested() ? nested : SqlTypeName(column.type))
        .WithHint(kCopyHint);
  }
  if (field.required && !column.required && !partitioned_.contains(field.id)) {
    CollectLeaves(column, not_null_[name]);
  }
  if (column.leaf >= 0) {
    leaves_[column.leaf] = {field.id, name, field.type, place.repeated};
  } else if (field.type.kind == kStruct) {
    MatchStruct(column.children, field.type.fields, mapping, {name + '.', place.repeated});
  } else {
    for (size_t i = 0; i < field.type.fields.size(); ++i) {
      const Field& child = field.type.fields[i];
      if (has_ids_ && column.children.at(i).id != child.id) {
        throw Invalid("the field id of {}.{} is not the table's, {}", name, child.name, child.id)
            .WithHint(kCopyHint);
      }
      Match(column.children.at(i), child, Entry(mapping, child.id, child.name).fields,
            {name + '.', true});
    }
  }
}

// Readers take the folder's value in place of the file's, but some not if the column has an id.
void ColumnMatch::CheckPartition(const ParquetFooter& footer, const Leaf& leaf,
                                 const StoredLeaf& stored, const Literal& value) const {
  const bool known = stored.nulls && (stored.nulls == footer.rows || !stored.least.is_null());
  const bool agrees = stored.nulls == (value.is_null() ? footer.rows : 0) &&
                      stored.least == value && stored.greatest == value;
  if (agrees || footer.rows == 0 || (!known && !has_ids_)) return;
  throw Invalid("its column {} {} other values than its folder's name says", leaf.name,
                known ? "has" : "may have")
      .WithHint(kCopyHint);
}

ContentFile ColumnMatch::Describe(const ParquetFooter& footer, Partition partition) const {
  for (const auto& [name, leaves] : not_null_) {
    if (std::ranges::none_of(leaves, [&](int leaf) { return footer.leaves[leaf].nulls == 0; })) {
      throw Invalid("column {} is NOT NULL in the table, but may have a NULL in the file", name);
    }
  }
  ContentFile file{
      .record_count = footer.rows, .size = footer.size, .split_offsets = footer.split_offsets};
  for (const auto& [index, leaf] : leaves_) {
    const StoredLeaf& stored = footer.leaves[index];
    if (const auto place = partitioned_.find(leaf.id); place != partitioned_.end()) {
      CheckPartition(footer, leaf, stored, partition.values[place->second]);
      continue;
    }
    const MetricsMode mode = modes_.at(leaf.id);
    if (mode.kind == MetricsMode::Kind::kNone) continue;
    ColumnMetrics& metrics = file.metrics.emplace_back(ToMetrics(
        leaf,
        {stored.size, footer.rows, stored.nulls.value_or(0), 0, stored.least, stored.greatest},
        mode));
    metrics.nans.reset();
    if (!stored.nulls) metrics.nulls.reset();
  }
  std::ranges::sort(file.metrics, {}, &ColumnMetrics::id);
  file.partition = std::move(partition);
  return file;
}

}  // namespace bergy
