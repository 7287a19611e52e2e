#pragma once

#include "upkeep/compact/rewrite.h"

// RewriteFiles for small groups, several at once: one cannot keep the threads busy by itself.
namespace bergy {

// Whether it is small, and needs no query.
bool CanRewriteBesideOthers(const Table& table, const RewriteGroup& group);

// The threads to do that on, whose count is how many groups fit in memory at once.
Workers RewritersOf(const Engine& engine, const Table& table);

// It reports no progress. Thread-safe, while the engine has no OnWait.
RewrittenGroup RewriteBesideOthers(Engine& engine, const Table& table, const RewriteGroup& group);

}  // namespace bergy
