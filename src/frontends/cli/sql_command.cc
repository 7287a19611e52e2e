#include <unistd.h>

#include <chrono>
#include <iostream>
#include <utility>

#include "base/text.h"
#include "frontends/cli/command.h"
#include "frontends/cli/line_editor.h"
#include "frontends/cli/report.h"
#include "frontends/cli/result_output.h"
#include "frontends/cli/terminal.h"
#include "iceberg/io/secrets.h"
#include "spark/parser/lexer.h"

namespace bergy::cli {
namespace {

constexpr const char* kSqlExamples =
    R"help(With neither -c nor -f, it reads standard input, or opens a shell on a terminal.

Examples:
  bergy sql -c "CREATE TABLE trips AS SELECT * FROM read_csv('trips.csv')"
  bergy sql --format csv -c "SELECT * FROM trips.snapshots"
  bergy sql --output long.parquet -c "SELECT * FROM trips WHERE miles > 10"
  bergy sql -c 'SELECT count(*) FROM iceberg.`/data/some_table`')help";

constexpr const char* kHelp =
    R"help(This is Spark's SQL. End each statement with a semicolon.

  SHOW NAMESPACES;  SHOW TABLES IN shop;  DESCRIBE shop.orders;  SHOW FUNCTIONS;
  SELECT * FROM shop.orders.snapshots;
  CREATE TABLE shop.orders AS SELECT * FROM read_csv('orders.csv');

Tab completes, Up and Ctrl-R recall, Ctrl-C cancels, and Ctrl-D or exit leaves.
)help";

struct SqlOptions {
  bool echo = false;
  std::optional<std::string> command;
  std::optional<std::string> file;
  std::optional<std::string> output;
};

bool Run(Session& session, const std::string& script, Output& output,
         const std::optional<std::string>& into = std::nullopt) {
  try {
    const Interruptible interruptible(session);
    into ? ExecuteInto(*into, session, script, output) : session.Execute(script, output);
    output.Progress("", 0, 0);
    return true;
  } catch (const Error& error) {
    output.Progress("", 0, 0);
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

void RunShell(Session& session, Output& output) {
  std::cerr << "Bergy " BERGY_VERSION
               ". End each statement with a semicolon. Tab completes; Ctrl-D leaves.\n";
  std::string script;
  LineEditor editor([&](std::string_view line, size_t cursor) {
    Completion found = Complete(session, script + std::string(line), script.size() + cursor);
    found.start -= script.size();
    return found;
  });
  for (std::string line;;) {
    const std::string place =
        Visible(session.CurrentNamespace()) + (session.InTransaction() ? "*" : "");
    const LineEditor::Outcome outcome =
        editor.Read((script.empty() ? place : std::string(Width(place), '.')) + "> ", line);
    if (outcome != LineEditor::Outcome::kLine) {
      std::cerr << '\n';
      if (outcome == LineEditor::Outcome::kEnd) return;
      script.clear();
      continue;
    }
    const std::string word = Lower(Trim(line.substr(0, line.find(';'))));
    if (script.empty() && (word == "exit" || word == "quit")) return;
    if (script.empty() && word == "help") {
      std::cerr << kHelp;
      continue;
    }
    script += line + '\n';
    if (!spark::IsComplete(script)) continue;
    const std::string statements = std::exchange(script, "");
    if (Trim(statements).empty()) continue;
    if (MaskSecrets(statements) == statements) editor.Remember(std::string(Trim(statements)));
    const auto start = std::chrono::steady_clock::now();
    if (!Run(session, statements, output)) continue;
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    output.Status(Terminal(STDERR_FILENO).Dim(fmt::format("Time: {:.3f} s", taken.count())));
  }
}

int RunSql(const SqlOptions& options, Context& context) {
  if (options.command && options.file) throw WrongUsage{"-c and -f exclude each other"};
  if (options.output && context.format != Format::kTable)
    throw WrongUsage{"--output and --format exclude each other: the file's name tells its format"};
  const std::unique_ptr<Output> output =
      MakePrinter(context.format, options.echo, std::cout, std::cerr);
  const std::string file = options.file.value_or("-");
  if (!options.command && file == "-" && isatty(STDIN_FILENO) != 0) {
    if (options.output) throw WrongUsage{"--output needs -c, -f or a script on standard input"};
    RunShell(context.session, *output);
    return Finish(context.session);
  }
  const std::string script = options.command ? *options.command : ReadScript(file);
  return Run(context.session, script, *output, options.output) ? Finish(context.session) : kFailed;
}

}  // namespace

Command SqlCommand() {
  const auto options = std::make_shared<SqlOptions>();
  return {
      "sql",
      "Run Spark SQL on Iceberg tables",
      kSqlExamples,
      {{"-c", &options->command, "SQL", "Run these statements"},
       {"-f", &options->file, "FILE", "Run the statements in a file"},
       {"--output", &options->output, "FILE",
        "Write the last result to a .parquet, .csv, .tsv or .jsonl file"},
       {"--echo", &options->echo, "", "Print each statement, on standard error, before it runs"}},
      [options](Context& context) { return RunSql(*options, context); }};
}

}  // namespace bergy::cli
