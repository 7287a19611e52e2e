// Faults that take doctored metadata. Those of whole files are in tests/test_check.py.

#include <gmock/gmock.h>

#include "checked.h"
#include "doctored_table.h"
#include "upkeep/check/state.h"
#include "writers.h"

namespace bergy {
namespace {

using Entries = std::vector<ManifestEntry>;
using Manifests = std::vector<ManifestFile>;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Long(int64_t value) { return ToBytes(value, {Type::Kind::kLong}); }

class Check : public DoctoredTable {
 protected:
  // Two snapshots, with a file of three rows each.
  void Create(const std::string& clauses = "", int version = 3) {
    Run(fmt::format(
        "CREATE TABLE t (id BIGINT, d DOUBLE, s STRUCT<x: STRING>) {} TBLPROPERTIES ("
        "'format-version' = '{}', 'write.delete.mode' = 'merge-on-read');"
        "INSERT INTO t VALUES (1, 1, NULL), (2, 2, NULL), (3, 3, NULL);"
        "INSERT INTO t VALUES (11, NULL, NULL), (12, double('NaN'), named_struct('x', 'b')),"
        "(13, 0.5, named_struct('x', 'c'))",
        clauses, version));
  }

  void CreateWithVector() {
    Create();
    Run("DELETE FROM t WHERE id = 12");
  }

  CheckReport Report(bool deep) {
    TestSession fresh = TestSession::Beside(sql_);
    return Checked(fresh, "t", deep);
  }

  // The faults are these and no others, each given by a part of its text.
  void ExpectFaults(const Lines& expected, bool deep = false) {
    const Lines faults = FaultsOf(Report(deep));
    EXPECT_EQ(faults.size(), expected.size()) << Join(faults, "\n");
    for (const std::string& text : expected)
      EXPECT_THAT(faults, testing::Contains(HasSubstr(text)).Times(1));
  }

  // Only reading the rows shows them.
  void ExpectDeepFaults(const Lines& expected) {
    ExpectFaults({});
    ExpectFaults(expected, /*deep=*/true);
  }
};

TEST(SnapshotSet, AgreesWithBits) {
  constexpr unsigned kPlaces = 6;
  const auto of = [](unsigned bits) {
    check::SnapshotSet set;
    for (size_t place = 0; place < kPlaces; ++place) {
      if ((bits >> place & 1) != 0) set |= check::SnapshotSet(place);
    }
    return set;
  };
  const auto bits_of = [](const check::SnapshotSet& set) {
    unsigned bits = 0;
    for (size_t place = 0; place < kPlaces; ++place) bits |= set.Contains(place) ? 1 << place : 0;
    EXPECT_EQ(set.size(), std::popcount(bits));
    EXPECT_EQ(set.empty(), bits == 0);
    return bits;
  };
  for (unsigned a = 0; a < 1 << kPlaces; ++a) {
    for (unsigned b = 0; b < 1 << kPlaces; ++b) {
      EXPECT_EQ(bits_of(of(a) |= of(b)), a | b);
      EXPECT_EQ(bits_of(of(a) & of(b)), a & b);
      EXPECT_EQ(bits_of(of(a) - of(b)), a & ~b);
    }
  }
}

TEST_F(Check, ListsAgainstManifests) {
  Create();
  EditList([](Manifests& list) {
    list[0].length += 1;
    list[0].added_rows = 4;
    list[0].min_sequence_number = 3;
  });
  ExpectFaults({"damage size: the manifest has",
                "minor count: the manifest's added files have 3 rows, but its list records 4",
                "minor sequence-number: the manifest has a file with sequence number 2"});
}

TEST_F(Check, AManifestThatIsSaidToBeEmptyHidesItsFiles) {
  Create();
  EditList([](Manifests& list) { list[0].added_files = 0; });
  ExpectFaults({"damage count: the manifest has 1 added file, but its list records 0"});
}

TEST_F(Check, AListThatLostItsDeleteManifests) {
  CreateWithVector();
  EditList([](Manifests& list) { list.pop_back(); });
  ExpectFaults({"damage count: the manifest list lacks 1 of the 1 delete files"});
}

TEST_F(Check, AWrongTotalIsOneMinorFaultThroughLaterSnapshots) {
  Create();
  EditMetadata([](Json& json) { json["snapshots"][1]["summary"]["total-records"] = "8"; });
  TestSession::Beside(sql_).Run("INSERT INTO t (id) VALUES (20)");
  ExpectFaults({"minor count: the snapshot summary's total-records is 2 more"});
  const CheckReport report = Report(false);
  EXPECT_EQ(report.faults.at(0).snapshots, 2);
  EXPECT_EQ(report.newest_whole_snapshot, report.current_snapshot);
  EXPECT_EQ(report.way_back, Lines());
}

TEST_F(Check, AManifestListedTwiceOrOfAnUnknownSpec) {
  Create();
  EditList([](Manifests& list) {
    list.push_back(list[1]);
    list[0].spec_id = 7;
  });
  ExpectFaults({"damage duplicate: the manifest is listed more than once",
                "damage unreadable: the manifest cannot be read: it has partition spec 7"});
}

TEST_F(Check, AFileThatIsLiveTwice) {
  Create("", 2);
  const SnapshotId before = table().metadata->Head()->id;
  Append(table(), {DataFiles()[0]});
  ExpectFaults({"damage duplicate: the data file is live more than once"});
  EXPECT_EQ(Report(false).newest_whole_snapshot, before);
}

TEST_F(Check, AFileThatIsTwiceInOneManifest) {
  Create();
  EditEntries([](Entries& entries) { entries.push_back(entries[0]); });
  ExpectFaults({"damage duplicate: the data file is live more than once"});
}

TEST_F(Check, AFileMayComeBackAfterItWasRemoved) {
  Create();
  ContentFile file = DataFiles()[0];
  file.first_row_id.reset();
  Run("DELETE FROM t WHERE id < 10");
  Append(table(), {file});
  ExpectFaults({}, /*deep=*/true);
}

TEST_F(Check, SequenceNumbersFromTheFuture) {
  Create();
  EditEntries([](Entries& entries) { entries[0].sequence_number = 9; });
  EditList([](Manifests& list) { list[1].sequence_number = 5; });
  ExpectFaults(
      {"damage sequence-number: it has sequence number 9, but its manifest was written at 2",
       "damage sequence-number: the manifest has sequence number 5"});
}

TEST_F(Check, History) {
  Create();
  EditMetadata([](Json& json) {
    json["snapshots"][0]["sequence-number"] = 2;
    json["snapshots"][0]["schema-id"] = 9;
    json["snapshots"][1]["first-row-id"] = 2;
    json["snapshot-log"].erase(1);
    json["last-sequence-number"] = 1;
    json["last-column-id"] = 2;
    json["refs"]["main"]["type"] = "tag";
  });
  ExpectFaults({"both have sequence number 2", "which is not after its parent's 2",
                "has schema 9, which the table lacks", "takes row ids from 2",
                "the snapshot log ends with", "last-sequence-number is 1", "last-column-id is 2",
                "main is a tag"});
}

TEST_F(Check, TwoSnapshotsWithOneId) {
  Create("", 1);
  EditMetadata([](Json& json) { json["snapshots"].push_back(json["snapshots"][0]); });
  ExpectFaults({"damage history: more than one snapshot has id"});
}

TEST_F(Check, ManifestsThatAnEarlySnapshotNamesItself) {
  Create("", 1);
  const Manifests manifests = ReadManifestList(table(), table().metadata->Head());
  EditMetadata([&](Json& json) {
    json["snapshots"][1].erase("manifest-list");
    json["snapshots"][1]["manifests"] = Json::array({manifests[0].path, manifests[1].path});
  });
  ExpectFaults({}, /*deep=*/true);
  LocalFileIO()->Delete(manifests[0].path);
  ExpectFaults({"damage missing: the manifest does not exist [" + manifests[0].path});
}

TEST_F(Check, RowIdsThatOverlap) {
  Create();
  EditEntry([](ContentFile& file) { file.first_row_id = 2; });
  ExpectFaults({"damage row-id: its row ids, from 2, overlap those of " + DataFiles()[0].path});
}

TEST_F(Check, RowIdsThatWereNotGivenOut) {
  Create();
  EditList([](Manifests& list) {
    list[0].first_row_id = 4;
    list[1].first_row_id.reset();
  });
  ExpectFaults(
      {"damage row-id: it has row ids 4 to 6, but the table has given out only those below 6",
       "minor row-id: the manifest has no first row id"});
}

TEST_F(Check, TwoVectorsForOneFile) {
  CreateWithVector();
  const ContentFile other = Vectors({{DataFiles()[1], {0}}})[0];
  EditEntries([&](Entries& entries) { entries.push_back({.sequence_number = 3, .file = other}); });
  ExpectFaults({"damage deletion-vector: the data file has more than one deletion vector"});
}

TEST_F(Check, AVectorWithTheWrongCardinality) {
  CreateWithVector();
  EditEntry([](ContentFile& file) { file.record_count = 2; });
  ExpectFaults({"has 1 position, but its manifest records 2"});
}

TEST_F(Check, AVectorWithAPositionBeyondItsFile) {
  Create();
  CommitDeletes(Vectors({{DataFiles()[0], {2}}, {DataFiles()[1], {0, 3}}}));
  ExpectFaults({DataFiles()[1].path + " has a position beyond that file's 3 rows"});
}

TEST_F(Check, AVectorThatIsOlderThanItsFile) {
  CreateWithVector();
  EditEntries([](Entries& entries) { entries[0].sequence_number = 1; });
  ExpectFaults({"has sequence number 1, before that file's 2, so it does not apply"});
}

TEST_F(Check, AVectorForNoLiveFile) {
  CreateWithVector();
  EditEntry([](ContentFile& file) { file.referenced_data_file = "elsewhere"; });
  ExpectFaults({"minor deletion-vector: a deletion vector is for elsewhere, which is not live",
                "the file's footer and its manifest disagree"});
}

TEST_F(Check, AVectorInAnotherPartition) {
  Create("PARTITIONED BY (truncate(10, id))");
  Run("DELETE FROM t WHERE id = 12");
  EditEntry([](ContentFile& file) { file.partition.values = {0}; });
  ExpectFaults({"is in another partition than that file"});
}

TEST_F(Check, EqualityDeletes) {
  Create();
  CommitDeletes({EqualityDeletes({"id"}, {{1}, {12}})});
  ExpectFaults({}, /*deep=*/true);
  EditEntry([](ContentFile& file) { file.metrics[0].upper = Long(5); });
  ExpectDeepFaults({"damage bounds: column id holds 12, above its upper bound 5"});
  EditEntry([](ContentFile& file) { file.equality_ids = {FieldId{99}}; });
  ExpectFaults({"keyed by field 99, which is not a column"});
}

TEST_F(Check, PositionDeletesThatAreNotOnlyForTheirFile) {
  Create("", 2);
  ContentFile deletes = PositionDeletes({{DataFiles()[0], {0}}, {DataFiles()[1], {0}}});
  deletes.referenced_data_file = DataFiles()[0].path;
  CommitDeletes({deletes});
  ExpectDeepFaults({"its manifest says that it is only for " + DataFiles()[0].path});
}

TEST_F(Check, PartitionSummaries) {
  Create("PARTITIONED BY (truncate(10, id), d)");
  EditList([](Manifests& list) {
    (*list[0].partitions)[0].lower = (*list[0].partitions)[0].upper = Long(20);
    (*list[0].partitions)[1].contains_null = false;
    list[1].partitions->pop_back();
  });
  ExpectFaults({"partition field id_trunc holds 10, below its lower bound 20",
                "partition field d holds NULL, which its list rules out",
                "minor partition: its list summarises 1 partition field, but its spec has 2"});
}

TEST_F(Check, AnEncryptedFileIsUnverified) {
  Create();
  EditEntry([](ContentFile& file) { file.key_metadata = "key"; });
  ExpectDeepFaults({"unverified access: the data file could not be checked"});
  const CheckReport report = Report(true);
  EXPECT_NE(report.newest_whole_snapshot, report.current_snapshot);
  EXPECT_EQ(report.way_back, Lines()) << "nothing is known to be wrong";
}

class CheckRows : public Check, public testing::WithParamInterface<std::string> {
 protected:
  void CreateInFormat(const std::string& clauses = "") { Create("USING " + GetParam() + clauses); }
};

INSTANTIATE_TEST_SUITE_P(Formats, CheckRows, testing::Values("parquet", "orc", "avro"),
                         [](const auto& info) { return info.param; });

TEST_P(CheckRows, RowCounts) {
  CreateInFormat();
  ASSERT_EQ(Lower(DataFiles()[1].format), GetParam());
  EditEntry([](ContentFile& file) { file.record_count = 2; });
  ExpectDeepFaults({"damage count: it has 3 rows, but its manifest records 2"});
  EditEntry([](ContentFile& file) { file.record_count = 4; });
  EditMetadata([](Json& json) { json["next-row-id"] = 7; });
  ExpectDeepFaults({"it has 3 of the 4 rows that its manifest records"});
}

TEST_P(CheckRows, Metrics) {
  CreateInFormat();
  EditEntry([](ContentFile& file) {
    file.metrics = {{.id = FieldId{1}, .values = 5, .lower = Long(12)},
                    {.id = FieldId{2}, .nulls = 0, .nans = 0, .lower = "?"},
                    {.id = FieldId{4}, .values = 3, .nulls = 0, .upper = "b"}};
  });
  ExpectDeepFaults({"count: column id has 3 values, but its manifest records 5",
                    "bounds: column id holds 11, below its lower bound 12",
                    "count: column d has 1 null, but its manifest records 0",
                    "count: column d has 1 NaN, but its manifest records 0",
                    "bounds: column d has a bound that is not of type double",
                    "count: column s.x has 1 null, but its manifest records 0",
                    "bounds: column s.x holds 'c', above its upper bound 'b'"});
}

TEST_P(CheckRows, LooseMetricsAreRight) {
  CreateInFormat();
  EditEntry([](ContentFile& file) {
    file.metrics = {{.id = FieldId{1}, .lower = Long(-5), .upper = Long(500)},
                    {.id = FieldId{4}, .values = 2, .nulls = 0, .lower = ""}};
  });
  ExpectDeepFaults({});
}

TEST_P(CheckRows, AColumnThatTheFileLacks) {
  CreateInFormat();
  Run("ALTER TABLE t ADD COLUMN z INT");
  ExpectDeepFaults({});
  EditEntry(
      [](ContentFile& file) { file.metrics = {{.id = FieldId{5}, .values = 3, .nulls = 1}}; });
  ExpectDeepFaults({"damage count: column z reads as NULL, but its manifest records values"});
}

TEST_P(CheckRows, BoundsOfADroppedColumn) {
  CreateInFormat();
  EditEntry([](ContentFile& file) {
    file.metrics = {{.id = FieldId{1}, .lower = Long(13), .upper = Long(11)}};
  });
  TestSession::Beside(sql_).Run("ALTER TABLE t DROP COLUMN id; ALTER TABLE t ADD COLUMN id STRING");
  ExpectDeepFaults({"has lower bound 13, which is above its upper bound 11"});
}

TEST_P(CheckRows, PartitionValues) {
  Run(
      fmt::format("CREATE TABLE t (id INT, at TIMESTAMP, s STRING) USING {} PARTITIONED BY "
                  "(bucket(16, id), days(at), s);"
                  "INSERT INTO t VALUES (34, TIMESTAMP '1970-01-02 10:00:00', NULL)",
                  GetParam()));
  EditEntry([](ContentFile& file) { file.partition.values = {4, 2, "x"}; });
  ExpectDeepFaults({"in partition id_bucket=4, but has a row of id_bucket=3",
                    "in partition at_day=1970-01-03, but has a row of at_day=1970-01-02",
                    "in partition s='x', but has a row of s=NULL"});
}

class CheckInMemory : public testing::Test {
 protected:
  CheckInMemory() {
    writers_[0].Run(
        "CREATE TABLE t (id INT) TBLPROPERTIES ('format-version' = '3', "
        "'write.delete.mode' = 'merge-on-read')");
    for (int i = 0; i < 3; ++i) writers_[0].Run("INSERT INTO t VALUES (1), (2)");
    writers_[0].Run("DELETE FROM t WHERE id = 1; INSERT OVERWRITE t VALUES (3)");
    writers_.io->opened.clear();
  }

  // Runs `meanwhile` as the check is about to open the data files.
  CheckReport CheckWith(const std::function<void()>& meanwhile) {
    ProgressOutput output;
    output.on_progress = [&](std::string_view activity) {
      if (activity == "Opening files") meanwhile();
    };
    return CheckTable(writers_[0].session(), "t", {}, output);
  }

  Writers writers_{2};
};

TEST_F(CheckInMemory, OpensEachFileOnce) {
  const CheckReport report = Checked(writers_[0], "t", /*deep=*/false);
  Lines opened = writers_.io->opened;
  std::erase_if(opened, [](const std::string& path) { return path.ends_with(".json"); });
  EXPECT_EQ(std::ssize(opened), report.snapshots + report.manifests + report.files);
  EXPECT_EQ(std::set(opened.begin(), opened.end()).size(), opened.size());
  EXPECT_EQ(report.files, 5);
  EXPECT_EQ(Checked(writers_[0], "t").rows_read, 7);
}

TEST_F(CheckInMemory, AFailureOfStorageIsNotDamage) {
  const CheckReport report = CheckWith([&] { writers_.io->calls_until_failure = 0; });
  EXPECT_THAT(FaultsOf(report), ElementsAre(HasSubstr("unverified access")));
  EXPECT_EQ(report.way_back, Lines());
}

TEST_F(CheckInMemory, FilesThatExpireMeanwhileAreNoFaults) {
  const CheckReport report = CheckWith(
      [&] { writers_[1].Run("CALL system.expire_snapshots('t', TIMESTAMP '2100-01-01')"); });
  EXPECT_EQ(FaultsOf(report), Lines());
  EXPECT_THAT(report.not_checked, testing::Contains(HasSubstr("expired during the check")));
}

TEST_F(CheckInMemory, CanBeInterrupted) {
  EXPECT_ERROR(CheckWith([&] { writers_[0].session().Interrupt(); }), kCancelled, "interrupted");
  EXPECT_EQ(FaultsOf(Checked(writers_[0], "t")), Lines());
}

}  // namespace
}  // namespace bergy
