#pragma once

#include "frontends/connect/launch.h"

namespace bergy::cli {

// Puts the Spark Connect server in this process's place, or throws.
[[noreturn]] void RunSpark(const connect::Launch& options);

}  // namespace bergy::cli
