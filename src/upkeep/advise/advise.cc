#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/spec/sql_spelling.h"
#include "upkeep/advise/advice.h"
#include "upkeep/sql_name.h"

namespace bergy {
namespace {

// Those whose ranges some rule looks at.
std::vector<FieldId> RangedColumns(const TableMetadata& metadata,
                                   const std::optional<ColumnUses>& uses) {
  std::vector<FieldId> columns;
  ForEachField(metadata.schema().fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    if (CanHaveBounds(path) &&
        (IsDateOrTimestamp(field.type) || (uses && uses->filters.contains(field.id)) ||
         std::ranges::count(metadata.sort_order().fields, field.id, &SortField::source_id) > 0)) {
      columns.push_back(field.id);
    }
  });
  return columns;
}

}  // namespace

bool IsDateOrTimestamp(const Type& type) { return CanTransform({Transform::Kind::kDay}, type); }

std::string Advice::ColumnName(FieldId id) const { return TermToString(metadata.schema(), id, {}); }

std::string Advice::Alter(const std::string& change) const {
  return "ALTER TABLE " + SqlName(survey.table) + ' ' + change;
}

std::string Advice::SetProperties(const Properties& properties) const {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : properties)
    pairs.push_back(SqlString(key) + " = " + SqlString(value));
  return Alter("SET TBLPROPERTIES (" + Join(pairs, ", ") + ')');
}

std::string Advice::Call(const std::string& procedure, const std::string& arguments) const {
  const Table& table = survey.table;
  return fmt::format("CALL {}system.{}({}{}{})",
                     table.catalog ? QuoteName(table.catalog->name()) + '.' : "", procedure,
                     SqlString(SqlName(table)), arguments.empty() ? "" : ", ", arguments);
}

std::string Advice::RewriteAll() const {
  return Call("rewrite_data_files", "options => map('rewrite-all', 'true')");
}

std::optional<FieldId> Advice::BusinessKey() const {
  const Schema& schema = metadata.schema();
  std::vector<FieldId> candidates = schema.identifier_ids;
  if (uses) std::ranges::copy(uses->ByFilters(), std::back_inserter(candidates));
  for (const SortField& key : metadata.sort_order().fields) candidates.push_back(key.source_id);
  for (const Field& column : schema.fields) {
    const std::string name = Lower(column.name);
    if (name == "id" || name.ends_with("_id")) candidates.push_back(column.id);
  }
  for (const Field& column : schema.fields) candidates.push_back(column.id);
  const auto found = std::ranges::find_if(candidates, [&](FieldId id) {
    const Field* field = FindField(schema.fields, id);
    return field != nullptr && !IsDateOrTimestamp(field->type) &&
           CanTransform({Transform::Kind::kBucket, 1}, field->type);
  });
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

std::vector<Finding> Advise(const Host& host, const Table& table,
                            const std::optional<std::string>& queries) {
  const auto uses = queries ? std::optional(FindColumnUses(host, table, *queries)) : std::nullopt;
  const Survey survey(host, table, RangedColumns(*table.metadata, uses));
  Advice advice{survey, *table.metadata, uses};
  for (const auto rules : {AdviseOnPartitions, AdviseOnOrder, AdviseOnUpkeep}) rules(advice);
  return std::move(advice.findings);
}

}  // namespace bergy
