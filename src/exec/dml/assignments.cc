#include "exec/dml/assignments.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "duck/write/write_query.h"

namespace bergy::exec {
namespace {

using Assigned = std::map<FieldId, Expr>;

FieldPath TargetOf(const RowChange& target, const Name& name) {
  FieldPath path = target.Resolve(name.parts);
  if (path.empty())
    Placed(name.offset, [&] { ResolvePath(target.metadata().schema(), name.parts); });
  if (IsRepeated(path))
    throw Invalid("cannot set {}: it is inside an array or a map", DottedName(path))
        .At(name.offset);
  return path;
}

bool HasAssignedField(const Field& field, const Assigned& assigned) {
  return std::ranges::any_of(field.type.fields, [&](const Field& child) {
    return assigned.contains(child.id) || HasAssignedField(child, assigned);
  });
}

void Assign(Statement& statement, const FieldPath& path, const plan::Expression& value,
            const spark::Scope& scope, Assigned& assigned) {
  const Field& field = *path.back();
  if (HasAssignedField(field, assigned) ||
      std::ranges::any_of(path, [&](const Field* outer) { return assigned.contains(outer->id); })) {
    throw Invalid("column {} is given more than one value", DottedName(path))
        .As("DATATYPE_MISMATCH.INVALID_ROW_LEVEL_OPERATION_ASSIGNMENTS")
        .At(value.offset);
  }
  assigned[field.id] = Placed(value.offset, [&] {
    if (value.IsWord("default") && scope.Find(value.If<plan::Column>()->parts).found.empty())
      return DefaultValue(field);
    const Expr given = statement.analyzer.Value(value, {"an assigned value", &scope});
    return bound::At(bound::Store(given, {field.id, DottedName(path), field.type}, true),
                     value.offset);
  });
}

// As in Spark, setting a field of a NULL struct makes a struct whose other fields are NULL.
Expr NewValue(const Field& field, const Expr& old, const Assigned& assigned) {
  if (assigned.contains(field.id)) return assigned.at(field.id);
  if (!HasAssignedField(field, assigned)) return old;
  std::vector<Expr> fields;
  for (const Field& child : field.type.fields)
    fields.push_back(NewValue(child, bound::MemberOf(old, fields.size()), assigned));
  return bound::Struct(old->type.names, std::move(fields));
}

// `given`, with the fields that it lacks taken from `old`, or else as their defaults. Either may be
// null.
Expr Completed(const Field& field, const Expr& given, const Expr& old) {
  if (!given) return old ? old : DefaultValue(field);
  if (field.type.kind != Type::Kind::kStruct || given->type.kind != spark::Kind::kStruct)
    return given;
  const std::vector<std::string>& present = given->type.names;
  // Store refuses a field that has no place.
  if (std::ranges::any_of(present, [&](const std::string& name) {
        return FindChild(field.type.fields, name) == nullptr;
      }))
    return given;
  std::vector<std::string> names;
  std::vector<Expr> values;
  bool is_whole = true;
  for (const Field& child : field.type.fields) {
    const auto found = std::ranges::find_if(present, std::bind_front(EqualsIgnoreCase, child.name));
    const Expr part =
        found == present.end() ? nullptr : bound::MemberOf(given, found - present.begin());
    values.push_back(Completed(child, part, old ? bound::MemberOf(old, names.size()) : nullptr));
    names.push_back(child.name);
    is_whole = is_whole && values.back() == part;
  }
  if (is_whole) return given;
  // A NULL struct says nothing of the fields that it does not have.
  const Expr stays = old ? bound::IsNotNull(old) : bound::Boolean(false);
  return bound::Case({bound::Or({bound::IsNotNull(given), stays}),
                      bound::Struct(std::move(names), std::move(values))});
}

}  // namespace

std::vector<Expr> UpdatedValues(Statement& statement, const RowChange& target,
                                const std::vector<plan::Assignment>& assignments,
                                const spark::Scope& scope) {
  Assigned assigned;
  for (const auto& [column, value] : assignments)
    Assign(statement, TargetOf(target, column), value, scope, assigned);
  std::vector<Expr> values;
  for (const Field& column : target.metadata().schema().fields)
    values.push_back(NewValue(column, bound::Ref(target.table().columns[values.size()]), assigned));
  return values;
}

std::vector<Expr> InsertedValues(Statement& statement, const RowChange& target,
                                 const std::vector<plan::Assignment>& assignments,
                                 const spark::Scope& scope) {
  const std::vector<Field>& columns = target.metadata().schema().fields;
  const bool by_position = assignments[0].column.parts.empty();
  if (by_position && assignments.size() != columns.size()) {
    const bool lacks = assignments.size() < columns.size();
    throw Invalid(
        "{}", lacks ? "INSERT needs a value for " + columns[assignments.size()].name
                    : fmt::format("INSERT has {} for {}", Count(std::ssize(assignments), "value"),
                                  Count(std::ssize(columns), "column")))
        .As(lacks ? "INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS"
                  : "INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS")
        .At(assignments.back().value.offset);
  }
  Assigned assigned;
  for (const auto& [column, value] : assignments) {
    const FieldPath path =
        by_position ? FieldPath{&columns[assigned.size()]} : TargetOf(target, column);
    if (path.size() > 1)
      throw Invalid("INSERT takes whole columns, not {}", DottedName(path)).At(column.offset);
    Assign(statement, path, value, scope, assigned);
  }
  std::vector<Expr> values;
  values.reserve(columns.size());
  for (const Field& column : columns)
    values.push_back(assigned.contains(column.id) ? assigned[column.id] : DefaultValue(column));
  return values;
}

std::vector<Expr> CopyByName(const RowChange& target, const spark::Scope& source, Lacking lacking) {
  std::vector<Expr> values;
  for (const Field& column : target.metadata().schema().fields) {
    const spark::Scope::Matches matches = source.Find({&column.name, 1});
    if (matches.found.empty() && lacking == Lacking::kRefuse)
      throw NotFound("* needs column {}, which the source does not have", column.name)
          .As("UNRESOLVED_COLUMN.WITH_SUGGESTION");
    const Expr old =
        lacking == Lacking::kKeep ? bound::Ref(target.table().columns[values.size()]) : nullptr;
    Expr given = matches.found.empty() ? nullptr : bound::Ref(matches.found[0]->column);
    if (lacking != Lacking::kRefuse) given = Completed(column, given, old);
    values.push_back(bound::Store(given, column, true));
  }
  return values;
}

}  // namespace bergy::exec
