#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/excerpt.h"
#include "iceberg/io/secrets.h"

namespace bergy::connect {

// The pieces of SQL in one request, one after another, so that each node of its plan has an offset
// of its own.
class Texts {
 public:
  // Gives where it starts.
  size_t Add(std::string_view sql) {
    const size_t start = Skip() + 1;
    ends_[start] = (all_ += sql).size();
    return start;
  }

  // An offset for a node that has no text.
  size_t Skip() { return (all_ += "\n\n").size() - 1; }

  const std::string& all() const { return all_; }

  // Empty if no SQL is there.
  std::string ExcerptAt(size_t offset) const {
    auto piece = ends_.upper_bound(offset);
    if (piece == ends_.begin() || offset > (--piece)->second) return "";
    const auto [start, end] = *piece;
    return Excerpt(MaskSecrets(all_.substr(start, end - start)), offset - start);
  }

 private:
  std::string all_;
  std::map<size_t, size_t> ends_;
};

}  // namespace bergy::connect
