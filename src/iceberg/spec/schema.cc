#include "iceberg/spec/schema.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace bergy {
namespace {

using enum Type::Kind;

void Walk(const std::vector<Field>& fields, FieldPath& path,
          const std::function<void(const FieldPath&)>& visit) {
  for (const Field& field : fields) {
    path.push_back(&field);
    visit(path);
    Walk(field.type.fields, path, visit);
    path.pop_back();
  }
}

void ValidateNames(const std::vector<Field>& fields) {
  std::set<std::string> seen;
  for (const Field& field : fields) {
    if (field.name.empty()) throw Invalid("a column's name cannot be empty");
    if (!seen.insert(field.name).second) throw Invalid("column {} already exists", field.name);
    ValidateNames(field.type.fields);
  }
}

void ValidateIdentifier(const Schema& schema, FieldId id) {
  const FieldPath path = FindPath(schema.fields, id);
  if (path.empty()) throw Invalid("identifier field {} is not in the schema", id);
  const Type& type = path.back()->type;
  const auto refuse = [&](std::string_view reason) {
    return Invalid("{} cannot be an identifier field: {}", DottedName(path), reason);
  };
  if (type.is_nested() || type.is_floating() || type.kind >= kUnknown)
    throw refuse("its type is " + ToString(type));
  if (IsRepeated(path)) throw refuse("it is inside an array or a map");
  if (!std::ranges::all_of(path, &Field::required)) throw refuse("it can be NULL");
}

}  // namespace

void ForEachField(const std::vector<Field>& fields,
                  const std::function<void(const FieldPath&)>& visit) {
  FieldPath path;
  Walk(fields, path, visit);
}

FieldPath FindPath(const std::vector<Field>& fields, FieldId id) {
  for (const Field& field : fields) {
    if (field.id == id) return {&field};
    if (FieldPath path = FindPath(field.type.fields, id); !path.empty()) {
      path.insert(path.begin(), &field);
      return path;
    }
  }
  return {};
}

FieldPath FindPath(const std::vector<Field>& fields, const ColumnName& name) {
  FieldPath path;
  for (const std::string& part : name) {
    const Field* child = FindChild(path.empty() ? fields : path.back()->type.fields, part);
    if (child == nullptr && !path.empty()) {
      const Type& parent = path.back()->type;
      if ((parent.kind == kList || parent.kind == kMap) &&
          parent.fields.back().type.kind == kStruct) {
        path.push_back(&parent.fields.back());
        child = FindChild(path.back()->type.fields, part);
      }
    }
    if (child == nullptr) return {};
    path.push_back(child);
  }
  return path;
}

FieldPath ResolvePath(const Schema& schema, const ColumnName& name) {
  FieldPath path = FindPath(schema.fields, name);
  if (!path.empty()) return path;
  std::vector<std::string> known;
  ForEachField(schema.fields, [&](const FieldPath& other) { known.push_back(DottedName(other)); });
  const std::string dotted = Join(name, ".");
  throw NotFound("column {} does not exist", dotted).WithHint(Suggestion(dotted, known));
}

const Field* FindField(const std::vector<Field>& fields, FieldId id) {
  const FieldPath path = FindPath(fields, id);
  return path.empty() ? nullptr : path.back();
}

const Field* FindChild(const std::vector<Field>& fields, std::string_view name) {
  const Field* found = nullptr;
  for (const Field& field : fields) {
    if (field.name == name) return &field;
    if (found == nullptr && EqualsIgnoreCase(field.name, name)) found = &field;
  }
  return found;
}

ColumnName Names(const FieldPath& path) {
  ColumnName names;
  for (const Field* field : path) names.push_back(field->name);
  return names;
}

std::string DottedName(const FieldPath& path) { return Join(Names(path), "."); }

bool IsRepeated(const FieldPath& path) {
  return std::any_of(path.begin(), path.end() - 1,
                     [](const Field* parent) { return parent->type.kind != kStruct; });
}

Field PruneTo(const FieldPath& path) {
  Field pruned = *path.front();
  if (path.size() > 1) pruned.type.fields = {PruneTo({path.begin() + 1, path.end()})};
  return pruned;
}

void AssignIds(std::vector<Field>& fields, int32_t& last_id, const std::vector<Field>& reuse) {
  const auto old = [&](const Field& field) {
    return std::ranges::find(reuse, field.name, &Field::name);
  };
  for (Field& field : fields) {
    field.id = old(field) != reuse.end() ? old(field)->id : FieldId{++last_id};
  }
  const std::vector<Field> none;
  for (Field& field : fields) {
    AssignIds(field.type.fields, last_id,
              old(field) != reuse.end() ? old(field)->type.fields : none);
  }
}

int32_t HighestId(const std::vector<Field>& fields) {
  int32_t highest = 0;
  for (const Field& field : fields) {
    highest = std::max({highest, Number(field.id), HighestId(field.type.fields)});
  }
  return highest;
}

void Validate(const Schema& schema, int format_version) {
  ValidateNames(schema.fields);
  std::set<FieldId> ids;
  std::set<std::string> names;
  ForEachField(schema.fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    if (!ids.insert(field.id).second) throw Invalid("field id {} is used twice", field.id);
    // Other engines index columns by their dotted names.
    if (!names.insert(DottedName(path)).second) {
      throw Invalid("two columns would both be named {}", DottedName(path));
    }
    if (field.type.needs_v3() && format_version < 3) {
      throw Invalid("column {} has type {}, which needs format version 3", DottedName(path),
                    ToString(field.type));
    }
    if (field.type.kind == kUnknown && field.required) {
      throw Invalid("column {} cannot have type unknown and be required", DottedName(path));
    }
    if (field.type.kind >= kUnknown && !(field.initial_default + field.write_default).empty()) {
      throw Invalid("column {} has type {}, so it can only default to NULL", DottedName(path),
                    ToString(field.type));
    }
    if (field.type.kind == kStruct && field.type.fields.empty()) {
      throw Invalid("struct {} needs at least one field", DottedName(path));
    }
  });
  for (const FieldId id : schema.identifier_ids) ValidateIdentifier(schema, id);
}

}  // namespace bergy
