#include "exec/ddl/describe_view.h"

#include "base/text.h"
#include "exec/ddl/stored_views.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/io/secrets.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy::exec {
namespace {

std::string PropertyOf(const StoredView& view, const char* key) {
  return MaskUrls(view.Property(key));
}

std::string PropertyPairs(const StoredView& view, std::string_view separator) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : ShownProperties(view)) {
    pairs.push_back(SqlString(key) + " = " + SqlString(value));
  }
  return Join(pairs, separator);
}

}  // namespace

std::vector<Literal::List> DescribeView(const StoredView& view, bool extended) {
  std::vector<Literal::List> rows;
  for (const Field& column : view.metadata.schema().fields) {
    rows.push_back({column.name, SqlTypeName(column.type), MaskUrls(column.doc)});
  }
  if (!extended) return rows;
  const ViewVersion& version = view.metadata.version();
  Name position{version.default_namespace};
  position.parts.insert(position.parts.begin(), version.default_catalog.value_or(view.catalog));
  const std::string columns = Join(Split(PropertyOf(view, kQueryColumnsKey), ','), ", ");
  rows.insert(rows.end(), {{"", "", ""},
                           {"# Detailed View Information", "", ""},
                           {"Comment", PropertyOf(view, "comment"), ""},
                           {"View Catalog and Namespace", position.ToString(), ""},
                           {"View Query Output Columns", '[' + columns + ']', ""},
                           {"View Properties", '[' + PropertyPairs(view, ", ") + ']', ""},
                           {"Created By", PropertyOf(view, kCreatedByKey), ""}});
  return rows;
}

std::string CreateViewText(const StoredView& view) {
  std::vector<std::string> columns;
  for (const Field& column : view.metadata.schema().fields) {
    columns.push_back(QuoteName(column.name) +
                      (column.doc.empty() ? "" : " COMMENT " + SqlString(MaskUrls(column.doc))));
  }
  const std::string comment = PropertyOf(view, "comment");
  return fmt::format("CREATE VIEW {} (\n  {})\n{}TBLPROPERTIES (\n  {})\nAS\n{}\n", view.name,
                     Join(columns, ",\n  "),
                     comment.empty() ? "" : "COMMENT " + SqlString(comment) + '\n',
                     PropertyPairs(view, ",\n  "), view.Sql().sql);
}

Properties ShownProperties(const StoredView& view) {
  Properties shown = DerivedProperties(view.metadata);
  shown.merge(Redacted(view.metadata.properties));
  std::erase_if(shown, [](const auto& entry) { return IsHiddenViewProperty(entry.first); });
  return shown;
}

}  // namespace bergy::exec
