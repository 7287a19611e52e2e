#pragma once

#include <string>
#include <unordered_map>

// Comparing locations, which on a local disk means following links.
namespace bergy {

// Gives all the spellings of a location one form, which for a local file has no links in it.
class RealPaths {
 public:
  std::string Of(const std::string& location);

 private:
  std::unordered_map<std::string, std::string> folders_;
};

// Whether `location` is `folder` or lies within it, by their normal forms and through local links.
bool IsWithin(const std::string& location, const std::string& folder);

}  // namespace bergy
