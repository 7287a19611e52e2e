#include "exec/tools/reports.h"

#include "exec/tools/named_table.h"

namespace bergy {

CheckReport CheckTable(Session& session, const std::string& table, const CheckOptions& options,
                       Output& output) {
  const auto end_progress = [](Output* shown) { shown->Progress("", 0, 0); };
  const std::unique_ptr<Output, decltype(end_progress)> guard(&output);
  CheckReport report;
  WithTable(session, table, output, [&](exec::Statement& statement, const Table& found) {
    report = CheckTable(statement.host(), statement.session.engine, found, options);
  });
  return report;
}

Inspection Inspect(Session& session, const std::string& table, const InspectOptions& options,
                   Output& output) {
  Inspection result;
  WithTable(session, table, output, [&](exec::Statement& statement, const Table& found) {
    result = Inspect(statement.host(), found, options);
  });
  return result;
}

std::vector<Finding> Advise(Session& session, const std::string& table,
                            const std::optional<std::string>& queries, Output& output) {
  std::vector<Finding> findings;
  WithTable(session, table, output, [&](exec::Statement& statement, const Table& found) {
    findings = Advise(statement.host(), found, queries);
    output.Progress("", 0, 0);
    if (!found.catalog && !findings.empty())
      output.Status("A table is read-only by its path: in the SQL, use its name in its catalog");
  });
  return findings;
}

}  // namespace bergy
