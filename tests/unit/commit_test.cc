#include <thread>

#include "faults.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/io/location.h"
#include "tables.h"

namespace bergy {
namespace {

using Texts = std::vector<std::string>;

using Send = std::function<void()>;

// Passes the table's commits to `around`, which is given the real one to call.
Table Intercept(Table table, const std::function<void(const Send&)>& around) {
  const auto catalog = std::make_shared<InterceptedCatalog>(table.catalog);
  catalog->around_commit = [around](const InterceptedCatalog::Send& send) {
    std::vector<TableState> states;
    around([&] { states = send(); });
    return states;
  };
  table.catalog = catalog;
  return table;
}

[[noreturn]] void TimeOut() { throw Error(ErrorCode::kCommitUnknown, "timed out"); }

ContentFile In(int32_t p, std::string path, int64_t rows = 2) {
  return DataFile(std::move(path), rows, {0, {p}});
}

ContentFile EqualityDeletesIn(int32_t p, std::string path) {
  ContentFile file = In(p, std::move(path));
  file.content = FileContent::kEqualityDeletes;
  file.equality_ids = {FieldId{2}};
  return file;
}

// Each live file as "path sequence-number", and then its first row id if it has one.
Texts Live(const Table& table) {
  Texts files;
  for (const ManifestEntry& entry : ReadLiveEntries(table, table.metadata->Head())) {
    files.push_back(fmt::format("{} {}", entry.file.path, *entry.sequence_number));
    if (entry.file.first_row_id) files.back() += fmt::format(" {}", *entry.file.first_row_id);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<ManifestFile> Manifests(const Table& table) {
  return ReadManifestList(table, table.metadata->Head());
}

Change Overwrite(const Table& table, const Scope& scope, std::vector<ContentFile> added,
                 Isolation isolation = Isolation::kSerializable) {
  return {.intent = Intent::kOverwrite,
          .added = std::move(added),
          .remove_matching = scope,
          .read = ReadSet{IdOf(table.metadata->Head()), scope, isolation}};
}

Predicate PIs(int32_t p) { return Test(FieldId{1}, Predicate::Op::kIn, {p}); }

class Commits : public testing::Test {
 protected:
  Table Create(int version, Properties properties = {}) {
    properties["format-version"] = std::to_string(version);
    name_.name += 't';
    return CreateTable(catalog_, name_,
                       {.columns = {Column("p", "int"), Column("x", "int")},
                        .partitioning = {By("p")},
                        .properties = properties});
  }

  Table Current() const { return LoadTable(catalog_, name_); }

  // The files in the table's folder that its metadata does not lead to.
  Texts Orphans() const {
    const Table table = Current();
    Texts known = {table.metadata_location};
    for (const MetadataLogEntry& entry : table.metadata->metadata_log) known.push_back(entry.file);
    for (const Snapshot& snapshot : table.metadata->snapshots) {
      known.push_back(snapshot.manifest_list);
      for (const ManifestFile& file : ReadManifestList(table, &snapshot))
        known.push_back(file.path);
    }
    Texts files = folder_.Files();
    std::erase_if(files, [&](const std::string& file) {
      return !file.starts_with(NormalForm(table.metadata->location) + '/') ||
             std::ranges::count(known, "file://" + file) > 0;
    });
    return files;
  }

  // Appends a file that exists, and that the commit owns.
  Table AppendOwned(const Table& table) {
    PendingFiles files(table.io);
    return Submit(table, {.added = WriteRows(*table.metadata, files, {{1, 1}})}, &files);
  }

  TempFolder folder_;
  std::shared_ptr<Catalog> catalog_ = CatalogIn(folder_.path());
  TableName name_{{"db"}, ""};
};

TEST_F(Commits, EachTryTakesAFreshParentSequenceNumberAndRowIds) {
  const Table empty = Create(3);
  int tries = 0;
  const Table racing = Intercept(empty, [&](const auto& send) {
    if (++tries < 3) Append(Current(), {In(1, "rival" + std::to_string(tries))});
    send();
  });
  const Table table = Append(racing, {In(1, "ours")});
  EXPECT_EQ(tries, 3);
  EXPECT_EQ(Live(table), (Texts{"ours 3 4", "rival1 1 0", "rival2 2 2"}));
  EXPECT_EQ(Ancestry(*table.metadata, table.metadata->Head()).size(), 3);
  EXPECT_EQ(table.metadata->next_row_id, 6);
  EXPECT_EQ(table.metadata->Head()->Metric("total-records"), 6);
  EXPECT_EQ(Orphans(), Texts{});
}

TEST_F(Commits, NumbersThatAnotherBranchTookAreNotUsedAgain) {
  const Table base = Append(Create(3), {In(1, "a")});
  Submit(base, {.added = {In(1, "side")}, .branch = "side", .may_create_branch = true});
  EXPECT_EQ(Live(Append(base, {In(1, "b")})), (Texts{"a 1 0", "b 3 4"}));
}

TEST_F(Commits, AnAppendOutlivesAnUpgradeThatComesFirst) {
  for (const int version : {1, 2}) {
    const Table old = Create(version);
    SetProperties(old, {{"format-version", std::to_string(version + 1)}});
    EXPECT_EQ(Live(Append(old, {In(1, "a")})), Texts{version == 1 ? "a 1" : "a 1 0"});
  }
}

TEST_F(Commits, RacingAppendsAllLandOnce) {
  Create(3, {{"commit.manifest.min-count-to-merge", "5"}});
  {
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < 4; ++writer) {
      writers.emplace_back([&, writer] {
        Table table = LoadTable(writer < 2 ? catalog_ : CatalogIn(folder_.path()), name_);
        for (int i = 0; i < 5; ++i) table = Append(table, {In(i, fmt::format("{}-{}", writer, i))});
      });
    }
  }
  const Table table = Current();
  std::set<std::string> paths;
  std::set<int64_t> sequence_numbers;
  std::set<int64_t> row_ids;
  for (const ManifestEntry& entry : ReadLiveEntries(table, table.metadata->Head())) {
    EXPECT_TRUE(paths.insert(entry.file.path).second);
    sequence_numbers.insert(*entry.sequence_number);
    row_ids.insert({*entry.file.first_row_id, *entry.file.first_row_id + 1});
  }
  EXPECT_EQ(paths.size(), 20);
  EXPECT_EQ(sequence_numbers.size(), 20);
  EXPECT_EQ(row_ids.size(), 40);
  EXPECT_LT(*row_ids.rbegin(), table.metadata->next_row_id);
  EXPECT_EQ(Orphans(), Texts{});
}

TEST_F(Commits, AnOverwriteConflictsWithWhatCameFirstInItsScope) {
  for (const Scope& scope : {Scope(PIs(1)), Scope(std::set{Partition{0, {1}}})}) {
    const auto race = [&](const Change& first, Isolation isolation) {
      const Table base = Append(Create(2), {In(1, "a"), In(2, "b")});
      // The change that matters is not the newest.
      Append(Submit(base, first), {In(3, "c")});
      return Live(Submit(base, Overwrite(base, scope, {In(1, "new")}, isolation)));
    };
    const Change added{.added = {In(1, "x")}};
    const Change deleted{Intent::kRowDelete, {EqualityDeletesIn(1, "x")}};
    const Change removed{.intent = Intent::kOverwrite, .remove_matching = PIs(1)};
    EXPECT_ERROR(race(added, Isolation::kSerializable), kConflict, "came first");
    EXPECT_EQ(Orphans(), Texts{});
    EXPECT_EQ(race(added, Isolation::kSnapshot), (Texts{"b 1", "c 3", "new 4"}));
    EXPECT_ERROR(race(deleted, Isolation::kSnapshot), kConflict, "came first");
    EXPECT_ERROR(race(removed, Isolation::kSnapshot), kConflict, "came first");
    EXPECT_EQ(race({.added = {In(2, "x")}}, Isolation::kSerializable),
              (Texts{"b 1", "c 3", "new 4", "x 2"}));
  }
}

TEST_F(Commits, AnOverwriteFailsIfWhatItReadWasRolledBack) {
  const Table first = Append(Create(2), {In(1, "a")});
  const Table second = Append(first, {In(2, "b")});
  Alter(second, [&](const TableMetadata& base) {
    return Updates{MoveBranch(base, kMainBranch, first.metadata->Head()->id)};
  });
  EXPECT_ERROR(Submit(second, Overwrite(second, PIs(1), {})), kConflict,
               "no longer in the history");
}

TEST_F(Commits, AFileThatOnlyPartlyMatchesIsNeverRemoved) {
  const Table table = Append(Create(2), {In(1, "a")});
  const Predicate by_x = bergy::Test(FieldId{2}, Predicate::Op::kIn, {1});
  EXPECT_ERROR(Submit(table, Overwrite(table, by_x, {In(1, "b")})), kInvalid, "only some");
  EXPECT_EQ(Live(Current()), Texts{"a 1"});
  EXPECT_EQ(Orphans(), Texts{});
}

TEST_F(Commits, ATableThatWasMadeAgainIsNotWrittenTo) {
  const Table old = Create(2);
  catalog_->DropTable(name_);
  EXPECT_ERROR(Append(old, {In(1, "a")}), kConflict, "dropped");
  CreateTable(catalog_, name_, {{Column("y", "string")}});
  EXPECT_ERROR(Append(old, {In(1, "a")}), kConflict, "dropped");
  EXPECT_EQ(Live(Current()), Texts{});
}

TEST_F(Commits, OneThatLandedIsFoundWhateverTheCatalogAnswered) {
  for (const bool resent : {false, true}) {
    const Table table = AppendOwned(Intercept(Create(2), [&](const auto& send) {
      send();
      resent ? send() : TimeOut();
    }));
    EXPECT_EQ(Current().metadata->snapshots.size(), 1);
    const ManifestEntry entry = ReadLiveEntries(table, table.metadata->Head()).at(0);
    EXPECT_EQ(table.io->Open(entry.file.path)->size(), entry.file.size);
  }
}

TEST_F(Commits, AnUnknownOutcomeIsReportedAndDeletesNothing) {
  int tries = 0;
  const Table table = Intercept(Create(2), [&](const auto& /*send*/) {
    ++tries;
    TimeOut();
  });
  EXPECT_ERROR(AppendOwned(table), kCommitUnknown, "timed out");
  EXPECT_EQ(tries, 1);
  EXPECT_EQ(Orphans().size(), 3);  // the data file, its manifest and the manifest list
}

TEST_F(Commits, ARejectedOneLeavesNoFiles) {
  const Table table = Create(2, {{"commit.retry.num-retries", "2"}});
  const auto rejecting = [&](ErrorCode code) {
    return Intercept(table, [code](const auto& /*send*/) { throw Error(code, "no"); });
  };
  EXPECT_ERROR(AppendOwned(rejecting(ErrorCode::kStale)), kConflict, "after 3 tries");
  EXPECT_ERROR(AppendOwned(rejecting(ErrorCode::kIo)), kIo, "no");
  EXPECT_EQ(Orphans(), Texts{});
}

TEST_F(Commits, AnAppendOpensNoOldManifest) {
  const Table table = Append(Append(Create(3), {In(1, "a")}), {In(2, "b")});
  for (const ManifestFile& manifest : Manifests(table)) table.io->Delete(manifest.path);
  EXPECT_EQ(Manifests(Append(table, {In(3, "c")})).size(), 3);
}

TEST_F(Commits, MergedManifestsKeepSequenceNumbersSnapshotsAndRowIds) {
  Table table = Create(3, {{"commit.manifest.min-count-to-merge", "3"}});
  table = Append(table, {In(1, "a", 10), In(2, "b", 10), In(3, "c", 10)});
  const SnapshotId first = table.metadata->Head()->id;
  table = Submit(table, Overwrite(table, PIs(2), {In(2, "d", 10)}));
  EXPECT_EQ(Manifests(table).size(), 2);
  EXPECT_EQ(Live(table), (Texts{"a 1 0", "c 1 20", "d 2 30"}));

  const int64_t next = table.metadata->next_row_id;
  table = Append(table, {In(4, "e", 10)});
  EXPECT_EQ(Live(table), (Texts{"a 1 0", "c 1 20", "d 2 30", fmt::format("e 3 {}", next)}));
  const std::vector<ManifestFile> manifests = Manifests(table);
  ASSERT_EQ(manifests.size(), 1);
  EXPECT_EQ(manifests[0].min_sequence_number, 1);
  EXPECT_EQ(manifests[0].added_files, 1);
  EXPECT_EQ(manifests[0].existing_files, 3);
  EXPECT_EQ(manifests[0].deleted_files, 0);
  const ManifestEntry oldest = ReadLiveEntries(table, table.metadata->Head()).at(0);
  EXPECT_EQ(oldest.status, EntryStatus::kExisting);
  EXPECT_EQ(oldest.snapshot_id, first);
  EXPECT_EQ(oldest.file_sequence_number, 1);
  EXPECT_EQ(Orphans(), Texts{});

  table = Submit(table, {Intent::kRowDelete, {EqualityDeletesIn(1, "f")}});
  EXPECT_EQ(Manifests(table).back().first_row_id, std::nullopt);
  EXPECT_EQ(Live(table).back(), "f 4");
}

TEST_F(Commits, MergingFollowsItsProperties) {
  const auto manifests_after_four = [&](Properties properties) {
    properties.try_emplace("commit.manifest.min-count-to-merge", "2");
    Table table = Create(2, properties);
    for (const char* path : {"a", "b", "c", "d"}) table = Append(table, {In(1, path)});
    EXPECT_EQ(Live(table), (Texts{"a 1", "b 2", "c 3", "d 4"}));
    return Manifests(table).size();
  };
  EXPECT_EQ(manifests_after_four({}), 1);
  EXPECT_EQ(manifests_after_four({{"commit.manifest.min-count-to-merge", "3"}}), 2);
  EXPECT_EQ(manifests_after_four({{"commit.manifest-merge.enabled", "false"}}), 4);
  EXPECT_EQ(manifests_after_four({{"commit.manifest.target-size-bytes", "1"}}), 4);
}

TEST_F(Commits, SummariesCountWhatChangedAndKeepTotals) {
  const auto expect = [](const Table& table, const char* operation, const Properties& members) {
    const Snapshot& head = *table.metadata->Head();
    EXPECT_EQ(head.operation, operation);
    for (const auto& [key, value] : members) {
      EXPECT_EQ(head.summary.contains(key) ? head.summary.at(key) : "", value) << key;
    }
  };
  // clang-format off
  Table table = Append(Create(2), {In(1, "a", 2), In(1, "b", 3), In(2, "c", 4)});
  expect(table, "append", {{"added-data-files", "3"}, {"added-records", "9"},
                           {"added-files-size", "900"}, {"changed-partition-count", "2"},
                           {"total-delete-files", "0"}, {"deleted-records", ""}});
  table = Submit(table, {Intent::kRowDelete, {EqualityDeletesIn(1, "d")}});
  expect(table, "delete", {{"added-equality-delete-files", "1"}, {"total-equality-deletes", "2"},
                           {"total-delete-files", "1"}, {"total-records", "9"}});
  table = Submit(table, Overwrite(table, PIs(1), {In(1, "e", 1)}));
  expect(table, "overwrite", {{"deleted-data-files", "2"}, {"deleted-records", "5"},
                              {"removed-delete-files", "1"}, {"total-data-files", "2"},
                              {"total-records", "5"}, {"total-files-size", "500"},
                              {"total-delete-files", "0"}, {"total-equality-deletes", "0"}});
  // clang-format on
}

TEST_F(Commits, UpgradesKeepSequenceNumberZeroAndGiveEveryRowAnId) {
  Table table = Append(Create(1), {In(1, "a"), In(2, "b")});
  table = SetProperties(table, {{"format-version", "2"}});
  table = Submit(table, Overwrite(table, PIs(2), {In(2, "c")}));
  EXPECT_EQ(Manifests(table).back().min_sequence_number, 0);
  table = SetProperties(table, {{"format-version", "3"}});
  EXPECT_EQ(Live(table), (Texts{"a 0", "c 1"}));
  table = Append(table, {In(3, "d")});
  const Texts numbered = {"a 0 4", "c 1 2", "d 2 0"};
  EXPECT_EQ(Live(table), numbered);
  table = SetProperties(table, {{"commit.manifest.min-count-to-merge", "2"}});
  Texts merged = Live(Append(table, {In(3, "e")}));
  merged.pop_back();
  EXPECT_EQ(merged, numbered);
}

TEST_F(Commits, AnEarlyV1SnapshotWithNoListOrNoCountsCanBeAppendedTo) {
  for (const bool listed : {false, true}) {
    for (const char* version : {"1", "2", "3"}) {
      Table table = Append(Create(1), {In(1, "a"), In(2, "b", 3)});
      const ManifestFile full = Manifests(table).at(0);
      Snapshot early{.id = 7, .timestamp_ms = NextSnapshotTime(*table.metadata)};
      PendingFiles files(table.io);
      if (listed) {
        early.manifest_list = folder_.location() + "/list.avro";
        const ManifestFile bare{.path = full.path, .added_snapshot_id = full.added_snapshot_id};
        files.WriteFile(early.manifest_list, EncodeManifestList({bare}, early, 1));
      } else {
        early.manifests = {full.path};
      }
      table = Alter(table, [&](const TableMetadata& base) {
        return Updates{update::AddSnapshot{early}, MoveBranch(base, kMainBranch, early.id)};
      });
      table = Append(SetProperties(table, {{"format-version", version}}), {In(1, "c")});

      const ManifestFile carried = Manifests(LoadTable(CatalogIn(folder_.path()), name_)).at(1);
      EXPECT_EQ(carried.added_files, 2);
      EXPECT_EQ(carried.added_rows, 5);
      EXPECT_EQ(carried.added_snapshot_id, full.added_snapshot_id);
      EXPECT_EQ(Live(table).at(1), *version == '3' ? "b 0 4" : "b 0");
      EXPECT_EQ(table.metadata->Head()->Metric("total-records"), std::nullopt);
    }
  }
}

}  // namespace
}  // namespace bergy
