// Expiry and orphan removal delete just what nothing needs.

#include <filesystem>
#include <fstream>

#include "../unit/faults.h"
#include "built_table.h"
#include "iceberg/io/location.h"
#include "upkeep/expire/expire.h"
#include "upkeep/expire/suspects.h"

namespace bergy {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExpire =
    "CALL system.expire_snapshots('t', TIMESTAMP '2100-01-01 00:00:00')";

class Cleanup : public BuiltTable {
 protected:
  void SetUp() override { Run("CREATE TABLE t AS SELECT 1 AS id; INSERT OVERWRITE t VALUES (2)"); }

  std::string Put(const std::string& name, const std::string& bytes = "x") const {
    const fs::path path = fs::path(home_ + '/' + name).lexically_normal();
    fs::create_directories(path.parent_path());
    std::ofstream(path) << bytes;
    return path;
  }

  void AgeAll(int hours = 100) const {
    for (const auto& entry : fs::recursive_directory_iterator(sql_.folder().path())) {
      fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(hours));
    }
  }

  // What was reported, which must be just what went.
  Lines RemoveOrphans(const std::string& more = "") {
    const Lines before = sql_.folder().Files();
    Lines reported = Run("CALL system.remove_orphan_files('t'" + more + ')');
    EXPECT_EQ(sql_.folder().Files().size(), before.size() - reported.size());
    for (std::string& file : reported) EXPECT_FALSE(fs::exists(file = NormalForm(file)));
    return reported;
  }

  std::string LiveManifest() const {
    return NormalForm(ReadManifestList(table(), table().metadata->Head())[0].path);
  }

  const std::string home_ = sql_.warehouse() + "/local/default/t";
};

// Pitfall 42.
TEST_F(Cleanup, NothingIsDeletedIfAKeptManifestCannotBeRead) {
  Put("data/stray");
  const std::string manifest = LiveManifest();
  fs::resize_file(manifest, fs::file_size(manifest) - 20);
  AgeAll();
  const Lines files = sql_.folder().Files();
  EXPECT_ERROR(Run(kExpire), kCorrupt, manifest);
  EXPECT_ERROR(RemoveOrphans(), kCorrupt, manifest);
  EXPECT_EQ(sql_.folder().Files(), files);
}

TEST_F(Cleanup, ASnapshotThatHasLostItsFilesCanStillExpire) {
  LocalFileIO()->Delete(table().metadata->snapshots[0].manifest_list);
  Run(kExpire);
  EXPECT_NE(sql_.messages().at(0).find("may be left"), std::string::npos);
  EXPECT_EQ(sql_.Value("SELECT id, (SELECT count(*) FROM t.snapshots) FROM t"), "2,1");
}

// Pitfall 43.
TEST_F(Cleanup, APuffinFileStaysWhileAnyOfItsVectorsIsLive) {
  Run("ALTER TABLE t SET TBLPROPERTIES ('format-version'='3', 'write.delete.mode'='merge-on-read');"
      "INSERT OVERWRITE t SELECT * FROM range(4); INSERT INTO t SELECT * FROM range(4, 8);"
      "DELETE FROM t WHERE id IN (0, 4); DELETE FROM t WHERE id = 1");
  EXPECT_EQ(Split(sql_.Value(kExpire), ',')[1], "0");
  EXPECT_EQ(sql_.Value("SELECT sum(id) FROM t"), "23");
  Run("DELETE FROM t WHERE id = 5");
  EXPECT_EQ(Split(sql_.Value(kExpire), ',')[1], "1");
  EXPECT_EQ(sql_.Value("SELECT sum(id) FROM t"), "18");
}

TEST_F(Cleanup, AFileIsKeptUnderAnotherSpelling) {
  ContentFile file = DataFiles().at(0);
  Run("DELETE FROM t");
  file.path = NormalForm(file.path);
  Append(table(), {file});
  Run(kExpire);
  AgeAll();
  EXPECT_EQ(RemoveOrphans(), Lines());
  EXPECT_EQ(sql_.Value("SELECT id FROM t"), "2");
}

TEST_F(Cleanup, StatisticsGoWithTheirSnapshot) {
  const std::vector<Snapshot> snapshots = table().metadata->snapshots;
  const Lines files = {Put("metadata/old.stats"), Put("metadata/new.stats"), Put("metadata/both")};
  Alter(table(), [&](const TableMetadata&) {
    return Updates{update::SetStatistics{{snapshots[0].id, files[0]}},
                   update::SetStatistics{{snapshots[1].id, files[1]}},
                   update::SetPartitionStatistics{{snapshots[0].id, files[2]}},
                   update::SetPartitionStatistics{{snapshots[1].id, files[2]}}};
  });
  AgeAll();
  EXPECT_EQ(RemoveOrphans(), Lines());
  EXPECT_EQ(sql_.Value(kExpire), "1,0,0,1,1,1");
  EXPECT_TRUE(!fs::exists(files[0]) && fs::exists(files[1]) && fs::exists(files[2]));
}

TEST_F(Cleanup, ASnapshotThatIsTaggedJustBeforeTheCommitStays) {
  const auto racing = std::make_shared<InterceptedCatalog>(catalog_);
  racing->around_commit = [&](const InterceptedCatalog::Send& send) {
    Run(fmt::format("ALTER TABLE t CREATE TAG IF NOT EXISTS saved AS OF VERSION {}",
                    table().metadata->snapshots[0].id));
    return send();
  };
  Neighbours neighbours;
  EXPECT_TRUE(
      ExpireSnapshots({}, LoadTable(racing, table().name), {INT64_MAX}, neighbours).empty());
  EXPECT_EQ(sql_.Value("SELECT id FROM t.tag_saved"), "1");
}

// Each keeps one of the two snapshots that have the file, and takes the other.
TEST_F(Cleanup, RacingExpiriesDeleteAFileThatEachSparedForTheOther) {
  const std::string file = NormalForm(DataFiles().at(0).path);
  Run("INSERT INTO t VALUES (3); INSERT OVERWRITE t VALUES (4)");
  const std::vector<Snapshot> snapshots = table().metadata->snapshots;
  Lines warnings;
  const Host host{.on_warning = [&](const std::string& text) { warnings.push_back(text); }};
  const auto expire = [&](const Table& from, size_t place) {
    Neighbours neighbours;
    ExpireSnapshots(host, from, {0, 1, {snapshots[0].id, snapshots[place].id}}, neighbours);
  };
  const auto racing = std::make_shared<InterceptedCatalog>(catalog_);
  racing->around_commit = [&](const InterceptedCatalog::Send& send) {
    if (table().metadata->snapshots.size() == snapshots.size()) expire(table(), 1);
    EXPECT_TRUE(fs::exists(file));
    return send();
  };
  expire(LoadTable(racing, table().name), 2);
  EXPECT_FALSE(fs::exists(file));
  EXPECT_EQ(warnings, Lines());
  AgeAll();
  EXPECT_EQ(RemoveOrphans(), Lines());
  EXPECT_EQ(sql_.Value("SELECT id FROM t"), "4");
}

TEST_F(Cleanup, AnExpiryBetweenTwoOthersStillDeletesItsFiles) {
  const std::string file =
      NormalForm(ReadLiveEntries(table(), &table().metadata->snapshots[0])[0].file.path);
  Run("INSERT OVERWRITE t VALUES (3); INSERT OVERWRITE t VALUES (4)");
  const std::vector<Snapshot> snapshots = table().metadata->snapshots;
  const auto expire = [&](const Table& from, size_t place) {
    Neighbours neighbours;
    ExpireSnapshots({}, from, {0, 1, {snapshots[place].id}}, neighbours);
  };
  const auto racing = std::make_shared<InterceptedCatalog>(catalog_);
  racing->around_commit = [&](const InterceptedCatalog::Send& send) {
    if (table().metadata->snapshots.size() == snapshots.size()) expire(table(), 1);
    std::vector<TableState> states = send();
    expire(table(), 2);
    return states;
  };
  expire(LoadTable(racing, table().name), 0);
  EXPECT_FALSE(fs::exists(file));
  EXPECT_EQ(sql_.Value("SELECT id, (SELECT count(*) FROM t.snapshots) FROM t"), "4,1");
}

TEST_F(Cleanup, AnAppendLandsThoughTheSnapshotThatItSawHasExpired) {
  const Table stale = table();
  Run(std::string("INSERT INTO t VALUES (3);") + kExpire);
  Append(stale, WriteRows(*stale.metadata, files_, {{4}}));
  EXPECT_EQ(sql_.Value("SELECT sum(id) FROM t"), "9");
}

// Pitfall 45.
TEST_F(Cleanup, OnlyOldFilesThatNothingNeedsAreOrphans) {
  Run("CREATE TABLE t2 AS SELECT 1 AS id");
  const Lines orphans = {Put("data/_p=1/stray.parquet"),
                         Put("metadata/00009-half.metadata.json", "{")};
  for (const char* name :
       {"metadata/version-hint.text", "data/.x.crc", "_temporary/0/f", "../t2/f"}) {
    Put(name);
  }
  AgeAll(71);
  EXPECT_EQ(RemoveOrphans(), Lines());
  AgeAll(73);
  const std::string young = Put("data/young.parquet");
  EXPECT_EQ(Run("CALL system.remove_orphan_files('t', dry_run => true)").size(), 2);
  EXPECT_EQ(RemoveOrphans(", location => '" + home_ + "/data'"), Lines{orphans[0]});
  EXPECT_EQ(RemoveOrphans(), Lines{orphans[1]});
  AgeAll(25);
  EXPECT_EQ(RemoveOrphans(", now() - INTERVAL 24 HOURS"), Lines{young});
}

TEST_F(Cleanup, MetadataFilesThatLeftTheLogAreOrphans) {
  Run("ALTER TABLE t SET TBLPROPERTIES ('write.metadata.previous-versions-max'='1')");
  AgeAll();
  const Lines orphans = RemoveOrphans();
  ASSERT_EQ(orphans.size(), 1);
  EXPECT_TRUE(FileName(orphans[0]).starts_with("00000-"));
}

TEST_F(Cleanup, OtherTablesAndTheCatalogAreNeverTouched) {
  Run(fmt::format(
      // These two share one folder.
      "ALTER TABLE t RENAME TO renamed; CREATE TABLE t AS SELECT 3 AS id;"
      "CREATE TABLE nested LOCATION '{0}/data/nested' AS SELECT 4 AS id;"
      "CREATE TABLE other.db.far LOCATION '{0}/far' AS SELECT 5 AS id;"
      "CREATE TABLE lodger TBLPROPERTIES ('write.data.path'='{0}/data') AS SELECT 6 AS id",
      home_));
  Put("data/nested/data/being-written.parquet");
  const std::string stray = Put("data/stray");
  Put("../../../catalog.db-wal", "");
  AgeAll();
  EXPECT_EQ(RemoveOrphans(", location => '" + sql_.warehouse() + '\''), Lines{stray});
  EXPECT_EQ(RemoveOrphans(), Lines());
  EXPECT_EQ(sql_.Value("SELECT sum(id) FROM (TABLE renamed UNION ALL TABLE t UNION ALL TABLE nested"
                       " UNION ALL TABLE other.db.far UNION ALL TABLE lodger)"),
            "20");
}

TEST_F(Cleanup, ADamagedNeighbourStopsOrphanRemoval) {
  std::ofstream(LiveManifest()) << "damaged";
  Run("ALTER TABLE t RENAME TO renamed; CREATE TABLE t AS SELECT 3 AS id");
  AgeAll();
  const Lines before = sql_.folder().Files();
  EXPECT_ERROR(RemoveOrphans(), kCorrupt, "nothing was deleted");
  EXPECT_EQ(sql_.folder().Files(), before);
}

TEST_F(Cleanup, ATableThatOnceWroteHereKeepsItsFiles) {
  Run(fmt::format(
      "CREATE TABLE lodger TBLPROPERTIES ('write.data.path'='{}/shared') AS SELECT 6 AS id;"
      "ALTER TABLE lodger UNSET TBLPROPERTIES ('write.data.path')",
      home_));
  const std::string stray = Put("shared/stray");
  AgeAll();
  EXPECT_EQ(RemoveOrphans(), Lines{stray});
  EXPECT_EQ(sql_.Value("TABLE lodger"), "6");
}

TEST_F(Cleanup, AFolderMayBeNamedThroughALink) {
  const std::string link = sql_.folder().path() + "/link";
  const std::string outside = Put("../../../../outside/file");
  AgeAll();
  fs::create_directory_symlink(home_, link);
  fs::create_directory_symlink(ParentOf(outside), home_ + "/data/away");
  EXPECT_EQ(RemoveOrphans(", location => '" + link + '\''), Lines());
}

TEST_F(Cleanup, AViewMayStandInForTheListing) {
  const std::string stray = Put("data/stray");
  Run(fmt::format(
      "CREATE TEMP VIEW listing AS SELECT file_path, TIMESTAMP '2020-01-01' AS last_modified FROM"
      " VALUES ('file:{0}'), ('{1}'), ('{2}'), ('{3}/../outside') AS v(file_path)",
      LiveManifest(), stray, Put("../outside"), home_));
  EXPECT_EQ(RemoveOrphans(", file_list_view => 'listing'"), Lines{stray});
}

// Pitfall 44.
TEST(Suspects, PathsAreComparedInNormalForm) {
  const auto is_orphan = [](const char* needed, const char* listed,
                            const OrphanRequest& request = {}) {
    Suspects suspects(request);
    suspects.Add(listed);
    suspects.Clear(needed);
    return !suspects.empty();
  };
  EXPECT_FALSE(is_orphan("s3a://b/t/f", "s3://b/t/f"));
  EXPECT_FALSE(is_orphan("/w/t/f", "file:/w/t/f"));
  EXPECT_FALSE(is_orphan("file:///w//t/./f", "file:/w/t/f"));
  EXPECT_TRUE(is_orphan("s3://b/t/p=1/f", "s3://b/t/p=2/f"));
  EXPECT_ERROR(is_orphan("oss://b/t/f", "s3://b/t/f"), kInvalid, "nothing was deleted");
  EXPECT_ERROR(is_orphan("s3://a/t/f", "s3://b/t/f"), kInvalid, "nothing was deleted");
  EXPECT_FALSE(
      is_orphan("oss://a/t/f", "s3://b/t/f",
                {.equal_schemes = {{"cos, oss", "s3"}}, .equal_authorities = {{"a", "b"}}}));
  EXPECT_FALSE(
      is_orphan("s3://a/t/f", "s3://b/t/f", {.mismatch = OrphanRequest::Mismatch::kIgnore}));
  EXPECT_TRUE(
      is_orphan("s3://a/t/f", "s3://b/t/f", {.mismatch = OrphanRequest::Mismatch::kDelete}));
}

TEST_F(Cleanup, AnImporterIsReadAgainOnceItHasChanged) {
  Run(R"(CREATE TABLE u (id INT) TBLPROPERTIES
         ('schema.name-mapping.default' = '[{"field-id": 1, "names": ["id"]}]'))");
  Neighbours neighbours;
  const ExpiryRequest request{.older_than_ms = INT64_MAX, .dry_run = true};
  EXPECT_EQ(ExpireSnapshots({}, table(), request, neighbours)[FileKind::kData], 1);
  Run("CALL system.add_files('u', 'parquet.`" + home_ + "/data`')");
  for (int again = 0; again < 2; ++again)
    EXPECT_EQ(ExpireSnapshots({}, table(), request, neighbours)[FileKind::kData], 0);
}

}  // namespace
}  // namespace bergy
