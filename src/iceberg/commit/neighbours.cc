#include "iceberg/commit/neighbours.h"

#include <algorithm>
#include <utility>

#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/sql/sql_catalog.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/io/real_paths.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

constexpr Property kSafetyChecks{"gc.safety-checks.enabled", Property::Kind::kBoolean, "true"};

// A search is reused for this many times as long as it took. So searching stays a fixed part of
// the work on a large catalog, and what is known of a small one is always fresh.
constexpr int kReuseFactor = 10;

// A table that is renamed during a search is found by the next one.
constexpr int kMostSearches = 3;

Table Load(const Neighbour& neighbour) {
  return LoadTable(neighbour.named.catalog, neighbour.named.name);
}

void Describe(Neighbour& neighbour) {
  const Table state =
      Within("table " + neighbour.named.FullName(), [&] { return Load(neighbour); });
  if (!state.exists()) return;
  neighbour.uuid = state.metadata->uuid;
  neighbour.has_imports = MayHaveImports(*state.metadata);
  RealPaths real;
  for (const std::string& folder : TableFolders(*state.metadata).All())
    neighbour.folders.push_back(real.Of(folder));
}

bool IsGone(const Neighbour& neighbour) { return neighbour.folders.empty(); }

}  // namespace

bool HasSafetyChecks(const TableMetadata& table) {
  return GetBoolean(table.properties, kSafetyChecks);
}

bool MayHaveImports(const TableMetadata& table) {
  return table.properties.contains(property::kNameMapping.name);
}

std::vector<Table> ListAllTables(const std::shared_ptr<Catalog>& catalog, const Namespace& space) {
  std::vector<Table> tables;
  std::vector<Namespace> children;
  try {
    for (std::string& name :
         space.empty() ? std::vector<std::string>() : catalog->ListTables(space))
      tables.push_back({{}, catalog, {space, std::move(name)}});
    children = catalog->ListNamespaces(space);
  } catch (const Error& error) {
    // It was dropped meanwhile.
    if (error.code() != ErrorCode::kNotFound || space.empty()) throw;
  }
  for (const Namespace& child : children)
    std::ranges::move(ListAllTables(catalog, child), std::back_inserter(tables));
  return tables;
}

TableFolders::TableFolders(const TableMetadata& table)
    : location(table.location), metadata(MetadataFolder(table)), data(DataFolder(table)) {}

void FileNameHashes::Add(const std::string& location, RealPaths& real) {
  for (const std::string& spelling : {location, real.Of(location)})
    hashes_.insert(std::hash<std::string>()(FileName(spelling)));
}

bool FileNameHashes::Meets(const FileNameHashes& other) const {
  if (other.hashes_.size() < hashes_.size()) return other.Meets(*this);
  return std::ranges::any_of(hashes_, [&](size_t hash) { return other.hashes_.contains(hash); });
}

// Each table asks this of every other, so it makes no strings: real paths are in normal form.
bool Neighbour::IsNear(const std::string& real_folder) const {
  const auto holds = [](std::string_view folder, std::string_view path) {
    return path.starts_with(folder) &&
           (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
  };
  return std::ranges::any_of(folders, [&](const std::string& own) {
    return holds(own, real_folder) || holds(real_folder, own);
  });
}

Neighbours::Neighbours(Workers workers, CancelCheck check_cancelled, Catalogs more)
    : workers_(std::move(workers)),
      check_cancelled_(std::move(check_cancelled)),
      more_(std::move(more)) {}

void Neighbours::CheckCancelled() const {
  if (check_cancelled_) check_cancelled_();
}

void Neighbours::Search(const Table& table) {
  const Clock::time_point start = Clock::now();
  const Workers readers = ReadersOf(*table.io, table.metadata->location, workers_);
  const size_t step = 16 * readers.count;
  Catalogs catalogs = more_;
  if (table.catalog) catalogs.push_back(table.catalog);
  found_.clear();
  unreadable_.reset();
  try {
    std::set<std::string> seen;
    for (int search = 0; search < kMostSearches; ++search) {
      std::vector<Neighbour> listed;
      for (const auto& catalog : catalogs) {
        for (Table& named : ListAllTables(catalog, {})) {
          if (seen.insert(named.FullName()).second) listed.push_back({std::move(named)});
        }
      }
      for (size_t first = 0; first < listed.size(); first += step) {
        CheckCancelled();
        ParallelFor(readers, std::min(step, listed.size() - first),
                    [&](size_t i) { Describe(listed[first + i]); });
      }
      const bool is_settled = std::erase_if(listed, IsGone) == 0;
      std::ranges::move(listed, std::back_inserter(found_));
      if (is_settled) break;
    }
  } catch (const Error& error) {
    unreadable_ = error;
  }
  const Clock::time_point end = Clock::now();
  good_until_ = end + kReuseFactor * (end - start);
}

// False if its name has gone.
bool Neighbours::Use(const Neighbour& neighbour,
                     const std::function<void(const Table&)>& use) const {
  for (Table other = Load(neighbour); other.exists() && other.metadata->uuid == neighbour.uuid;) {
    try {
      use(other);
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
      const Table before = std::exchange(other, Load(neighbour));
      if (other.metadata_location == before.metadata_location) throw;
    }
  }
  return false;
}

void Neighbours::ForEach(const Table& table, const std::function<bool(const Neighbour&)>& wanted,
                         const std::function<void(const Table&)>& use) {
  if (!HasSafetyChecks(*table.metadata)) return;
  try {
    bool is_settled = false;
    for (int search = 0; search < kMostSearches && !is_settled; ++search) {
      if (search > 0 || Clock::now() >= good_until_) Search(table);
      if (unreadable_) throw Error(*unreadable_);
      is_settled = true;
      current_.clear();
      for (const Neighbour& each : found_) {
        if (!wanted(each)) continue;
        const std::string name = each.named.FullName();
        if (name != table.FullName() && !Within("table " + name, [&] { return Use(each, use); }))
          is_settled = false;
      }
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    has_failed_ = true;
    throw error
        .Within(
            fmt::format("nothing was deleted: cannot tell whether another table uses files of {}",
                        table.catalog ? table.FullName() : table.name.name))
        .WithHint(fmt::format("repair or drop what cannot be read; or, {}", kSkipChecksHint));
  }
}

void Neighbours::VisitFiles(const TableState& other, const FileWalk::Visit& visit) {
  // Only tables with imports are asked about again, and each name takes some 40 bytes.
  constexpr int64_t kMostRemembered = 500'000;
  bool remembers = MayHaveImports(*other.metadata) && !visited_.contains(other.metadata_location);
  int64_t count = remembered_;
  FileNameHashes names;
  RealPaths real;
  const auto note = [&](FileKind kind, const std::string& file) {
    visit(kind, file);
    remembers = remembers && ++count <= kMostRemembered;
    if (remembers) names.Add(file, real);
  };
  FileWalk(note, workers_).Reporting([this](int64_t /*files*/) { CheckCancelled(); }).Whole(other);
  if (!remembers) return;
  visited_[other.metadata_location] = std::move(names);
  remembered_ = count;
}

bool Neighbours::MayUse(const Neighbour& other, const FileNameHashes& names) {
  if (visited_.empty()) return true;
  const auto [listed, is_new] = current_.try_emplace(other.named.catalog.get());
  if (is_new) listed->second = MetadataLocationsOf(*other.named.catalog);
  const auto location = listed->second.find(other.named.name);
  const auto known = visited_.find(location != listed->second.end()
                                       ? location->second
                                       : Within("table " + other.named.FullName(), [&] {
                                           return Load(other);
                                         }).metadata_location);
  return known == visited_.end() || known->second.Meets(names);
}

}  // namespace bergy
