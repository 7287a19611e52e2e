#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace bergy {

// What `bergy sql` takes as --warehouse and --conf. The same files and variables are read too.
struct ConnectOptions {
  std::optional<std::string> warehouse;
  std::map<std::string, std::string, std::less<>> properties;
};

}  // namespace bergy
