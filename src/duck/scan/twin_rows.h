#pragma once

#include <functional>
#include <span>
#include <vector>

#include "duck/engine.h"

// Brings together the rows of data files that have the same values. It sorts only a fingerprint of
// 126 bits and a place for each row, so rows of any width take little memory, and that can spill.
namespace bergy {

struct RowPlace {
  int64_t task = 0;  // ScanTask::number
  int64_t position = 0;
};

// A scan of these tasks, with the table's current columns.
bound::TableRows ScanOfTasks(const Table& table, std::vector<ScanTask> tasks);

// For each row of such a scan, a fingerprint of `values`, and its place. NULL is the same as NULL,
// and NaN as NaN, but -0.0 is not 0.0.
bound::Query Fingerprinted(const bound::TableRows& scan, std::vector<bound::Expr> values);

// Calls `visit` with each set of the query's rows that have one fingerprint, in order of task.
void ForEachTwinSet(Engine& engine, bound::Query fingerprinted,
                    const std::function<void(std::span<const RowPlace>)>& visit);

}  // namespace bergy
