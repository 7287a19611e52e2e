#pragma once

#include <deque>
#include <memory>

#include "../unit/faults.h"
#include "iceberg/catalog/sql/sql_catalog.h"
#include "support.h"

namespace bergy {

// Sessions of one thread each, on tables in memory, whose commits can be intercepted.
class Writers {
 public:
  explicit Writers(size_t count) {
    while (sessions_.size() < count) {
      sessions_.emplace_back(SessionOptions{folder_.path(), {{"threads", "1"}}, io, {catalog}});
    }
  }

  TestSession& operator[](size_t index) { return sessions_[index]; }

 private:
  TempFolder folder_;

 public:
  const std::shared_ptr<MemoryIO> io = std::make_shared<MemoryIO>();
  const std::shared_ptr<InterceptedCatalog> catalog = std::make_shared<InterceptedCatalog>(
      OpenSqlCatalog("local", folder_.path() + "/catalog.db", "memory://tables", io));

 private:
  std::deque<TestSession> sessions_;
};

}  // namespace bergy
