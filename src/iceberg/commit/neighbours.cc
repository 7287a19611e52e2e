#include "iceberg/commit/neighbours.h"

#include <algorithm>
#include <utility>

#include "iceberg/catalog/metadata_files.h"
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

bool Neighbour::IsNear(const std::string& real_folder) const {
  return std::ranges::any_of(folders, [&](const std::string& own) {
    return PathWithin(own, real_folder) || PathWithin(real_folder, own);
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

void Neighbours::VisitFiles(const TableState& other, const FileWalk::Visit& visit) const {
  FileWalk(visit, workers_).Reporting([this](int64_t /*files*/) { CheckCancelled(); }).Whole(other);
}

}  // namespace bergy
