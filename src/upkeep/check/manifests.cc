// Reads every manifest list and manifest, and checks each against what is recorded of it.

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/text.h"
#include "iceberg/scan/snapshot_files.h"
#include "upkeep/check/state.h"

namespace bergy::check {
namespace {

using enum FaultKind;

struct Amount {
  int64_t files = 0;
  Int128 rows = 0;
};

using Amounts = std::array<Amount, 3>;  // by EntryStatus or by FileContent

// What some manifest lists say of a manifest. Lists differ on one that is older than an upgrade.
struct Listing {
  ManifestFile manifest;
  bool is_unlisted = false;  // an early v1 snapshot gives only its path
  SnapshotSet snapshots;
  Amounts live{};  // by FileContent, once it is read
};

using Listings = std::unordered_map<std::string, std::vector<Listing>>;  // by path

void MarkIncomplete(State& state, const SnapshotSet& snapshots) {
  const std::scoped_lock lock(state.mutex);
  state.incomplete |= snapshots;
}

void CheckList(State& state, const Snapshot& snapshot, const std::vector<ManifestFile>& manifests,
               const Place& place) {
  std::unordered_set<std::string_view> paths;
  for (const ManifestFile& manifest : manifests) {
    const Place listed{manifest.path, place.snapshots};
    if (!paths.insert(manifest.path).second)
      state.Damage(kDuplicate, listed, "the manifest is listed more than once");
    if (manifest.sequence_number > snapshot.sequence_number) {
      state.Damage(kSequenceNumber, listed,
                   "the manifest has sequence number {}, which is after its snapshot's",
                   manifest.sequence_number);
    }
    if (snapshot.first_row_id && manifest.content == ManifestContent::kData &&
        !manifest.first_row_id) {
      state.Minor(kRowId, listed, "the manifest has no first row id, so its rows may have no ids");
    }
  }
}

Listings ReadLists(State& state) {
  Listings listings;
  state.ForEach("Reading manifest lists", state.snapshots.size(), [&](size_t index) {
    const Snapshot& snapshot = *state.snapshots[index];
    const Place place{snapshot.manifest_list, SnapshotSet(index)};
    const bool is_unlisted = snapshot.manifest_list.empty();
    std::vector<ManifestFile> manifests;
    if (is_unlisted) {
      for (const std::string& path : snapshot.manifests) manifests.push_back({path});
    } else if (!state.Try(place, "manifest list",
                          [&] { manifests = ReadManifestList(state.table, &snapshot); })) {
      MarkIncomplete(state, place.snapshots);
    }
    CheckList(state, snapshot, manifests, place);
    const std::scoped_lock lock(state.mutex);
    for (ManifestFile& manifest : manifests) {
      std::vector<Listing>& known = listings[manifest.path];
      auto same = std::ranges::find(known, manifest, &Listing::manifest);
      if (same == known.end()) same = known.insert(same, {std::move(manifest), is_unlisted});
      same->snapshots |= place.snapshots;
    }
  });
  return listings;
}

// One manifest, as one listing has it.
class ManifestCheck {
 public:
  ManifestCheck(State& state, Listing& listing)
      : state_(state),
        listing_(listing),
        manifest_(listing.manifest),
        place_{manifest_.path, listing.snapshots} {}

  // Returns whether all its entries were read.
  bool Run(std::string_view bytes) {
    const bool is_whole = state_.Try(place_, "manifest", [&] { Parse(bytes); });
    if (is_whole) {
      CheckCounts();
      CheckSummaries();
    }
    KeepRecords();
    return is_whole;
  }

 private:
  void Parse(std::string_view bytes) {
    if (listing_.is_unlisted) manifest_ = DescribeUnlistedManifest(manifest_.path, bytes);
    if (manifest_.key_metadata && !manifest_.key_metadata->empty())
      throw Unsupported("it is encrypted, which is not supported");
    if (manifest_.length != std::ssize(bytes)) {
      state_.Damage(kSize, place_, "the manifest has {}, but its list records {}",
                    Count(std::ssize(bytes), "byte"), manifest_.length);
    }
    if (std::ranges::count(state_.metadata.specs, manifest_.spec_id, &PartitionSpec::id) == 0)
      throw Corrupt("it has partition spec {}, which the table lacks", manifest_.spec_id);
    const MetricsSelection metrics =
        state_.deep ? MetricsSelection() : MetricsSelection(std::vector<FieldId>());
    ParseManifest(bytes, manifest_, state_.metadata, metrics,
                  [&](ManifestEntry& entry) { Visit(entry); });
  }

  void Visit(ManifestEntry& entry) {
    const ContentFile& file = entry.file;
    const auto add = [&](Amount& to) { to = {to.files + 1, to.rows + file.record_count}; };
    add(by_status_[static_cast<size_t>(entry.status)]);
    if (!entry.is_live()) return;
    add(listing_.live[static_cast<size_t>(file.content)]);
    for (const int64_t number : {*entry.sequence_number, entry.file_sequence_number.value_or(0)}) {
      if (number >= 0 && number <= manifest_.sequence_number) continue;
      state_.Damage(kSequenceNumber, {file.path, place_.snapshots},
                    "it has sequence number {}, but its manifest was written at {}", number,
                    manifest_.sequence_number);
    }
    if (file.record_count < 0) {
      state_.Damage(kCount, {file.path, place_.snapshots}, "its manifest records {} rows",
                    file.record_count);
    }
    records_.push_back({std::move(entry.file), *entry.sequence_number, place_.snapshots});
  }

  void CheckCounts() {
    const auto check = [&](EntryStatus status, const char* name, std::optional<int64_t> files,
                           std::optional<int64_t> rows) {
      const Amount& found = by_status_[static_cast<size_t>(status)];
      // Readers pass over a manifest that is said to have no live files.
      const bool hides_files = manifest_.live_files() == 0 && !records_.empty();
      const Severity severity = hides_files ? Severity::kDamage : Severity::kMinor;
      if (files && *files != found.files) {
        state_.Report(severity, kCount, place_,
                      fmt::format("the manifest has {}, but its list records {}",
                                  Count(found.files, fmt::format("{} file", name)), *files));
      } else if (rows && *rows != found.rows) {
        state_.Minor(kCount, place_,
                     "the manifest's {} files have {} rows, but its list records {}", name,
                     found.rows, *rows);
      }
    };
    check(EntryStatus::kAdded, "added", manifest_.added_files, manifest_.added_rows);
    check(EntryStatus::kExisting, "existing", manifest_.existing_files, manifest_.existing_rows);
    check(EntryStatus::kDeleted, "deleted", manifest_.deleted_files, manifest_.deleted_rows);
    if (records_.empty()) return;
    const int64_t least =
        std::ranges::min_element(records_, {}, &Record::sequence_number)->sequence_number;
    // One that is too low only makes writers keep delete files for longer.
    if (least < manifest_.min_sequence_number) {
      state_.Minor(kSequenceNumber, place_,
                   "the manifest has a file with sequence number {}, but its list records {} as "
                   "the least",
                   least, manifest_.min_sequence_number);
    }
  }

  void CheckSummaries() {
    if (!manifest_.partitions || records_.empty()) return;
    const std::vector<Field> fields =
        PartitionFields(state_.metadata, state_.metadata.spec(manifest_.spec_id));
    if (manifest_.partitions->size() != fields.size()) {
      state_.Minor(kPartition, place_, "its list summarises {}, but its spec has {}",
                   Count(std::ssize(*manifest_.partitions), "partition field"), fields.size());
      return;
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      const std::string problem = SummaryProblem(i, fields[i]);
      if (problem.empty()) continue;
      state_.Damage(kPartition, place_, "in the manifest, partition field {} {}", fields[i].name,
                    problem);
    }
  }

  std::string SummaryProblem(size_t index, const Field& field) {
    if (field.type.kind >= Type::Kind::kUnknown) {
      state_.NotChecked(
          fmt::format("the values of partition field {}, whose type is not known", field.name));
      return "";
    }
    const PartitionSummary& summary = (*manifest_.partitions)[index];
    const ColumnRange range = RangeOfSummary(summary, field.type);
    Literal least;
    Literal greatest;
    for (const Record& record : records_) {
      const Literal& value = record.file.partition.values[index];
      if (!(value.is_null() ? range.nulls : value.is_nan() ? range.nans : range.values))
        return fmt::format("holds {}, which its list rules out", Brief(value, field.type));
      if (value.is_null() || value.is_nan()) continue;
      if (least.is_null() || value < least) least = value;
      if (value > greatest) greatest = value;
    }
    return BoundsProblem(summary.lower, summary.upper, range, least, greatest, field.type);
  }

  void KeepRecords() {
    const std::scoped_lock lock(state_.mutex);
    for (Record& record : records_) {
      const ContentFile& file = record.file;
      Records& known = file.is_deletion_vector() ? state_.vectors[*file.referenced_data_file]
                                                 : state_.files[file.path];
      // Records that are live together stay apart, so that they show as duplicates.
      const auto same = std::ranges::find_if(known, [&](const Record& other) {
        return other.sequence_number == record.sequence_number && other.file == file &&
               (other.snapshots & record.snapshots).empty();
      });
      if (same == known.end()) {
        known.push_back(std::move(record));
      } else {
        same->snapshots |= record.snapshots;
      }
    }
  }

  State& state_;
  Listing& listing_;
  ManifestFile& manifest_;
  Place place_;
  Amounts by_status_{};
  Records records_;
};

void CheckManifest(State& state, std::vector<Listing>& listings) {
  Place place{listings[0].manifest.path};
  for (const Listing& listing : listings) place.snapshots |= listing.snapshots;
  std::string bytes;
  const auto read = [&] {
    bytes = state.table.io->ReadFile(place.file, listings[0].manifest.length);
  };
  if (!state.Try(place, "manifest", read)) return MarkIncomplete(state, place.snapshots);
  for (Listing& listing : listings) {
    if (!ManifestCheck(state, listing).Run(bytes)) MarkIncomplete(state, listing.snapshots);
  }
}

// Each commit adds to its parent's totals, so one that is wrong stays wrong by the same amount.
// Giving that amount makes it one fault.
void CheckTotals(State& state, size_t index, const Amounts& live) {
  const Snapshot& snapshot = *state.snapshots[index];
  const auto& [data, positions, keys] = live;
  const std::array<std::pair<const char*, Int128>, 5> totals = {
      {{"total-data-files", data.files},
       {"total-records", data.rows},
       {"total-delete-files", positions.files + keys.files},
       {"total-position-deletes", positions.rows},
       {"total-equality-deletes", keys.rows}}};
  const auto excess = [&](size_t i) -> Int128 {
    const std::optional<int64_t> recorded = snapshot.Metric(totals[i].first);
    return recorded ? *recorded - totals[i].second : 0;
  };
  // Nothing else shows that a manifest list was cut before its delete manifests.
  if (excess(2) > 0 && excess(3) + excess(4) > 0) {
    state.Damage(kCount, {snapshot.manifest_list, SnapshotSet(index)},
                 "the manifest list lacks {} of the {} delete files that its snapshot records",
                 excess(2), excess(2) + totals[2].second);
    return;
  }
  for (size_t i = 0; i < totals.size(); ++i) {
    if (excess(i) == 0) continue;
    state.Minor(kCount, {state.table.metadata_location, SnapshotSet(index)},
                "the snapshot summary's {} is {} {} than the manifests hold", totals[i].first,
                std::max(excess(i), -excess(i)), excess(i) > 0 ? "more" : "less");
  }
}

}  // namespace

void CheckManifests(State& state) {
  Listings listings = ReadLists(state);
  std::vector<std::vector<Listing>*> manifests;
  manifests.reserve(listings.size());
  for (auto& [path, each] : listings) manifests.push_back(&each);
  state.report.manifests = std::ssize(manifests);
  state.ForEach("Reading manifests", manifests.size(),
                [&](size_t i) { CheckManifest(state, *manifests[i]); });

  std::vector<Amounts> totals(state.snapshots.size());
  for (const std::vector<Listing>* each : manifests) {
    for (const Listing& listing : *each) {
      for (const size_t index : listing.snapshots.Places()) {
        for (size_t content = 0; content < listing.live.size(); ++content) {
          totals[index][content].files += listing.live[content].files;
          totals[index][content].rows += listing.live[content].rows;
        }
      }
    }
  }
  for (size_t index = 0; index < totals.size(); ++index) {
    if (!state.incomplete.Contains(index)) CheckTotals(state, index, totals[index]);
  }
}

}  // namespace bergy::check
