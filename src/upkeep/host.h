#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/workers.h"
#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/backoff.h"

namespace bergy {

// In the summary of a copy-on-write snapshot, whose other counts include the rows that it copied.
inline constexpr const char* kChangedRows = "bergy.changed-rows";

// What long work needs of whoever runs it. Each function may be empty, and is called only on the
// thread that started the work.
struct Host {
  Workers workers;
  CancelCheck check_cancelled;
  std::function<void(std::string_view activity, int64_t done, int64_t total)> on_progress;
  std::function<void(const std::string&)> on_warning;

  // Throws kCancelled if the work is to stop. `total` is 0 if it is not known.
  void Report(std::string_view activity, int64_t done, int64_t total = 0) const;
  void Warn(const std::string& message) const;
};

// Runs `work`, and runs it again on the table as it then is whenever another commit conflicts, for
// as long as the table's commit.retry.* properties allow.
void RetryConflicts(const Host& host, Table table, const std::function<void(const Table&)>& work);

// Throws kInvalid if the table's files may be another table's too. `action` is what was asked.
void RequireGarbageCollection(const Table& table, std::string_view action);

// Deletes files that nothing refers to. Throws kIo, once it has tried them all, if some are left.
void DeleteGarbage(const Host& host, FileIO& io, std::span<const std::string> locations);

}  // namespace bergy
