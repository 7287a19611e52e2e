#include <unistd.h>

#include <iostream>

#include "base/text.h"
#include "exec/tools/reports.h"
#include "frontends/cli/command.h"
#include "frontends/cli/terminal.h"

namespace bergy::cli {
namespace {

constexpr const char* kAdviseExamples =
    R"help(It reads only metadata, and changes nothing. What it prints is a script: the evidence
is in comments.

Examples:
  bergy advise shop.orders
  bergy advise shop.orders --queries dashboard.sql
  bergy advise shop.orders --format json)help";

struct AdviseOptions {
  std::string table;
  std::optional<std::string> queries;
};

void PrintScript(const std::vector<Finding>& findings) {
  const Terminal terminal(STDOUT_FILENO);
  for (const Finding& finding : findings) {
    std::cout << terminal.Bold("-- " + finding.kind) << '\n';
    for (const std::string& line : Wrapped(Visible(finding.evidence), 97))
      std::cout << "-- " << line << '\n';
    for (const std::string& sql : finding.sql)
      std::cout << (finding.is_for_a_job ? "-- " : "")
                << (terminal.is_present() || finding.is_for_a_job ? Visible(sql) : sql) << ";\n";
    std::cout << '\n';
  }
}

int RunAdvise(const AdviseOptions& options, Context& context) {
  const auto queries = options.queries ? std::optional(ReadScript(*options.queries)) : std::nullopt;
  std::vector<Finding> findings;
  {
    const Interruptible interruptible(context.session);
    findings = Advise(context.session, options.table, queries, context.output);
  }
  if (context.format == Format::kTable) {
    PrintScript(findings);
    std::cout.flush();
    context.output.Status(findings.empty() ? "No findings"
                                           : Count(std::ssize(findings), "finding"));
    return kDone;
  }
  context.output.Begin({{"finding"}, {"evidence"}, {"sql"}});
  for (const Finding& finding : findings) {
    context.output.Row({context.Text(finding.kind), context.Text(finding.evidence),
                        context.Text(Join(finding.sql, ";\n") + ';')});
  }
  context.output.End();
  return kDone;
}

}  // namespace

Command AdviseCommand() {
  const auto options = std::make_shared<AdviseOptions>();
  return {"advise",
          "Find what makes a table slow or costly, with the SQL that mends it",
          kAdviseExamples,
          {{"table", &options->table, "TABLE", "Its name, or its folder"},
           {"--queries", &options->queries, "FILE",
            "The SQL that is run on it, for advice on its order and metrics"}},
          [options](Context& context) { return RunAdvise(*options, context); }};
}

}  // namespace bergy::cli
