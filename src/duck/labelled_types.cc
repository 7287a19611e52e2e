#include "duck/labelled_types.h"

namespace bergy {
namespace {

// It tells a label from the alias of one of DuckDB's own types, such as JSON.
constexpr std::string_view kMark = "spark ";

}  // namespace

LogicalType Labelled(const std::string& label) {
  const LogicalType type = label.starts_with("interval") ? LogicalType::INTERVAL
                           : label == "timestamptz_ns"   ? LogicalType::TIMESTAMP_NS
                                                         : LogicalType::BLOB;
  return type.WithAlias(std::string(kMark) + label);
}

std::string LabelOf(const LogicalType& type) {
  if (!type.HasAlias()) return "";
  const std::string alias = type.GetAlias();
  return alias.starts_with(kMark) ? alias.substr(kMark.size()) : "";
}

}  // namespace bergy
