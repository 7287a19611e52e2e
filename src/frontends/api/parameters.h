#pragma once

#include <bergy/connection.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace bergy::api {

// A script with constants in the place of its markers. As constants, they prune as well as any.
class BoundScript {
 public:
  BoundScript() = default;

  // With no parameters, it looks for no markers.
  BoundScript(std::string_view script, const Parameters& parameters);

  const std::string& text() const { return text_; }

  // The error, with its place in the script as it was given.
  Error Restored(Error error) const;

 private:
  struct Splice {
    size_t start;  // in text()
    size_t end;
    size_t marker_start;  // in the script
    size_t marker_end;
  };

  std::string text_;
  std::vector<Splice> splices_;
};

}  // namespace bergy::api
