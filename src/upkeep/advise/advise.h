#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "upkeep/host.h"

namespace bergy {

struct Finding {
  std::string kind;  // such as "small-files"
  std::string evidence;
  std::vector<std::string> sql;  // statements that mend it, in order
  bool is_for_a_job = false;  // they belong in the job that writes the table, and cannot run here
};

// What is amiss with a table, by its metadata alone. `queries` is a script of the statements that
// are run on it; none of them is run here.
std::vector<Finding> Advise(const Host& host, const Table& table,
                            const std::optional<std::string>& queries);

}  // namespace bergy
