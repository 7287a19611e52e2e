#pragma once

#include <string>

#include "frontends/cli/terminal.h"
#include "upkeep/inspect/inspect.h"

namespace bergy::cli {

struct InspectionStyle {
  bool all = false;   // every snapshot, manifest and file, and not only the first few
  bool plot = false;  // the ranges of the chosen column
};

// What `bergy inspect` prints for people. Only on a terminal are paths cut to fit, and not even
// there with `all`.
std::string InspectionText(const Inspection& inspection, const InspectionStyle& style,
                           const Terminal& terminal);

}  // namespace bergy::cli
