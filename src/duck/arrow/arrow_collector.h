#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <mutex>

#include "duck/arrow/arrow_result.h"

namespace bergy {

// Takes the whole result of the next query that is not streamed. Each of the query's threads
// converts its own rows, whereas a stream in order is mostly the work of one.
class ArrowCollector {
 public:
  ArrowCollector(duckdb::ClientContext& context, ArrowResult form);
  ArrowCollector(const ArrowCollector&) = delete;
  ArrowCollector& operator=(const ArrowCollector&) = delete;
  ~ArrowCollector();

  // In the result's order.
  arrow::RecordBatchVector batches() const;

 private:
  class Operator;

  duckdb::ClientContext& context_;
  ArrowResult form_;
  std::mutex mutex_;
  std::map<idx_t, arrow::RecordBatchVector> parts_;  // by their places in that order
};

}  // namespace bergy
