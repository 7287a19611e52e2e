#include "exec/dml/assignments.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "duck/write_query.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

using Assigned = std::map<FieldId, std::string>;

FieldPath ParseTarget(TokenStream& in, const RowChange& target) {
  const Name name = in.DottedName("a column");
  FieldPath path = target.Resolve(name.parts);
  if (path.empty())
    Placed(name.offset, [&] { ResolvePath(target.metadata().schema(), name.parts); });
  if (IsRepeated(path)) {
    throw Invalid("cannot set {}: it is inside an array or a map", DottedName(path))
        .At(name.offset);
  }
  return path;
}

bool HasAssignedField(const Field& field, const Assigned& assigned) {
  return std::ranges::any_of(field.type.fields, [&](const Field& child) {
    return assigned.contains(child.id) || HasAssignedField(child, assigned);
  });
}

void ParseValue(Statement& statement, const FieldPath& path, Assigned& assigned) {
  const size_t start = statement.in.offset();
  const Field& field = *path.back();
  if (HasAssignedField(field, assigned) ||
      std::ranges::any_of(path, [&](const Field* outer) { return assigned.contains(outer->id); })) {
    throw Invalid("column {} is given more than one value", DottedName(path)).At(start);
  }
  const bool is_default = !statement.in.At(".", 1) && statement.in.Accept("DEFAULT");
  const Field named{field.id, DottedName(path), field.type};
  assigned[field.id] =
      out::Mark(start) +
      (is_default ? DefaultValue(field) : out::Store(statement.translator.Expr().sql, named, true));
}

// As in Spark, setting a field of a NULL struct makes a struct whose other fields are NULL.
std::string NewValue(const Field& field, const std::string& old, const Assigned& assigned) {
  if (assigned.contains(field.id)) return assigned.at(field.id);
  if (!HasAssignedField(field, assigned)) return old;
  std::vector<std::string> fields;
  for (const Field& child : field.type.fields) {
    const std::string old_child =
        fmt::format("struct_extract({}, {})", old, out::String(child.name));
    fields.push_back(out::Name(child.name) + " := " + NewValue(child, old_child, assigned));
  }
  return "struct_pack(" + Join(fields, ", ") + ')';
}

}  // namespace

std::vector<std::string> ParseAssignments(Statement& statement, const RowChange& target) {
  Assigned assigned;
  do {
    const FieldPath path = ParseTarget(statement.in, target);
    statement.in.Expect("=");
    ParseValue(statement, path, assigned);
  } while (statement.in.Accept(","));
  std::vector<std::string> values;
  for (const Field& column : target.metadata().schema().fields) {
    values.push_back(NewValue(column, target.Column(column.name), assigned));
  }
  return values;
}

std::vector<std::string> ParseInsertedValues(Statement& statement, const RowChange& target) {
  TokenStream& in = statement.in;
  const std::vector<Field>& columns = target.metadata().schema().fields;
  std::vector<FieldPath> paths;
  if (in.At("(")) {
    paths = in.ParenthesizedList([&] {
      const size_t start = in.offset();
      FieldPath path = ParseTarget(in, target);
      if (path.size() > 1)
        throw Invalid("INSERT takes whole columns, not {}", DottedName(path)).At(start);
      return path;
    });
  } else {
    for (const Field& column : columns) paths.push_back({&column});
  }
  in.Expect("VALUES (");
  Assigned assigned;
  for (const FieldPath& path : paths) {
    if (!assigned.empty() && !in.Accept(",")) throw in.Expected("a value for " + DottedName(path));
    ParseValue(statement, path, assigned);
  }
  in.Expect(")");
  std::vector<std::string> values;
  values.reserve(columns.size());
  for (const Field& column : columns) {
    values.push_back(assigned.contains(column.id) ? assigned[column.id] : DefaultValue(column));
  }
  return values;
}

std::vector<std::string> CopyByName(const RowChange& target, const std::string& source,
                                    const std::vector<QueryColumn>& available) {
  std::vector<std::string> values;
  for (const Field& column : target.metadata().schema().fields) {
    const auto matches = std::ranges::count_if(available, [&](const QueryColumn& other) {
      return EqualsIgnoreCase(other.name, column.name);
    });
    if (matches == 0)
      throw NotFound("* needs column {}, which the source does not have", column.name);
    values.push_back(out::Store(out::Name(source) + '.' + out::Name(column.name), column, true));
  }
  return values;
}

}  // namespace bergy::sql
