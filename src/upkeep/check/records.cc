// Checks the entries that are live in the same snapshot against each other.

#include <algorithm>

#include "upkeep/check/state.h"

namespace bergy::check {
namespace {

using enum FaultKind;

// The snapshots that have more than one of the records.
SnapshotSet Repeats(const Records& records) {
  SnapshotSet repeats;
  SnapshotSet seen;
  for (const Record& record : records) {
    repeats |= seen & record.snapshots;
    seen |= record.snapshots;
  }
  return repeats;
}

void CheckLiveOnce(State& state, const std::string& path, const Records& records) {
  if (records.size() == 1) return;
  const Place place{path, Repeats(records)};
  if (place.snapshots.empty()) return;
  if (records[0].file.content == FileContent::kData) {
    state.Damage(kDuplicate, place, "the data file is live more than once, so its rows are too");
  } else {
    state.Minor(kDuplicate, place, "the delete file is live more than once");
  }
}

void CheckVector(State& state, const Record& vector, const Records& data_records) {
  const std::string& data_file = *vector.file.referenced_data_file;
  for (const Record& data : data_records) {
    const Place place{vector.file.path, vector.snapshots & data.snapshots};
    if (place.snapshots.empty()) continue;
    if (vector.sequence_number < data.sequence_number) {
      state.Damage(kSequenceNumber, place,
                   "the deletion vector for {} has sequence number {}, before that file's {}, so "
                   "it does not apply",
                   data_file, vector.sequence_number, data.sequence_number);
    }
    if (vector.file.partition != data.file.partition) {
      state.Damage(kDeletionVector, place,
                   "the deletion vector for {} is in another partition than that file", data_file);
    }
  }
  const Place alone{vector.file.path,
                    vector.snapshots - SnapshotsOf(data_records) - state.incomplete};
  if (!alone.snapshots.empty())
    state.Minor(kDeletionVector, alone, "a deletion vector is for {}, which is not live",
                data_file);
}

void CheckVectors(State& state, const std::string& data_file, const Records& vectors) {
  if (const Place place{data_file, Repeats(vectors)}; !place.snapshots.empty())
    state.Damage(kDeletionVector, place, "the data file has more than one deletion vector");
  const auto data = state.files.find(data_file);
  const Records none;
  for (const Record& vector : vectors)
    CheckVector(state, vector, data == state.files.end() ? none : data->second);
}

Int128 EndOfRowIds(const Record* record) {
  return Int128{*record->file.first_row_id} + record->file.record_count;
}

void CheckRowIds(State& state) {
  std::vector<const Record*> ranges;
  for (const auto& [path, records] : state.files) {
    for (const Record& record : records) {
      const ContentFile& file = record.file;
      if (file.content == FileContent::kData && file.first_row_id && file.record_count > 0)
        ranges.push_back(&record);
    }
  }
  std::ranges::stable_sort(ranges, {}, [](const Record* each) { return each->file.first_row_id; });
  std::vector<const Record*> open;  // the ranges that reach the next one's start
  for (const Record* range : ranges) {
    const ContentFile& file = range->file;
    const int64_t first = *file.first_row_id;
    if (first < 0 || EndOfRowIds(range) > state.metadata.next_row_id) {
      state.Damage(kRowId, {file.path, range->snapshots},
                   "it has row ids {} to {}, but the table has given out only those below {}",
                   first, EndOfRowIds(range) - 1, state.metadata.next_row_id);
    }
    std::erase_if(open, [&](const Record* other) { return EndOfRowIds(other) <= first; });
    SnapshotSet unreported = range->snapshots;
    for (const Record* other : open) {
      const SnapshotSet shared = unreported & other->snapshots;
      if (shared.empty() || other->file.path == file.path) continue;
      state.Damage(kRowId, {file.path, shared}, "its row ids, from {}, overlap those of {}", first,
                   other->file.path);
      unreported = unreported - shared;
      if (unreported.empty()) break;
    }
    open.push_back(range);
  }
}

void CheckEqualityIds(State& state, const Record& record) {
  for (const FieldId id : record.file.equality_ids) {
    const FieldPath key = FindInAnySchema(state.metadata, id);
    if (!key.empty() && !IsRepeated(key)) continue;
    state.Damage(kUnreadable, {record.file.path, record.snapshots},
                 "the equality deletes are keyed by field {}, which is not a column of the table",
                 id);
  }
}

}  // namespace

void CheckRecords(State& state) {
  constexpr const char* kActivity = "Comparing entries";
  constexpr int64_t kBetweenReports = 10'000;
  int64_t done = 0;
  const auto advance = [&] {
    if (done++ % kBetweenReports == 0)
      state.host.Report(kActivity, done, std::ssize(state.files) + std::ssize(state.vectors));
  };
  for (const auto& [path, records] : state.files) {
    advance();
    CheckLiveOnce(state, path, records);
    for (const Record& record : records) {
      if (record.file.content == FileContent::kEqualityDeletes) CheckEqualityIds(state, record);
    }
  }
  for (const auto& [data_file, vectors] : state.vectors) {
    advance();
    CheckVectors(state, data_file, vectors);
  }
  CheckRowIds(state);
}

}  // namespace bergy::check
