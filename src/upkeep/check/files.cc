// Opens every data, delete and statistics file, for its size, and reads those that are Puffin.

#include <algorithm>

#include "base/bytes.h"
#include "base/text.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/codec/json.h"
#include "upkeep/check/state.h"

namespace bergy::check {
namespace {

using enum FaultKind;

constexpr int64_t kMagicSize = std::ssize(kPuffinMagic);

struct Blob {
  int64_t length = 0;
  Properties properties;
};

using Blobs = std::map<int64_t, Blob>;  // by offset

// Nothing if the footer is compressed. Throws kCorrupt.
std::optional<Blobs> ReadPuffinFooter(const InputFile& file) {
  constexpr int64_t kTail = 8 + kMagicSize;  // the payload's size, the flags and the magic
  if (file.size() < 2 * kMagicSize + kTail) throw Corrupt("it is too short for a Puffin file");
  const std::string tail = file.Read(file.size() - kTail, kTail);
  if (file.Read(0, kMagicSize) != kPuffinMagic || !tail.ends_with(kPuffinMagic))
    throw Corrupt("its magic bytes are missing");
  const int64_t size = LoadLittleEndian<int32_t>(std::string_view(tail).substr(0, 4));
  const int64_t start = file.size() - kTail - size - kMagicSize;
  if (size < 0 || start < kMagicSize || file.Read(start, kMagicSize) != kPuffinMagic)
    throw Corrupt("its footer has the wrong length");
  if ((tail[4] & 1) != 0) return std::nullopt;

  const Json json = ParseJson(file.Read(start + kMagicSize, size));
  Blobs blobs;
  for (const Json& each : AsArray(JsonObject(json, "the footer").Member("blobs"), "blobs")) {
    JsonObject blob(each, "a blob");
    const auto offset = blob.Get<int64_t>("offset");
    const auto length = blob.Get<int64_t>("length");
    if (offset < kMagicSize || length < 0 || length > start - offset)
      throw Corrupt("its footer lists a blob that lies outside the file");
    blobs[offset] = {length, blob.StringMap("properties")};
  }
  return blobs;
}

// Null after a failure, which is reported.
std::shared_ptr<InputFile> Open(State& state, const Place& place, std::string_view noun,
                                int64_t size_hint, Severity worst = Severity::kDamage) {
  std::shared_ptr<InputFile> file;
  const auto open = [&] { file = state.table.io->OpenWithHint(place.file, size_hint); };
  if (!state.Try(place, noun, open, worst)) {
    const std::scoped_lock lock(state.mutex);
    state.unopened.insert(place.file);
  }
  return file;
}

std::optional<Blobs> CheckFooter(State& state, const Place& place, std::string_view noun,
                                 const InputFile& file, Severity worst) {
  std::optional<Blobs> blobs;
  if (state.Try(place, noun, [&] { blobs = ReadPuffinFooter(file); }, worst) && !blobs)
    state.NotChecked("the Puffin footers that are compressed with LZ4");
  return blobs;
}

void CheckSize(State& state, const Record& record, std::string_view noun, const InputFile& file) {
  if (file.size() == record.file.size) return;
  state.Damage(kSize, {record.file.path, record.snapshots},
               "the {} has {}, but its manifest records {}", noun, Count(file.size(), "byte"),
               record.file.size);
}

void CheckRowFile(State& state, const Records& records) {
  const ContentFile& first = records[0].file;
  const char* noun = first.content == FileContent::kData ? "data file" : "delete file";
  const auto file = Open(state, {first.path, SnapshotsOf(records)}, noun, first.size);
  if (!file) return;
  for (const Record& record : records) CheckSize(state, record, noun, *file);
}

void CheckPositions(State& state, const Record& vector, const PositionSet& positions) {
  const std::string& data_file = *vector.file.referenced_data_file;
  if (positions.size() != vector.file.record_count) {
    state.Damage(kDeletionVector, {vector.file.path, vector.snapshots},
                 "the deletion vector for {} has {}, but its manifest records {}", data_file,
                 Count(positions.size(), "position"), vector.file.record_count);
  }
  const auto data = state.files.find(data_file);
  if (data == state.files.end() || positions.size() == 0) return;
  for (const Record& record : data->second) {
    const Place place{vector.file.path, vector.snapshots & record.snapshots};
    const int64_t rows = record.file.record_count;
    if (place.snapshots.empty() || (positions.size() <= rows && positions.ToVector().back() < rows))
      continue;
    state.Damage(kDeletionVector, place,
                 "the deletion vector for {} has a position beyond that file's {}", data_file,
                 Count(rows, "row"));
  }
}

bool IsInFooter(const ContentFile& vector, const Blobs& blobs, int64_t cardinality) {
  const auto found = blobs.find(*vector.content_offset);
  if (found == blobs.end() || found->second.length != vector.content_size) return false;
  const auto has = [&](const char* key, const std::string& value) {
    const auto property = found->second.properties.find(key);
    return property != found->second.properties.end() && property->second == value;
  };
  return has("referenced-data-file", *vector.referenced_data_file) &&
         has("cardinality", std::to_string(cardinality));
}

void CheckVectorFile(State& state, const std::vector<const Record*>& vectors) {
  constexpr const char* kNoun = "Puffin file";
  const ContentFile& first = vectors[0]->file;
  Place whole{first.path};
  for (const Record* vector : vectors) whole.snapshots |= vector->snapshots;
  if (first.key_metadata && !first.key_metadata->empty()) {
    return state.Report(Severity::kUnverified, kAccess, whole,
                        "the Puffin file could not be checked: it is encrypted");
  }
  const auto file = Open(state, whole, kNoun, first.size);
  if (!file) return;
  // Readers go straight to a vector, and some writers have stored one with no file around it.
  std::optional<Blobs> blobs;
  if (first.content_offset == 0) {
    state.Minor(kDeletionVector, whole, "the deletion vector has no Puffin file around it");
  } else {
    blobs = CheckFooter(state, whole, kNoun, *file, Severity::kDamage);
  }
  for (const Record* vector : vectors) {
    const ContentFile& entry = vector->file;
    const Place place{entry.path, vector->snapshots};
    CheckSize(state, *vector, kNoun, *file);
    PositionSet positions;
    const auto read = [&] {
      positions = PositionSet::FromBlob(file->Read(*entry.content_offset, *entry.content_size));
    };
    if (!state.Try(place, "deletion vector for " + *entry.referenced_data_file, read)) continue;
    CheckPositions(state, *vector, positions);
    if (blobs && !IsInFooter(entry, *blobs, positions.size())) {
      state.Damage(kDeletionVector, place,
                   "the file's footer and its manifest disagree on the deletion vector for {}",
                   *entry.referenced_data_file);
    }
  }
}

// No row depends on statistics, so their faults are minor.
void CheckStatistics(State& state, const StatisticsFile& recorded, bool is_puffin) {
  const char* noun = is_puffin ? "statistics file" : "partition statistics file";
  const Place place{recorded.path, state.Only(recorded.snapshot_id)};
  const auto file = Open(state, place, noun, recorded.size, Severity::kMinor);
  if (!file) return;
  if (file->size() != recorded.size) {
    state.Minor(kSize, place, "the {} has {}, but the table records {}", noun,
                Count(file->size(), "byte"), recorded.size);
  }
  if (is_puffin) CheckFooter(state, place, noun, *file, Severity::kMinor);
  if (state.deep) state.NotChecked("the figures in statistics files");
}

}  // namespace

void CheckFiles(State& state) {
  std::map<std::string_view, std::vector<const Record*>> puffin_files;
  for (const auto& [data_file, vectors] : state.vectors) {
    for (const Record& vector : vectors) puffin_files[vector.file.path].push_back(&vector);
  }
  std::vector<std::function<void()>> checks;
  for (const auto& each : state.files)
    checks.emplace_back([&] { CheckRowFile(state, each.second); });
  for (const auto& each : puffin_files)
    checks.emplace_back([&] { CheckVectorFile(state, each.second); });
  for (const StatisticsFile& file : state.metadata.statistics)
    checks.emplace_back([&] { CheckStatistics(state, file, /*is_puffin=*/true); });
  for (const StatisticsFile& file : state.metadata.partition_statistics)
    checks.emplace_back([&] { CheckStatistics(state, file, /*is_puffin=*/false); });
  state.report.files = std::ssize(checks);
  state.ForEach("Opening files", checks.size(), [&](size_t i) { checks[i](); });
}

}  // namespace bergy::check
