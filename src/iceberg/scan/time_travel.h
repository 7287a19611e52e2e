#pragma once

#include <optional>
#include <string>

#include "iceberg/scan/table_scan.h"

namespace bergy {

// Whether the last part of a name picks a snapshot: branch_NAME, tag_NAME, snapshot_id_N or
// at_timestamp_MILLISECONDS.
bool IsSnapshotSuffix(const std::string& suffix);

// The snapshot that such a suffix, VERSION AS OF or TIMESTAMP AS OF picks, or else the current one.
// A branch is read with the table's current schema, and any other snapshot with its own.
TableScan ChooseSnapshot(const Table& table, const std::string& suffix,
                         const std::optional<std::string>& version, std::optional<int64_t> micros);

}  // namespace bergy
