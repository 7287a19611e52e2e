#pragma once

#include <string>

#include "exec/session/session.h"

namespace bergy::cli {

// Runs a script, and writes its last result to the file, in the format that its name tells. The
// file is left as it was unless all of the script succeeds, with no transaction left open.
void ExecuteInto(const std::string& file, Session& session, const std::string& script,
                 Output& messages);

}  // namespace bergy::cli
