#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "maintain/host.h"

namespace bergy {

// Gives all the spellings of a location one form, which for a local file has no links in it.
class RealPaths {
 public:
  std::string Of(const std::string& location);

 private:
  std::unordered_map<std::string, std::string> folders_;
};

// Those of main's data files that are among `locations`, under any spelling.
std::set<std::string> LiveAmong(const Host& host, const TableState& table,
                                const std::vector<std::string>& locations);

}  // namespace bergy
