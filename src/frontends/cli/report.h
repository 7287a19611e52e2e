#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace bergy::cli {

// An error for the terminal: its text, the line of `script` that it points at, and its hint.
std::string Report(const Error& error, std::string_view script = {});

}  // namespace bergy::cli
