#pragma once

#include <cstdint>
#include <memory>
#include <ostream>

#include "exec/session/session.h"

namespace bergy::cli {

// kSpreadsheet is CSV in which no value can run as a formula.
enum class Format : uint8_t { kTable, kCsv, kSpreadsheet, kJson };

// Prints results on `results` and everything else on `messages`. With `echo`, each statement is
// printed before it runs.
std::unique_ptr<Output> MakePrinter(Format format, bool echo, std::ostream& results,
                                    std::ostream& messages);

}  // namespace bergy::cli
