#pragma once

#include <duckdb/execution/execution_context.hpp>
#include <memory>
#include <vector>

#include "duck/duck.h"

// Keeps a scan of very many columns within the memory limit. Each column has vectors of 2,048
// values, so 10,000 take hundreds of megabytes before any row is read.
namespace bergy {

struct ScanLimits {
  ScanLimits(duckdb::ClientContext& context, const std::vector<Field>& fields);

  // Call it when a reader's vectors have been freed.
  void AfterPart() const;

  idx_t threads = 1;  // each has a reader for every column, which DuckDB does not count
  idx_t rows = 1;     // to pass on at once
};

// DuckDB gives each thread of a scan vectors to fill, and counts them against the limit. A scan
// only points them at its reader's, so their pages are never touched. If they are large, this takes
// them off the count until they can be freed.
class UnfilledVectors {
 public:
  UnfilledVectors(duckdb::ExecutionContext& context, const std::vector<Field>& fields,
                  const duckdb::vector<idx_t>& outputs);

  void Free(duckdb::ClientContext& context, duckdb::DataChunk& output);

 private:
  std::shared_ptr<void> discount_;
  bool gives_result_ = false;
};

}  // namespace bergy
