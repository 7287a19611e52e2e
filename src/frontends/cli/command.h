#pragma once

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "exec/session/session.h"
#include "frontends/cli/printers.h"
#include "frontends/cli/termination.h"

namespace bergy::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kWrongUsage = 2;

// A name with no dash is positional. A bool is a flag, a string is required, and a vector takes
// any number of values, or at least one if it is positional.
struct Option {
  std::string name;
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*> target;
  std::string value_name;
  std::string help;
};

// What every command that works on tables is given, from the options that they share.
struct Context {
  Session& session;
  Output& output;
  Format format = Format::kTable;

  // Text as a cell for `output`.
  std::string Text(const std::string& text) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Option> options;       // whose targets `run` keeps alive
  std::function<int(Context&)> run;  // gives the exit status
};

// What a command throws if its options make no sense.
struct WrongUsage {
  std::string message;
};

// While it lives, Ctrl-C cancels the session's work, which then cleans up. A second one ends the
// process.
class Interruptible {
 public:
  explicit Interruptible(Session& session);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  // Throws kCancelled if the latest one had a Ctrl-C. A session forgets one that comes as its work
  // ends, so whoever goes on to more work calls this.
  static void Check();

 private:
  struct sigaction previous_{};
  GentleTermination termination_{[](int) { (void)std::raise(SIGINT); }};
};

// The text of a file of SQL, or of standard input for "-".
std::string ReadScript(const std::string& path);

Command SqlCommand();
Command AdviseCommand();
Command MaintainCommand();
Command LoadCommand();
Command CheckCommand();
Command InspectCommand();

}  // namespace bergy::cli
