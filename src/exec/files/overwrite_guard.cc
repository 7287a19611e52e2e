#include "exec/files/overwrite_guard.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "iceberg/catalog/sql/sql_catalog.h"
#include "iceberg/commit/neighbours.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/io/real_paths.h"
#include "spark/plan/scans.h"
#include "upkeep/expire/writer_names.h"

namespace bergy::exec {
namespace {

bool IsMetadataFile(std::string_view name) {
  return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

// Of the file system, or a whole bucket.
bool IsRoot(const std::string& real) {
  return Scheme(real).empty() ? real == "/" : std::ranges::count(real, '/') <= 2;
}

// A file or a folder that is about to be overwritten.
class Place {
 public:
  Place(Statement& statement, const std::string& location, const char* action = "overwrite")
      : action_(action),
        statement_(statement),
        catalogs_(statement.session.catalogs),
        location_(location),
        real_(RealLocation(location)) {}

  const std::string& real() const { return real_; }

  Error Refusal(const std::string& reason) const {
    return Invalid("cannot {} {}: {}", action_, location_, reason).WithHint("write somewhere else");
  }

  // A link within the place counts, and so does a link that leads into it.
  bool Holds(const std::string& location) const {
    const std::string absolute = AbsoluteLocation(location);
    return IsWithin(absolute, real_) || PathWithin(absolute, AbsoluteLocation(location_));
  }

  // A table shows by its metadata folder, whichever catalog it is in.
  void RequireOutsideTables() const {
    for (std::string folder = real_;; folder = ParentOf(folder)) {
      if (std::ranges::any_of(Visible(JoinPath(folder, "metadata")), IsMetadataFile))
        throw Refusal("it is part of the Iceberg table or view at " + folder);
      if (IsRoot(folder) || folder == ParentOf(folder)) return;
    }
  }

  bool HasFilesOf(const TableState& table) const {
    bool found = false;
    RealPaths paths;
    const Host host = statement_.host();
    Neighbours(host.workers, host.check_cancelled)
        .VisitFiles(table, [&](FileKind /*kind*/, const std::string& file) {
          found = found || PathWithin(file, real_) || PathWithin(paths.Of(file), real_);
        });
    return found;
  }

  // A table may have imported files from anywhere, or keep its data outside its location.
  void RequireUnusedByCatalogs() const {
    Neighbours::Catalogs all;
    for (const std::string& name : catalogs_.Names()) {
      all.push_back(catalogs_.Find(name));
      if (const std::string file = SqliteFileOf(*all.back()); !file.empty() && Holds(file))
        throw Refusal("it holds the database of catalog " + name);
    }
    const Host host = statement_.host();
    Neighbours tables(host.workers, host.check_cancelled, std::move(all));
    const Table place{
        {"", std::make_shared<TableMetadata>(TableMetadata{.location = real_}), catalogs_.io()},
        nullptr,
        {{}, location_}};
    std::string user;
    const auto may_use = [&](const Neighbour& table) {
      if (table.IsNear(real_)) user = table.named.FullName();
      return user.empty() && table.has_imports;
    };
    try {
      tables.ForEach(place, may_use, [&](const Table& table) {
        if (HasFilesOf(table)) user = table.FullName();
      });
    } catch (Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      throw std::move(error).WithHint(
          "write where nothing exists yet, or delete the old files first");
    }
    if (!user.empty()) throw Refusal(fmt::format("table {} keeps files there", user));
  }

 private:
  // Whoever may write in a folder may not be allowed to list those around it.
  std::vector<std::string> Visible(const std::string& folder) const {
    try {
      return catalogs_.io()->List(folder);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kIo) throw;
      return {};
    }
  }

  const char* action_;
  Statement& statement_;
  CatalogRegistry& catalogs_;
  std::string location_;
  std::string real_;
};

void RequireOrdinary(const Place& place, const CatalogRegistry& catalogs) {
  if (IsRoot(place.real())) throw place.Refusal("it is the root of its storage");
  if (!Scheme(place.real()).empty()) return;
  std::error_code failure;
  const auto status = std::filesystem::status(place.real(), failure);
  if (!status_known(status)) throw place.Refusal(failure.message());
  if (exists(status) && !is_directory(status)) throw place.Refusal("it is not a directory");
  if (place.Holds(catalogs.warehouse())) throw place.Refusal("it holds the warehouse");
  for (const std::string& name : catalogs.Names()) {
    if (IsWithin(place.real(), JoinPath(catalogs.warehouse(), FolderName(name))))
      throw place.Refusal("it is in the folder of catalog " + name);
  }
  if (place.Holds(".")) throw place.Refusal("it holds the working directory");
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe)
  if (home != nullptr && place.Holds(home)) throw place.Refusal("it holds the home directory");
}

// Readers would find old rows through such a link, and a table may lie behind it.
void RequireNoLinkedFolder(const Place& place) {
  if (!Scheme(place.real()).empty()) return;
  std::error_code failure;
  for (std::filesystem::recursive_directory_iterator each(place.real(), failure), end; each != end;
       each.increment(failure)) {
    if (each->is_symlink(failure) && each->is_directory(failure))
      throw place.Refusal(fmt::format("it holds {}, a link to a folder", each->path().string()));
  }
}

}  // namespace

std::vector<std::string> FilesToOverwrite(Statement& statement, const bound::Query& query,
                                          const std::string& folder) {
  const Place place(statement, folder);
  RequireOrdinary(place, statement.session.catalogs);
  for (const std::string& file : FilesRead(statement)) {
    if (place.Holds(file))
      throw place.Refusal("the query reads " + file).As("UNSUPPORTED_OVERWRITE.PATH");
  }
  place.RequireOutsideTables();
  std::vector<std::string> files;
  statement.session.catalogs.io()->Walk(place.real(), [&](const StoredFile& file) {
    statement.session.engine.ThrowIfInterrupted();
    if (IsMetadataFile(file.location) || HasWriterName(file.location))
      throw place.Refusal(fmt::format("it holds {}, a file of an Iceberg table", file.location));
    if (FileName(file.location) == "catalog.db")
      throw place.Refusal(fmt::format("it holds {}, the catalog of a warehouse", file.location));
    files.push_back(file.location);
  });
  RequireNoLinkedFolder(place);
  if (files.empty()) return files;
  place.RequireUnusedByCatalogs();
  for (const TableScan* scan : bound::ScansIn(*query.rows)) {
    if (!scan->table.catalog && place.HasFilesOf(scan->table))
      throw place.Refusal(fmt::format("table {} keeps files there", scan->table.FullName()));
  }
  return files;
}

void RequireNoTableFolder(Statement& statement, const std::string& folder) {
  Place(statement, folder, "write in").RequireOutsideTables();
}

void RequireNoTableFile(Statement& statement, const std::string& location, bool is_parquet) {
  const Place place(statement, location);
  if (!is_parquet && !IsMetadataFile(place.real())) return;
  if (std::error_code absent; !std::filesystem::exists(place.real(), absent)) return;
  place.RequireOutsideTables();
  place.RequireUnusedByCatalogs();
}

}  // namespace bergy::exec
