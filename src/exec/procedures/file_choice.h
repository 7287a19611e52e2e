#pragma once

#include <functional>

#include "exec/procedures/procedure.h"

namespace bergy::exec {

// Which files the `where` of a rewrite picks.
struct FileChoice {
  Predicate filter;
  std::function<bool(const Partition&)> picks;  // empty unless it calls system.bucket or its like
};

// Throws kUnsupported for a term that metadata says nothing of. The result must not outlive `call`.
FileChoice ChooseFiles(ProcedureCall& call, const Table& table);

}  // namespace bergy::exec
