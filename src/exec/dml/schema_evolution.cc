#include "exec/dml/schema_evolution.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "iceberg/evolve/schema_change.h"
#include "iceberg/spec/properties.h"
#include "spark/types/table_types.h"

namespace bergy::exec {
namespace {

// Paths into the source's columns, whose values go to the same paths in the target.
std::vector<ColumnName> CopiedPaths(const plan::Merge& command, const spark::Scope& source) {
  std::vector<ColumnName> paths;
  for (const plan::MergeClause& clause : command.clauses) {
    if (clause.action == plan::MergeClause::Action::kCopyAll) return {{}};
    for (const auto& [column, value] : clause.assignments) {
      const auto* given = value.If<plan::Column>();
      const auto matches = given != nullptr ? source.Find(given->parts) : spark::Scope::Matches();
      if (matches.found.size() != 1) continue;
      const ColumnName path(given->parts.begin() + static_cast<ptrdiff_t>(matches.parts) - 1,
                            given->parts.end());
      ColumnName target = column.parts;
      const std::string& alias = command.target.alias.value_or(command.target.name.parts.back());
      if (target.size() == path.size() + 1 && EqualsIgnoreCase(target[0], alias))
        target.erase(target.begin());
      if (std::ranges::equal(path, target, EqualsIgnoreCase)) paths.push_back(path);
    }
  }
  return paths;
}

void RefuseReserved(const std::string& column) {
  constexpr auto kReserved =
      std::to_array<std::string_view>({"_deleted", "_file", "_last_updated_sequence_number",
                                       "_partition", "_pos", "_row_id", "_spec_id"});
  if (std::ranges::count(kReserved, column) == 0) return;
  throw Invalid("cannot add column {}: Spark does not read one with a metadata column's name",
                column)
      .WithHint("rename it in the source, or leave it out");
}

class Evolution {
 public:
  Evolution(std::vector<ColumnName> copied, int format_version)
      : copied_(std::move(copied)), format_version_(format_version) {}

  // Compares the fields of `parent`, or with none the columns.
  void Compare(const ColumnName& parent, const std::vector<Field>& target,
               const std::vector<Field>& source) {
    for (const Field& given : source) {
      ColumnName name = parent;
      name.push_back(given.name);
      if (!IsCopied(name)) continue;
      const Field* old = FindChild(target, given.name);
      if (old == nullptr) {
        if (parent.empty()) RefuseReserved(given.name);
        changes.emplace_back(column::Add{parent, CopiedPart(name, given)});
      } else if (old->type.kind == Type::Kind::kMap && given.type.kind == Type::Kind::kMap) {
        // Iceberg lets no key change, so the source's are cast.
        Compare(name, old->type.fields, {given.type.fields.back()});
      } else if (old->type.is_nested() && old->type.kind == given.type.kind) {
        Compare(name, old->type.fields, given.type.fields);
      } else if (old->type != given.type && CanPromote(old->type, given.type, format_version_)) {
        if (old->type.kind == Type::Kind::kDate) {
          throw Invalid(
              "cannot widen {} to a timestamp: Spark could not read the table's older files",
              Join(name, "."))
              .WithHint("cast the source's value to DATE, or widen the column with ALTER TABLE");
        }
        changes.emplace_back(column::SetType{name, given.type});
      }
    }
  }

  // Whether all of it is, or a field within it.
  bool IsCopied(const ColumnName& name) const {
    return std::ranges::any_of(copied_, [&](const ColumnName& path) {
      const auto [left, right] = std::ranges::mismatch(name, path, EqualsIgnoreCase);
      return left == name.end() || right == path.end();
    });
  }

  std::vector<SchemaChange> changes;

 private:
  Field CopiedPart(const ColumnName& name, Field field) const {
    if (field.type.kind != Type::Kind::kStruct) return field;
    for (Field& child : std::exchange(field.type.fields, {})) {
      ColumnName path = name;
      path.push_back(child.name);
      if (IsCopied(path)) field.type.fields.push_back(CopiedPart(path, std::move(child)));
    }
    return field;
  }

  std::vector<ColumnName> copied_;
  int format_version_;
};

void EvolveTo(WriteTarget& table, std::vector<ColumnName> copied,
              const std::vector<bound::Column>& source) {
  const TableMetadata& old = *table.metadata;
  Evolution evolution(std::move(copied), old.format_version);
  for (const bound::Column& column : source) {
    if (const auto field = spark::ToField(column.name, spark::AsNullable(column.type))) {
      evolution.Compare({}, old.schema().fields, {*field});
    } else if (evolution.IsCopied({column.name}) &&
               FindChild(old.schema().fields, column.name) == nullptr) {
      throw Unsupported("column {} has type {}, which a table cannot hold", column.name,
                        ToString(column.type));
    }
  }
  if (evolution.changes.empty()) return;
  table.evolution = [changes = std::move(evolution.changes), schema = old.schema(),
                     last_id = old.last_column_id,
                     name = table.FullName()](const TableMetadata& base) {
    // The files will hold the ids that are given out on the first state.
    if (base.schema() != schema || base.last_column_id != last_id)
      throw Error(ErrorCode::kConflict, "another commit changed the columns of {}", name);
    return EvolveSchema(base, changes);
  };
  if (!table.stored) table.stored = table.metadata;
  table.metadata = std::make_shared<TableMetadata>(Apply(old, table.evolution(old)));
}

}  // namespace

void EvolveForMerge(WriteTarget& table, const plan::Merge& command, const spark::Scope& source) {
  EvolveTo(table, CopiedPaths(command, source), source.Shown());
}

void EvolveForInsert(WriteTarget& table, const std::vector<bound::Column>& source) {
  constexpr Property kAcceptsAny{"write.spark.accept-any-schema", Property::Kind::kBoolean,
                                 "false"};
  EvolveTo(table, {ColumnName()}, source);
  if (!table.evolution || GetBoolean(table.metadata->properties, kAcceptsAny)) return;
  throw Invalid("merge-schema cannot change the columns of {}", table.FullName())
      .WithHint(fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('{}' = 'true')", table.FullName(),
                            kAcceptsAny.name));
}

}  // namespace bergy::exec
