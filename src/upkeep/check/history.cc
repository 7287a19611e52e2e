// Checks what the metadata file says of snapshots, refs and counters, against itself.

#include <algorithm>

#include "iceberg/codec/compression.h"
#include "iceberg/codec/json.h"
#include "upkeep/check/state.h"

namespace bergy::check {
namespace {

using enum FaultKind;

// Loading a table raises these if they are too low, so they must be taken from the file again.
void CheckCounters(State& state) {
  const TableMetadata& metadata = state.metadata;
  const Place place{state.table.metadata_location};
  try {
    const std::string bytes = state.table.io->ReadFile(place.file);
    const Json json = ParseJson(IsGzip(bytes) ? Decompress(Codec::kGzip, bytes) : bytes);
    JsonObject stored(json, "the table metadata");
    const auto check = [&](FaultKind kind, const char* key, int64_t needed) {
      const int64_t value = stored.Optional<int64_t>(key).value_or(needed);
      if (value >= needed) return;
      state.Minor(kind, place, "{} is {}, but the table has got as far as {}", key, value, needed);
    };
    check(kSequenceNumber, "last-sequence-number", metadata.last_sequence_number);
    check(kRowId, "next-row-id", metadata.next_row_id);
    check(kHistory, "last-column-id", metadata.last_column_id);
    check(kHistory, "last-partition-id", metadata.last_partition_id);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    // A REST catalog sends the metadata itself, and need not let its clients read the file.
    state.NotChecked(fmt::format("the counters in the metadata file: {}", error.what()));
  }
}

void CheckRefs(State& state) {
  const TableMetadata& metadata = state.metadata;
  const Place place{state.table.metadata_location};
  const auto main = metadata.refs.find(kMainBranch);
  if (main == metadata.refs.end()) return;
  if (main->second.is_tag) state.Minor(kHistory, place, "main is a tag, and must be a branch");
  if (!metadata.snapshot_log.empty() &&
      metadata.snapshot_log.back().snapshot_id != main->second.snapshot_id) {
    state.Minor(kHistory, place, "the snapshot log ends with {}, but the current snapshot is {}",
                metadata.snapshot_log.back().snapshot_id, main->second.snapshot_id);
  }
}

void CheckSnapshot(State& state, size_t index) {
  const Snapshot& snapshot = *state.snapshots[index];
  const Place place{state.table.metadata_location, SnapshotSet(index)};
  if (const SnapshotSet namesake = state.Only(snapshot.id); !namesake.Contains(index)) {
    Place both = place;
    both.snapshots |= namesake;
    state.Damage(kHistory, both, "more than one snapshot has id {}", snapshot.id);
  }
  if (snapshot.schema_id &&
      std::ranges::count(state.metadata.schemas, *snapshot.schema_id, &Schema::id) == 0) {
    state.Damage(kHistory, place, "snapshot {} has schema {}, which the table lacks", snapshot.id,
                 *snapshot.schema_id);
  }
  const int64_t number = snapshot.sequence_number;
  if (number > 0 && index > 0 && state.snapshots[index - 1]->sequence_number == number) {
    state.Minor(kSequenceNumber, place, "snapshots {} and {} both have sequence number {}",
                state.snapshots[index - 1]->id, snapshot.id, number);
  }
  const SnapshotSet parents = state.Only(snapshot.parent_id);
  const Snapshot* parent = parents.empty() ? nullptr : state.snapshots[parents.newest()];
  // All the snapshots of version 1 have number 0.
  if (parent != nullptr && parent->sequence_number > 0 && parent->sequence_number >= number) {
    state.Damage(kSequenceNumber, place,
                 "snapshot {} has sequence number {}, which is not after its parent's {}",
                 snapshot.id, number, parent->sequence_number);
  }
}

// Each commit takes its row ids from where the one before it stopped, on whatever branch.
void CheckRowIdRanges(State& state) {
  const Snapshot* previous = nullptr;
  for (size_t index = 0; index < state.snapshots.size(); ++index) {
    const Snapshot& snapshot = *state.snapshots[index];
    if (!snapshot.first_row_id || snapshot.added_rows.value_or(0) == 0) continue;
    if (previous != nullptr &&
        *snapshot.first_row_id < *previous->first_row_id + *previous->added_rows) {
      state.Minor(kRowId, {state.table.metadata_location, SnapshotSet(index)},
                  "snapshot {} takes row ids from {}, which is not past those of snapshot {}",
                  snapshot.id, *snapshot.first_row_id, previous->id);
    }
    previous = &snapshot;
  }
}

}  // namespace

void CheckHistory(State& state) {
  CheckCounters(state);
  CheckRefs(state);
  for (size_t index = 0; index < state.snapshots.size(); ++index) CheckSnapshot(state, index);
  CheckRowIdRanges(state);
}

}  // namespace bergy::check
