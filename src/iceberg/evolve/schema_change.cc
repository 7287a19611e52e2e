#include "iceberg/evolve/schema_change.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

using Kind = Type::Kind;

bool Holds(const Field& field, FieldId id) {
  return field.id == id || FindField(field.type.fields, id) != nullptr;
}

// The JSON for the same value once its type, `from`, has been promoted.
std::string PromoteDefault(const std::string& json, const Type& from) {
  const Literal value = InitialDefault({.type = from, .initial_default = json});
  if (from.kind == Kind::kDate) return JsonString(FormatDate(value.integer()) + "T00:00:00");
  const bool is_number = from.kind == Kind::kFloat && std::isfinite(value.real());
  return is_number ? FormatReal(value.real(), false) : json;
}

class Editor {
 public:
  explicit Editor(const TableMetadata& table)
      : table_(table), schema_(table.schema()), last_id_(table.last_column_id) {}

  const Schema& schema() const { return schema_; }

  void operator()(const column::Add& change) {
    FieldPath path;
    if (!change.parent.empty()) {
      path = ResolvePath(schema_, change.parent);
      const Type& parent = path.back()->type;
      if (parent.kind == Kind::kList || parent.kind == Kind::kMap) {
        path.push_back(&parent.fields.back());
      }
      if (path.back()->type.kind != Kind::kStruct) {
        throw Invalid("cannot add a field to {}: it is not a struct", DottedName(path));
      }
      RefuseMapKey(path);
    }
    std::vector<Field>& siblings = path.empty() ? schema_.fields : Mutable(path).type.fields;
    if (FindChild(siblings, change.field.name) != nullptr) {
      throw Error(ErrorCode::kAlreadyExists, "column {} already exists", change.field.name);
    }
    if (change.field.required && change.field.initial_default.empty()) {
      throw Invalid("cannot add column {} as NOT NULL: existing rows have no value for it",
                    change.field.name);
    }
    std::vector<Field> added = {change.field};
    RequireDistinctNames(added);
    AssignIds(added, last_id_);
    siblings.insert(change.placement ? Place(siblings, *change.placement) : siblings.end(),
                    added[0]);
  }

  void operator()(const column::Drop& change) {
    if (change.if_exists && FindPath(schema_.fields, change.name).empty()) return;
    const FieldPath path = ResolveMember(change.name, "drop");
    RefuseIfUsed(path);
    std::vector<Field>& siblings = Siblings(path);
    if (siblings.size() == 1 && path.size() > 1) {
      throw Invalid("cannot drop column {}: it is the last one", DottedName(path));
    }
    siblings.erase(siblings.begin() + (path.back() - siblings.data()));
  }

  void operator()(const column::Rename& change) {
    const FieldPath path = ResolveMember(change.name, "rename");
    const Field* taken = FindChild(Siblings(path), change.new_name);
    if (taken != nullptr && taken != path.back()) {
      throw Error(ErrorCode::kAlreadyExists, "column {} already exists", change.new_name);
    }
    Mutable(path).name = change.new_name;
  }

  void operator()(const column::SetType& change) {
    const FieldPath path = ResolvePath(schema_, change.name);
    const Field& field = *path.back();
    if (field.type == change.type) return;
    RefuseMapKey(path);
    if (!CanPromote(field.type, change.type, table_.format_version)) {
      throw Invalid("cannot change column {} from {} to {}", DottedName(path), ToString(field.type),
                    ToString(change.type))
          .WithHint(
              "int widens to bigint, float to double, a decimal to a greater precision, and, in "
              "format version 3, date to timestamp_ntz");
    }
    if (field.type.kind == Kind::kDate) RefuseIfValuesPartition(path);
    Field& changed = Mutable(path);
    for (std::string* value : {&changed.initial_default, &changed.write_default}) {
      if (!value->empty()) *value = PromoteDefault(*value, changed.type);
    }
    changed.type = change.type;
    AssignIds(changed.type.fields, last_id_);
  }

  void operator()(const column::SetRequired& change) {
    const FieldPath path = ResolvePath(schema_, change.name);
    if (change.required == path.back()->required) return;
    RefuseMapKey(path);
    if (change.required) {
      throw Invalid("cannot make column {} NOT NULL: existing rows may hold NULL",
                    DottedName(path));
    }
    Mutable(path).required = false;
  }

  void operator()(const column::SetDoc& change) {
    Mutable(ResolveMember(change.name, "comment on")).doc = change.doc;
  }

  void operator()(const column::SetDefault& change) {
    Field& field = Mutable(ResolveMember(change.name, "set the default of"));
    field.write_default = change.json ? change.json(field) : "";
  }

  void operator()(const column::Move& change) {
    const FieldPath path = ResolveMember(change.name, "move");
    std::vector<Field>& siblings = Siblings(path);
    const auto from = siblings.begin() + (path.back() - siblings.data());
    const auto to = Place(siblings, change.placement);
    if (change.placement.after && to == from + 1) {
      throw Invalid("cannot move column {} after itself", DottedName(path));
    }
    if (to <= from) {
      std::rotate(to, from, from + 1);
    } else {
      std::rotate(from, from + 1, to);
    }
  }

  void operator()(const column::SetIdentifiers& change) {
    std::set<FieldId> ids;
    for (const ColumnName& name : change.names) ids.insert(ResolvePath(schema_, name).back()->id);
    schema_.identifier_ids.assign(ids.begin(), ids.end());
  }

  void operator()(const column::DropIdentifiers& change) {
    for (const ColumnName& name : change.names) {
      if (std::erase(schema_.identifier_ids, ResolvePath(schema_, name).back()->id) == 0) {
        throw Invalid("{} is not an identifier field", Join(name, "."));
      }
    }
  }

 private:
  // Paths point into `schema_`, which is ours to change.
  static Field& Mutable(const FieldPath& path) { return const_cast<Field&>(*path.back()); }

  std::vector<Field>& Siblings(const FieldPath& path) {
    return path.size() == 1 ? schema_.fields : Mutable({path[path.size() - 2]}).type.fields;
  }

  static std::vector<Field>::iterator Place(std::vector<Field>& siblings,
                                            const Placement& placement) {
    if (!placement.after) return siblings.begin();
    const Field* before = FindChild(siblings, *placement.after);
    if (before == nullptr) throw NotFound("column {} does not exist", *placement.after);
    return siblings.begin() + (before - siblings.data()) + 1;
  }

  // A change to a key could make two entries of a map the same.
  static void RefuseMapKey(const FieldPath& path) {
    for (size_t i = 1; i < path.size(); ++i) {
      if (path[i - 1]->type.kind == Kind::kMap && path[i] == path[i - 1]->type.fields.data()) {
        throw Invalid("cannot change {}: it belongs to a map's key", DottedName(path));
      }
    }
  }

  // A column, or a field of a struct.
  FieldPath ResolveMember(const ColumnName& name, std::string_view verb) const {
    FieldPath path = ResolvePath(schema_, name);
    if (path.size() > 1 && path[path.size() - 2]->type.kind != Kind::kStruct) {
      throw Invalid("cannot {} {}: it is part of an array or a map", verb, DottedName(path));
    }
    RefuseMapKey(path);
    return path;
  }

  void RefuseIfUsed(const FieldPath& path) const {
    const auto refuse = [&](const std::string& user, std::string hint) {
      return Invalid("cannot drop column {}: {} uses it", DottedName(path), user)
          .WithHint(std::move(hint));
    };
    for (const PartitionField& field : table_.spec().fields) {
      if (field.transform.kind != Transform::Kind::kVoid && Holds(*path.back(), field.source_id)) {
        throw refuse("partition field " + field.name,
                     "first run ALTER TABLE ... DROP PARTITION FIELD " +
                         TermToString(schema_, field.source_id, field.transform));
      }
    }
    for (const SortField& field : table_.sort_order().fields) {
      if (Holds(*path.back(), field.source_id)) {
        throw refuse("the sort order", "first run ALTER TABLE ... WRITE UNORDERED");
      }
    }
    for (const FieldId id : schema_.identifier_ids) {
      if (Holds(*path.back(), id)) {
        throw refuse("the set of identifier fields",
                     "first run ALTER TABLE ... DROP IDENTIFIER FIELDS " +
                         DottedName(FindPath(schema_.fields, id)));
      }
    }
  }

  // A date and its timestamp fall in the same day, but are not the same value, nor hash alike.
  void RefuseIfValuesPartition(const FieldPath& path) const {
    for (const PartitionSpec& spec : table_.specs) {
      for (const PartitionField& field : spec.fields) {
        if (field.source_id == path.back()->id && !field.transform.is_temporal() &&
            field.transform.kind != Transform::Kind::kVoid) {
          throw Invalid(
              "cannot change the type of {}: the values of partition field {} would change",
              DottedName(path), field.name);
        }
      }
    }
  }

  const TableMetadata& table_;
  Schema schema_;
  int32_t last_id_;
};

// Some writers give defaults to older tables, and those may stay.
void RefuseNewDefaults(const TableMetadata& table, const Schema& schema) {
  ForEachField(schema.fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    const Field* old = table.is_blank() ? nullptr : FindField(table.schema().fields, field.id);
    if (field.write_default.empty() || (old != nullptr && !old->write_default.empty())) return;
    throw Invalid("column {} has a default, which needs format version 3", DottedName(path))
        .WithHint("set the table property 'format-version' = '3'");
  });
}

}  // namespace

Updates EvolveSchema(const TableMetadata& table, const std::vector<SchemaChange>& changes) {
  Editor editor(table);
  for (const SchemaChange& change : changes) std::visit(editor, change);
  if (editor.schema().fields.empty())
    throw Invalid("cannot drop every column: a table keeps its last one");
  Updates updates;
  if (editor.schema() != table.schema()) ReplaceSchema(table, editor.schema(), updates);
  return updates;
}

void ReplaceSchema(const TableMetadata& table, const Schema& schema, Updates& updates) {
  if (table.format_version < 3) RefuseNewDefaults(table, schema);
  updates.insert(updates.end(), {update::AddSchema{schema}, update::SetCurrentSchema{}});
  if (table.is_blank()) return;

  update::RemoveProperties removed;
  update::SetProperties added;
  ForEachField(table.schema().fields, [&](const FieldPath& path) {
    const std::string old_name = DottedName(path);
    const std::string new_name = DottedName(FindPath(schema.fields, path.back()->id));
    if (new_name == old_name) return;
    for (const Property* property : KnownProperties()) {
      if (!property->name.ends_with('.')) continue;
      const std::string prefix(property->name);
      const auto found = table.properties.find(prefix + old_name);
      if (found == table.properties.end()) continue;
      removed.keys.push_back(found->first);
      if (!new_name.empty()) added.values[prefix + new_name] = found->second;
    }
  });
  if (std::optional<NameMapping> mapping = NameMappingOf(table.properties)) {
    UpdateNameMapping(*mapping, schema.fields, table.schema());
    added.values[std::string(property::kNameMapping.name)] = NameMappingToJson(*mapping);
  }
  if (!removed.keys.empty()) updates.emplace_back(std::move(removed));
  if (!added.values.empty()) updates.emplace_back(std::move(added));
}

void RequireDistinctNames(const std::vector<Field>& fields) {
  std::set<std::string> seen;
  for (const Field& field : fields) {
    if (!seen.insert(Lower(field.name)).second) {
      throw Invalid("column {} appears more than once", field.name);
    }
    RequireDistinctNames(field.type.fields);
  }
}

}  // namespace bergy
