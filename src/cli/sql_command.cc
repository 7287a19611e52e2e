#include <unistd.h>

#include <iostream>

#include "cli/command.h"
#include "cli/report.h"
#include "sql/lexer.h"
#include "util/text.h"

namespace bergy::cli {
namespace {

constexpr const char* kExamples =
    R"help(With neither -c nor -f, it reads standard input, or opens a shell on a terminal.

Examples:
  bergy sql -c "CREATE TABLE trips AS SELECT * FROM read_csv('trips.csv')"
  bergy sql --format csv -c "SELECT * FROM trips.snapshots"
  bergy sql -c 'SELECT count(*) FROM iceberg.`/data/some_table`')help";

struct SqlOptions {
  bool echo = false;
  std::optional<std::string> command;
  std::optional<std::string> file;
};

bool Run(Session& session, const std::string& script, Output& output) {
  try {
    const Interruptible interruptible(session);
    session.Execute(script, output);
    return true;
  } catch (const Error& error) {
    std::cout.flush();
    std::cerr << Report(error, script);
    return false;
  }
}

int Finish(const Session& session) {
  if (!session.InTransaction()) return kDone;
  throw Invalid("the transaction was left open, so it was rolled back")
      .WithHint("end it with COMMIT");
}

int RunShell(Session& session, Output& output) {
  std::cerr << "Bergy " BERGY_VERSION ". End each statement with a semicolon; Ctrl-D leaves.\n";
  std::string script;
  for (std::string line;;) {
    const std::string prompt = session.CurrentNamespace();
    std::cerr << (script.empty() ? prompt : std::string(Utf8Length(prompt), '.')) << "> ";
    if (!std::getline(std::cin, line)) break;
    const std::string word = Lower(Trim(line.substr(0, line.find(';'))));
    if (script.empty() && (word == "exit" || word == "quit")) return Finish(session);
    script += line + '\n';
    if (!sql::IsComplete(script)) continue;
    Run(session, script, output);
    script.clear();
  }
  std::cerr << '\n';
  return Finish(session);
}

int RunSql(const SqlOptions& options, Context& context) {
  if (options.command && options.file) throw WrongUsage{"-c and -f exclude each other"};
  const std::unique_ptr<Output> output =
      MakePrinter(context.format, options.echo, std::cout, std::cerr);
  const std::string file = options.file.value_or("-");
  if (!options.command && file == "-" && isatty(STDIN_FILENO) != 0)
    return RunShell(context.session, *output);
  const std::string script = options.command ? *options.command : ReadScript(file);
  return Run(context.session, script, *output) ? Finish(context.session) : kFailed;
}

}  // namespace

Command SqlCommand() {
  const auto options = std::make_shared<SqlOptions>();
  return {
      "sql",
      "Run Spark SQL on Iceberg tables",
      kExamples,
      {{"-c", &options->command, "SQL", "Run these statements"},
       {"-f", &options->file, "FILE", "Run the statements in a file"},
       {"--echo", &options->echo, "", "Print each statement, on standard error, before it runs"}},
      [options](Context& context) { return RunSql(*options, context); }};
}

}  // namespace bergy::cli
