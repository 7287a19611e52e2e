#pragma once

#include <optional>
#include <string>

#include "cli/printers.h"
#include "sql/session.h"

namespace bergy::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kWrongUsage = 2;

struct SqlOptions {
  SessionOptions session;
  Format format = Format::kTable;
  bool echo = false;
  std::optional<std::string> command;
  std::optional<std::string> file;
};

// `bergy sql`. Returns the exit status.
int RunSql(const SqlOptions& options);

}  // namespace bergy::cli
