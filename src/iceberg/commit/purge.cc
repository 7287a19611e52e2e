#include "iceberg/commit/purge.h"

#include "base/error.h"
#include "base/text.h"
#include "iceberg/catalog/hadoop/hadoop_catalog.h"
#include "iceberg/commit/garbage.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

// For a catalog in which the folder is the table.
void RequireFolderUnused(const Table& table, Neighbours& neighbours) {
  RealPaths real;
  const std::string folder = real.Of(ParentOf(ParentOf(table.metadata_location)));
  std::optional<Error> refusal;
  neighbours.ForEach(
      table, [&](const Neighbour& other) { return other.has_imports || other.IsNear(folder); },
      [&](const Table& other) {
        // A copy names the files of its original, and reads its own.
        if (other.metadata->uuid == table.metadata->uuid) return;
        neighbours.VisitFiles(other, [&](FileKind kind, const std::string& file) {
          if (refusal || kind >= FileKind::kManifest || !PathWithin(real.Of(file), folder)) return;
          refusal = Invalid("cannot drop {}: that deletes its folder, and table {} uses {}",
                            table.FullName(), other.FullName(), file)
                        .WithHint("rewrite that table's data files, and expire its snapshots");
        });
      });
  if (refusal) throw Error(*refusal);
}

// Whether the catalog, which deletes all that the table reaches, might take another's files.
bool MayShareFiles(const Table& table, Neighbours& neighbours) {
  bool shares = MayHaveImports(*table.metadata);
  neighbours.ForEach(
      table,
      [&](const Neighbour& other) {
        return other.has_imports || other.uuid == table.metadata->uuid;
      },
      [&](const Table& /*other*/) { shares = true; });
  return shares;
}

}  // namespace

void DropFromCatalog(const Table& table, Neighbours& neighbours) {
  if (IsHadoopCatalog(*table.catalog)) {
    std::optional<Table> loaded;
    try {
      loaded = LoadTable(table.catalog, table.name);
    } catch (const Error& error) {
      // A table whose metadata is damaged can still be dropped.
      if (error.code() != ErrorCode::kCorrupt) throw;
    }
    if (loaded && loaded->exists()) RequireFolderUnused(*loaded, neighbours);
  }
  table.catalog->DropTable(table.name);
}

int64_t PurgeTable(const Table& table, Neighbours neighbours) {
  RequireWritable(table);
  if (!GetBoolean(table.metadata->properties, property::kGcEnabled)) {
    throw Invalid("cannot purge {}: it has gc.enabled=false, so other tables may use its files",
                  table.FullName())
        .WithHint("DROP TABLE without PURGE leaves the files");
  }
  Catalog& catalog = *table.catalog;
  const bool is_folder = IsHadoopCatalog(catalog);
  std::vector<OtherVersion> versions;
  if (is_folder) {
    RequireFolderUnused(table, neighbours);
    if (catalog.DropWithFiles(table.name)) return 0;
  } else {
    const bool may_share = MayShareFiles(table, neighbours);
    try {
      versions = FindOtherVersions(table, neighbours);
    } catch (const Error& error) {
      // A server may keep its storage from its clients.
      if (error.code() != ErrorCode::kIo || may_share || !catalog.DropWithFiles(table.name)) throw;
      return 0;
    }
    for (const OtherVersion& version : versions) {
      if (version.kind != OtherVersion::Kind::kForeign)
        throw Explain(table, version).Within("nothing was deleted");
    }
    if (!may_share && versions.empty() && catalog.DropWithFiles(table.name)) return 0;
  }

  Garbage garbage;
  FileWalk([&](FileKind kind, const std::string& location) { garbage.Add(kind, location); })
      .WithDeleted()
      .Whole(table);
  const size_t reached = garbage.size();
  garbage.SpareShared(table, neighbours, versions);
  if (garbage.size() == reached && catalog.DropWithFiles(table.name)) return 0;
  catalog.DropTable(table.name);
  const std::vector<std::string> left = table.io->DeleteAll(garbage.Locations());
  if (!left.empty()) {
    throw Error(ErrorCode::kIo, "table {} was dropped, but {} could not be deleted, such as {}",
                table.FullName(), Count(std::ssize(left), "file"), left[0]);
  }
  return static_cast<int64_t>(reached - garbage.size());
}

}  // namespace bergy
