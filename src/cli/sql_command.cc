#include "cli/sql_command.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <iostream>
#include <iterator>
#include <system_error>

#include "cli/report.h"
#include "sql/lexer.h"
#include "util/text.h"

namespace bergy::cli {
namespace {

std::atomic<Session*> running = nullptr;

// While it lives, Ctrl-C cancels the statement, which then cleans up. A second one ends the
// process.
class Interruptible {
 public:
  explicit Interruptible(Session& session) {
    running = &session;
    struct sigaction action{};
    action.sa_handler = [](int) {
      if (Session* current = running) current->Interrupt();
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, &previous_);
  }

  ~Interruptible() {
    sigaction(SIGINT, &previous_, nullptr);
    running = nullptr;
  }

 private:
  struct sigaction previous_{};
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

std::string ReadScript(std::istream& stream, const std::string& name) {
  const auto fail = [&] {
    return Error(ErrorCode::kIo, "cannot read {}: {}", name,
                 std::generic_category().message(errno));
  };
  if (!stream) throw fail();
  std::string script;
  try {
    script.assign(std::istreambuf_iterator<char>(stream), {});
  } catch (const std::ios_base::failure&) {
    throw fail();
  }
  if (script.starts_with("\xFF\xFE") || script.starts_with("\xFE\xFF")) {
    throw Invalid("{} is in UTF-16", name).WithHint("save it as UTF-8");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return script.starts_with(kByteOrderMark) ? script.substr(kByteOrderMark.size()) : script;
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

}  // namespace

int RunSql(const SqlOptions& options) {
  Session session(options.session);
  const std::unique_ptr<Output> output =
      MakePrinter(options.format, options.echo, std::cout, std::cerr);
  std::string script;
  if (options.command) {
    script = *options.command;
  } else if (options.file && options.file != "-") {
    std::ifstream file(*options.file, std::ios::binary);
    script = ReadScript(file, *options.file);
  } else if (isatty(STDIN_FILENO) != 0) {
    return RunShell(session, *output);
  } else {
    script = ReadScript(std::cin, "standard input");
  }
  return Run(session, script, *output) ? Finish(session) : kFailed;
}

}  // namespace bergy::cli
