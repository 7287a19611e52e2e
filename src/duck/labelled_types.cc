#include "duck/labelled_types.h"

#include <duckdb/parser/parsed_data/create_type_info.hpp>

#include "duck/print/sql_text.h"

namespace bergy {

LogicalType Labelled(const std::string& label) {
  const LogicalType type = label.starts_with("interval") ? LogicalType::INTERVAL
                           : label == "timestamptz_ns"   ? LogicalType::TIMESTAMP_NS
                                                         : LogicalType::BLOB;
  // DuckDB prints a type as its alias, so that text names the type again.
  return type.WithAlias(engine_sql::LabelledType(label));
}

std::string LabelOf(const LogicalType& type) {
  if (!type.HasAlias()) return "";
  const std::string alias = type.GetAlias();
  const size_t start = alias.find('\'') + 1;
  if (start == 0) return "";
  return duckdb::StringUtil::Replace(alias.substr(start, alias.rfind('\'') - start), "''", "'");
}

void RegisterLabelledTypes(duckdb::ExtensionLoader& loader) {
  loader.RegisterType("bergy_type", LogicalType::BLOB, [](duckdb::BindLogicalTypeInput& input) {
    return Labelled(input.modifiers.at(0).GetValue().ToString());
  });
}

}  // namespace bergy
