// ANALYZE TABLE and ANALYZE TABLES.

#include "exec/session/adoption.h"
#include "exec/session/handlers.h"
#include "upkeep/sql_name.h"
#include "upkeep/table_stats.h"

namespace bergy::exec {
namespace {

void AnalyzeTable(Statement& statement, const Name& name, const plan::Analyze& command) {
  if (command.scans) PrepareToChange(statement, statement.Identify(name));
  const Table table = statement.ExistingTable(name);
  if (!command.scans) {
    statement.out.Status(
        fmt::format("The row count and the size of {} are always up to date", table.FullName()));
    return;
  }
  StatsRequest request{.amends = true};
  for (const Name& column : command.columns) request.columns.push_back(column.parts);
  const bool has_rows =
      ComputeTableStats(statement.host(), statement.session.engine, table, request).has_value();
  statement.out.Status(has_rows ? "Analyzed table " + table.FullName()
                                : fmt::format("Table {} has no rows yet", table.FullName()));
}

}  // namespace

void Run(Statement& statement, const plan::Analyze& command) {
  if (!command.is_namespace) return AnalyzeTable(statement, command.name, command);
  const NamespaceName parent = statement.ExistingNamespace(command.name);
  for (const std::string& name : parent.catalog->ListTables(parent.space)) {
    const Table table{{}, parent.catalog, {parent.space, name}};
    Within("table " + table.FullName(), [&] { AnalyzeTable(statement, NameOf(table), command); });
  }
}

}  // namespace bergy::exec
