#pragma once

#include <functional>

#include "iceberg/catalog/catalog.h"

namespace bergy {

// The first version of a table after `base` and before `current` that `wanted` accepts. It sees
// those that are still in the metadata log and can be read.
std::optional<TableState> FindVersionBetween(
    const TableState& base, const TableState& current,
    const std::function<bool(const TableMetadata&)>& wanted);

}  // namespace bergy
