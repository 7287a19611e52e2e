#pragma once

namespace bergy::cli {

// While it lives, SIGTERM and SIGHUP call `cancel`, so that work can delete the files that it has
// begun. The process then ends by that signal, once this goes or after a few seconds.
class GentleTermination {
 public:
  explicit GentleTermination(void (*cancel)(int));
  GentleTermination(const GentleTermination&) = delete;
  GentleTermination& operator=(const GentleTermination&) = delete;
  ~GentleTermination();
};

}  // namespace bergy::cli
