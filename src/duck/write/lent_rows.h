#pragma once

#include <vector>

#include "duck/engine.h"

namespace bergy {

// As Engine::Export, but with no query, if the columns of `query` are just those of
// Arrow rows that a host has lent, and are in the form for `fields` already. Returns whether they
// were.
bool PassLentRows(Engine& engine, const bound::Query& query, const std::vector<Field>& fields,
                  const BatchConsumer& consume);

}  // namespace bergy
