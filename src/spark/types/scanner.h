#pragma once

#include "base/scanner.h"  // IWYU pragma: export
