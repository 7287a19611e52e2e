#pragma once

#include <optional>
#include <string>
#include <vector>

#include "upkeep/advise/advise.h"
#include "upkeep/advise/query_columns.h"
#include "upkeep/file_ranges.h"
#include "upkeep/survey.h"

// The rules behind Advise.
namespace bergy {

// One table's case, and the findings so far.
struct Advice {
  const Survey& survey;
  const TableMetadata& metadata;
  std::optional<ColumnUses> uses;  // if queries were given
  std::vector<Finding> findings;

  // As SQL has it.
  std::string ColumnName(FieldId id) const;

  // Statements about the table. `arguments` come after the table's name.
  std::string Alter(const std::string& change) const;
  std::string SetProperties(const Properties& properties) const;
  std::string Call(const std::string& procedure, const std::string& arguments = "") const;
  std::string RewriteAll() const;

  // The column that most likely tells rows apart, if any is primitive.
  std::optional<FieldId> BusinessKey() const;
};

bool IsDateOrTimestamp(const Type& type);

void AdviseOnUpkeep(Advice& advice);
void AdviseOnPartitions(Advice& advice);
void AdviseOnOrder(Advice& advice);

}  // namespace bergy
