#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exec/session/statement.h"

namespace bergy::exec {

// Files whose columns are known. Their queries can be run while this lives.
class OpenFiles {
 public:
  virtual ~OpenFiles() = default;

  virtual bool has_pipe() const { return false; }
  virtual std::vector<std::string> Locations() const = 0;
  virtual bound::Query Query() = 0;
};

// By the rules of spark.read. The query's last column is _file, the location of each row's file.
std::shared_ptr<OpenFiles> OpenAsSpark(Statement& statement, const plan::ReadFiles& request);

}  // namespace bergy::exec
