#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "frontends/cli/completion.h"

namespace bergy::cli {

// Reads lines from the terminal, with editing, completion, and a history that is kept in a file.
// If standard error is no terminal, it reads them as they come.
class LineEditor {
 public:
  using Completer = std::function<Completion(std::string_view line, size_t cursor)>;

  enum class Outcome : uint8_t { kLine, kCancelled, kEnd };

  explicit LineEditor(Completer complete);
  ~LineEditor();

  Outcome Read(const std::string& prompt, std::string& line);
  void Remember(const std::string& entry);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace bergy::cli
