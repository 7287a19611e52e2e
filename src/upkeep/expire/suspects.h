#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "upkeep/expire/orphans.h"

namespace bergy {

// Files that may be orphans. Each is cleared as soon as anything turns out to mean it, under any
// spelling.
class Suspects {
 public:
  explicit Suspects(const OrphanRequest& request);

  void Add(const std::string& location);
  bool empty() const { return by_name_.empty(); }

  // Throws kInvalid, if the request says so, for a file with the same path in other storage.
  void Clear(const std::string& location);
  void ClearFolder(const std::string& folder);

  // In order.
  std::vector<std::string> Remaining() const;

 private:
  struct Parts {
    std::string scheme;  // empty for a plain path, which may be in any storage
    std::string authority;
    std::string path;
  };

  Parts Parse(std::string_view location) const;
  bool Means(const std::string& needed, const std::string& suspect) const;

  Properties schemes_;
  Properties authorities_;
  OrphanRequest::Mismatch mismatch_;
  std::unordered_multimap<std::string, std::string> by_name_;
};

}  // namespace bergy
