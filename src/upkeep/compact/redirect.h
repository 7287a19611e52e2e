#pragma once

#include "duck/engine.h"
#include "iceberg/commit/commit.h"

namespace bergy {

// Takes a writer's change past rewrites, whichever engine made them. The rows that it adds stay as
// they were written, so no statement runs again. Those that it removes are found in their new
// files, and removed from there in the change's own mode. `engine` must outlive the result.
ChangeRedirector RedirectorOn(Engine& engine);

}  // namespace bergy
