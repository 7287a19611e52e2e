#include "upkeep/compact/rewrite_manifests.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/commit/commit.h"
#include "iceberg/commit/manifest_writer.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

// No more entries than this wait in memory for their turn.
constexpr int64_t kEntriesAtOnce = 100'000;

// The positions of the spec's fields, by how much they count.
std::vector<size_t> FieldOrder(const PartitionSpec& spec, const std::vector<std::string>& sort_by) {
  std::vector<std::string> names(spec.fields.size());
  std::ranges::transform(spec.fields, names.begin(), &PartitionField::name);
  std::vector<size_t> order;
  for (const std::string& name : sort_by) {
    order.push_back(std::ranges::find(names, name) - names.begin());
    if (order.back() == names.size()) {
      throw NotFound("partition spec {} has no field {}", spec.id, name)
          .WithHint(Suggestion(name, names));
    }
  }
  for (size_t i = 0; i < names.size(); ++i) order.push_back(i);
  return order;
}

// Gives `writer` the live entries of `manifests` in order of partition. A first pass finds where
// each partition's entries are; then each stretch of partitions is read in its turn.
void CopySorted(const Host& host, const Table& table, const std::vector<ManifestFile>& manifests,
                const std::vector<size_t>& order, ManifestWriter& writer) {
  using Key = Literal::List;
  const auto key_of = [&](const ManifestEntry& entry) {
    Key key;
    for (const size_t field : order) key.push_back(entry.file.partition.values[field]);
    return key;
  };
  struct Place {
    int64_t entries = 0;
    std::set<size_t> manifests;
    std::vector<ManifestEntry> held;
  };
  std::map<Key, Place> places;
  int64_t total = 0;
  TableState ahead = WithReadAhead(table, manifests);
  for (size_t i = 0; i < manifests.size(); ++i) {
    host.Report("Reading manifests", static_cast<int64_t>(i), std::ssize(manifests));
    ReadManifest(ahead, manifests[i], std::vector<FieldId>{}, [&](const ManifestEntry& entry) {
      if (!entry.is_live()) return;
      Place& place = places[key_of(entry)];
      ++place.entries;
      ++total;
      place.manifests.insert(i);
    });
  }

  for (int64_t done = 0; !places.empty();) {
    // The first partition of a stretch need not wait, so it may be of any size.
    std::map<Key, Place> stretch;
    std::set<size_t> sources;
    int64_t waiting = -places.begin()->second.entries;
    while (!places.empty() && (waiting += places.begin()->second.entries) <= kEntriesAtOnce) {
      sources.merge(places.begin()->second.manifests);
      stretch.insert(places.extract(places.begin()));
    }
    std::vector<ManifestFile> wanted;
    for (const size_t source : sources) wanted.push_back(manifests[source]);
    ahead = WithReadAhead(table, wanted);
    for (const ManifestFile& source : wanted) {
      host.Report("Writing manifests", done, total);
      ReadManifest(ahead, source, std::nullopt, [&](ManifestEntry& entry) {
        const auto place = entry.is_live() ? stretch.find(key_of(entry)) : stretch.end();
        if (place == stretch.end()) return;
        ++done;
        if (place == stretch.begin()) return writer.Keep(std::move(entry));
        place->second.held.push_back(std::move(entry));
      });
    }
    for (auto& [key, place] : stretch) {
      for (ManifestEntry& entry : place.held) writer.Keep(std::move(entry));
    }
  }
}

}  // namespace

ManifestCounts RewriteManifests(const Host& host, const Table& table,
                                std::optional<int32_t> spec_id,
                                const std::vector<std::string>& sort_by) {
  const PartitionSpec& spec =
      table.metadata->spec(spec_id.value_or(table.metadata->default_spec_id));
  const std::vector<size_t> order = FieldOrder(spec, sort_by);
  ManifestCounts counts;
  RetryConflicts(host, table, [&](const Table& current) {
    const TableMetadata& metadata = *current.metadata;
    const int64_t target_size = GetInteger(metadata.properties, property::kManifestSize);
    const std::vector<ManifestFile> listed = ReadManifestList(current, metadata.Head());
    // The manifests hold only existing entries, so they suit whichever snapshot comes to list them.
    const Snapshot any{.id = RandomPositiveLong()};
    PendingFiles files(current.io);
    ManifestSwap swap;
    for (const ManifestContent content : {ManifestContent::kData, ManifestContent::kDeletes}) {
      std::vector<ManifestFile> old;  // oldest first
      std::copy_if(listed.rbegin(), listed.rend(), std::back_inserter(old), [&](const auto& each) {
        return each.content == content && each.spec_id == spec.id;
      });
      if (old.empty() || (old.size() == 1 && old[0].length <= target_size)) continue;
      ManifestWriter writer(metadata, any, spec.id, content, files);
      CopySorted(host, current, old, order, writer);
      std::ranges::move(writer.Finish(), std::back_inserter(swap.added));
      std::ranges::move(old, std::back_inserter(swap.removed));
    }
    counts = {std::ssize(swap.removed), std::ssize(swap.added)};
    if (swap.removed.empty()) return;
    // One that lists no live file leaves the list with any commit.
    std::erase_if(swap.removed, [](const ManifestFile& each) { return each.live_files() == 0; });
    Change change{.intent = Intent::kRewrite,
                  .read = ReadSet{IdOf(metadata.Head()), std::set<Partition>()},
                  .manifests = std::move(swap)};
    CommitTo(current, {nullptr, std::move(change), &files}, host.check_cancelled);
  });
  return counts;
}

}  // namespace bergy
