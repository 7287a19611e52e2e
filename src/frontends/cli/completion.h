#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "exec/session/session.h"

namespace bergy::cli {

struct Completion {
  size_t start = 0;                // of the word that is being typed
  std::vector<std::string> words;  // that it may become, in order
};

// For the word that ends at `cursor`: the namespaces and tables where a table's name belongs, and
// elsewhere the keywords, functions, and columns of the tables that the statement names. Whatever
// the catalog will not list is left out.
Completion Complete(Session& session, std::string_view statement, size_t cursor);

}  // namespace bergy::cli
