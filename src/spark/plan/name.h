#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace bergy::plan {

// The parts of a dotted name, and where the user wrote it.
struct Name {
  std::vector<std::string> parts;
  size_t offset = 0;

  // All but the last part.
  Name parent() const { return {{parts.begin(), parts.end() - 1}, offset}; }

  // As in SQL, with backquotes where they are needed.
  std::string ToString() const;
};

}  // namespace bergy::plan
