// Compaction in its three steps, with other commits between them.

#include "upkeep/compact/rewrite.h"

#include <numeric>
#include <random>

#include "../unit/faults.h"
#include "../unit/random_tables.h"
#include "built_table.h"
#include "upkeep/compact/remote_values.h"

namespace bergy {
namespace {

class Rewrite : public BuiltTable, public testing::WithParamInterface<int> {
 protected:
  // Ids 1 to 3 are in one file, and 4 to 6 in another.
  void Create(const std::string& layout = "", const char* mode = "merge-on-read") {
    Run(fmt::format(
        "CREATE TABLE t (id INT, p STRING) {0} TBLPROPERTIES ('format-version'='{1}',"
        " 'write.delete.mode'='{2}', 'write.update.mode'='{2}', 'write.merge.mode'='{2}');"
        "INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'a');"
        "INSERT INTO t VALUES (4, 'a'), (5, 'a'), (6, 'a')",
        layout, GetParam(), mode));
  }

  // Plans, and rewrites each group as another machine would.
  void Start(Properties options = {}, std::vector<SortTerm> order = {}) {
    options["rewrite-all"] = "true";
    const RewriteRequest request{.sort = !order.empty(), .order = order, .options = options};
    for (const RewriteGroup& group : PlanRewrite({}, table(), request).groups) {
      const RewriteGroup sent = ParseRewriteGroup(Serialize(group));
      done_.push_back(ParseRewrittenGroup(Serialize(RewriteFiles({}, engine_, table(), sent))));
    }
  }

  void Finish() { CommitRewrite({}, engine_, table(), done_, counts_); }
  std::string Ids() { return Join(Run("SELECT id FROM t ORDER BY id"), " "); }
  std::string Files() {
    return Join(Run("SELECT content, record_count FROM t.files ORDER BY 1, 2"), " ");
  }

  Engine engine_;
  std::vector<RewrittenGroup> done_;
  RewriteCounts counts_;
};

INSTANTIATE_TEST_SUITE_P(Versions, Rewrite, testing::Values(2, 3));

// Pitfall 36.
TEST_P(Rewrite, CarriesOverRowsThatWereDeletedMeanwhile) {
  Create();
  Run("DELETE FROM t WHERE id = 1");
  Start({}, {{{{"id"}}, true}});
  Run("DELETE FROM t WHERE id = 2; UPDATE t SET id = 50 WHERE id = 5;"
      "MERGE INTO t USING (SELECT 6 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE");
  Finish();
  EXPECT_EQ(Ids(), "3 4 50");
  EXPECT_EQ(Files(), "0,1 0,5 1,3");
  EXPECT_EQ(table().metadata->Head()->operation, "replace");
  EXPECT_EQ(counts_.rewritten_files, 2);
  EXPECT_EQ(counts_.removed_delete_files, 2);
}

TEST_P(Rewrite, ADeleteThatItOvertakesStillCommits) {
  Create();
  Start();
  Run("BEGIN; DELETE FROM t WHERE id = 2");
  Finish();
  Run("COMMIT");
  EXPECT_EQ(Ids(), "1 3 4 5 6");
  EXPECT_EQ(Files(), "0,6 1,1");
}

TEST_P(Rewrite, AConversionOfEqualityDeletesFailsNoWriter) {
  for (const char* mode : {"copy-on-write", "merge-on-read"}) {
    Run("DROP TABLE IF EXISTS t PURGE");
    Create("", mode);
    CommitDeletes({EqualityDeletes({"id"}, {{1}})});
    Run("BEGIN; UPDATE t SET id = 20 WHERE id = 2");
    TestSession::Beside(sql_).Run("CALL system.convert_equality_deletes('t')");
    Run("COMMIT");
    EXPECT_EQ(Ids(), "3 4 5 6 20") << mode;
  }
}

TEST_P(Rewrite, CatchesUpAgainEachTimeItsCommitIsOvertaken) {
  Create();
  Start();
  const auto racing = std::make_shared<InterceptedCatalog>(catalog_);
  int id = 0;
  racing->around_commit = [&](const InterceptedCatalog::Send& send) {
    if ((id += 2) <= 6) Run(fmt::format("DELETE FROM t WHERE id = {}", id));
    return send();
  };
  CommitRewrite({}, engine_, LoadTable(racing, table().name), done_, counts_);
  EXPECT_EQ(Ids(), "1 3 5");
  EXPECT_EQ(Files(), "0,6 1,3");
}

TEST_P(Rewrite, CarriesOverADeleteOfAWholeInput) {
  Create();
  Start();
  Run("DELETE FROM t WHERE id <= 3");
  Finish();
  EXPECT_EQ(Ids(), "4 5 6");
}

TEST_P(Rewrite, CommitsNothingIfAnInputWasRewrittenOrItsDeletesUndone) {
  Create("", "copy-on-write");
  Start();
  Run("DELETE FROM t WHERE id = 2");
  const SnapshotId deletion = table().metadata->Head()->id;
  Finish();
  EXPECT_EQ(table().metadata->Head()->id, deletion);
  EXPECT_EQ(counts_.overtaken.begin()->second, 2);

  done_.clear();
  const SnapshotId before = table().metadata->Head()->id;
  Run("ALTER TABLE t SET TBLPROPERTIES ('write.delete.mode'='merge-on-read');"
      "DELETE FROM t WHERE id = 4");
  Start();
  Run(fmt::format("CALL system.rollback_to_snapshot('t', {})", before));
  EXPECT_ERROR(Finish(), kConflict, "rolled back");
  EXPECT_EQ(Ids(), "1 3 4 5 6");
}

TEST_P(Rewrite, CannotBeCommittedTwice) {
  Create();
  Start();
  Finish();
  EXPECT_ERROR(Finish(), kCommitUnknown, "committed already");
  EXPECT_EQ(Ids(), "1 2 3 4 5 6");
}

// Pitfall 37.
TEST_P(Rewrite, LeavesItsOutputSubjectToNewEqualityDeletes) {
  Create();
  CommitDeletes({EqualityDeletes({"id"}, {{1}})});
  Start();
  CommitDeletes({EqualityDeletes({"id"}, {{2}})});
  Finish();
  EXPECT_EQ(Ids(), "3 4 5 6");
  // The first was applied, and is older than all data.
  EXPECT_EQ(Files(), "0,5 2,1");
  EXPECT_EQ(PlanScan(table(), table().metadata->Head(), {}).tasks.at(0).data.sequence_number, 3);
}

TEST_P(Rewrite, WithANewSequenceNumberConflictsWithThem) {
  Create();
  Start({{"use-starting-sequence-number", "false"}});
  CommitDeletes({EqualityDeletes({"id"}, {{2}})});
  EXPECT_ERROR(Finish(), kConflict, "deleted rows");
}

TEST_P(Rewrite, IntoAnotherSpecConflictsWithThoseOfEitherPartition) {
  Create("PARTITIONED BY (p)");
  Run("ALTER TABLE t ADD PARTITION FIELD truncate(100, id)");
  for (const Partition& partition : {Partition{0, {"a"}}, Partition{1, {"a", 0}}}) {
    done_.clear();
    Start();
    CommitDeletes({EqualityDeletes({"id"}, {{2 + partition.spec_id}}, partition)});
    EXPECT_ERROR(Finish(), kConflict, "deleted rows");
  }
  done_.clear();
  Start();
  CommitDeletes({EqualityDeletes({"id"}, {{4}}, {0, {"b"}})});
  Finish();
  EXPECT_EQ(Ids(), "1 3 4 5 6");
}

TEST_P(Rewrite, CarriesOverEqualityDeletesThatWereConvertedMeanwhile) {
  Create();
  Run("DELETE FROM t WHERE id = 1");
  Start();
  CommitDeletes({EqualityDeletes({"id"}, {{1}, {2}, {9}})});
  Run("INSERT INTO t VALUES (2, 'again'), (7, 'gone')");
  CommitDeletes({EqualityDeletes({"p"}, {{"gone"}})});
  const std::vector<ContentFile> data = DataFiles();
  EXPECT_TRUE(sql_.Value("CALL system.convert_equality_deletes('t')").starts_with("2,2,"));
  EXPECT_EQ(table().metadata->Head()->operation, "delete");
  EXPECT_EQ(DataFiles(), data);
  EXPECT_EQ(Files(), "0,2 0,3 0,3 1,1 1,2");
  EXPECT_EQ(Ids(), "2 3 4 5 6");
  Finish();
  EXPECT_EQ(Ids(), "2 3 4 5 6");
}

TEST_P(Rewrite, FindsDeletedRowsInSortedFilesThroughAMapOnDisk) {
  Create();
  Run("INSERT OVERWRITE t SELECT id, md5(CAST(id AS STRING)) FROM range(70000);"
      "INSERT INTO t SELECT id, md5(CAST(id AS STRING)) FROM range(70000, 140000)");
  Start({{"target-file-size-bytes", "500000"}}, {{{{"p"}}}});
  ASSERT_GT(done_.at(0).outputs.size(), 2);
  ASSERT_FALSE(done_[0].rows.location.empty());
  Run("DELETE FROM t WHERE id % 7 = 0");
  Finish();
  EXPECT_EQ(sql_.Value("SELECT count(*), count_if(id % 7 = 0) FROM t"), "120000,0");
}

TEST_P(Rewrite, RefusesDamagedBytes) {
  Create();
  Run("DELETE FROM t WHERE id = 1");
  Start();
  ExpectEveryTruncationIsCorrupt(Serialize(done_[0]), ParseRewrittenGroup);
  EXPECT_ERROR(ParseRewriteGroup(Serialize(done_[0])), kCorrupt, "another step");
}

TEST_P(Rewrite, LeavesNothingIfItIsStoppedAtAnyPoint) {
  Create();
  const Lines files = sql_.folder().Files();
  for (int allowed = 0;; ++allowed) {
    int left = allowed;
    const Host host{.check_cancelled = [&] {
      if (left-- <= 0) throw Error(ErrorCode::kCancelled, "interrupted");
    }};
    try {
      RewriteDataFiles(host, engine_, table(),
                       {.options = {{"rewrite-all", "true"}, {"max-file-group-input-files", "1"}}});
      EXPECT_GT(allowed, 3);
      break;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kCancelled);
      ASSERT_EQ(sql_.folder().Files(), files);
    }
  }
  EXPECT_EQ(Ids(), "1 2 3 4 5 6");
}

TEST_P(Rewrite, WithPartialProgressGoesOnPastAFailure) {
  Create();
  LocalFileIO()->Delete(DataFiles()[0].path);
  const std::string call =
      "CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true', "
      "'max-file-group-input-files', '1'";
  const std::string partial = call + ", 'partial-progress.enabled', 'true'";
  EXPECT_ERROR(Run(call + "))"), kNotFound, ".parquet");
  EXPECT_ERROR(Run(partial + ", 'partial-progress.max-failed-commits', '0'))"), kConflict,
               "1 commit failed");
  const Lines result = Split(sql_.Value(partial + "))"), ',');
  EXPECT_EQ(result[0] + " rewritten, " + result[3] + " failed", "1 rewritten, 1 failed");
  EXPECT_NE(sql_.messages().at(0).find("left as they are"), std::string::npos);
}

TEST_P(Rewrite, ReadsDeletesAfterAQueryHasFailed) {
  Create();
  Run("DELETE FROM t WHERE id = 1");
  Start();
  Run("DELETE FROM t WHERE id = 5");
  const bound::Expr message =
      bound::ConstantOf(std::string("no 0"), spark::DataType{spark::Kind::kString});
  EXPECT_ERROR(engine_.Evaluate(bound::NativeCall("error", {message}, message->type)), kInvalid,
               "no 0");
  Finish();
  EXPECT_EQ(Ids(), "2 3 4 6");
}

TEST(RowMap, FindsEveryRowAcrossManySpills) {
  constexpr int64_t kRows = 200'000;
  std::vector<int64_t> old_numbers(kRows);
  std::iota(old_numbers.begin(), old_numbers.end(), 0);
  // Half stay in runs, which cross buckets. The last of them are dropped.
  std::shuffle(old_numbers.begin(), old_numbers.begin() + kRows / 2, std::mt19937_64(kRows));
  old_numbers.resize(kRows - 10);
  const auto io = std::make_shared<MemoryIO>();
  PendingFiles files(io);
  RowMapWriter writer(kRows, files, "map", 10'000);
  for (size_t first = 0; first < old_numbers.size(); first += 10) {
    writer.Add(std::span(old_numbers).subspan(first, 10));
  }
  const RowMap map = writer.Finish();

  std::vector<int64_t> wanted;
  for (int64_t old = 0; old < kRows; old += 3) wanted.push_back(old);
  std::vector<int64_t> found;
  const auto look_up = [&] {
    LookUpRows(*io, map, wanted, [&](int64_t row) { found.push_back(old_numbers.at(row)); });
  };
  look_up();
  std::ranges::sort(found);
  std::erase_if(wanted, [](int64_t old) { return old >= kRows - 10; });
  EXPECT_EQ(found, wanted);

  (*io->files.at("map"))[100] ^= 1;
  EXPECT_ERROR(look_up(), kCorrupt, "damaged");
}

// Few distinct values, long prefixes, NULLs and NaNs make ranges meet in every way.
TEST(IncrementalSort, ASecondRunDoesNothing) {
  const Lines orders = {"a", "a, b DESC", "s", "s, a", "d DESC, a", "truncate(3, a), b", "b, s"};
  TestSession sql;
  int rewritten = 0;
  for (const uint64_t seed : Seeds(21)) {
    std::mt19937_64 random(seed);
    sql.Run(
        "CREATE OR REPLACE TABLE t (a INT, b INT, s STRING, d DOUBLE, filler STRING);"
        "ALTER TABLE t WRITE ORDERED BY " +
        orders[seed % orders.size()]);
    for (int file = 0; file < 6; ++file) {
      const uint64_t low = random() % 8;
      const uint64_t width = 1 + random() % 3;
      sql.Run(fmt::format(
          "INSERT INTO t SELECT nullif(k, 4), id % 50, 'fifteen letters' || k DIV 2 || k,"
          " if(k = 2, CAST('NaN' AS DOUBLE), k - 3), md5(id || '{}') FROM"
          " (SELECT id, {} + id % {} AS k FROM range(400))",
          file, low, width));
    }
    const std::string call =
        "CALL system.rewrite_data_files('t', 'sort', options => map('incremental', 'true',"
        " 'target-file-size-bytes', '9000'))";
    rewritten += sql.Value(call).starts_with("0,") ? 0 : 1;
    EXPECT_EQ(sql.Value(call), "0,0,0,0,0") << "BERGY_SEED=" << seed;
    EXPECT_EQ(sql.Value("SELECT count(DISTINCT filler) FROM t"), "2400");
  }
  EXPECT_GT(rewritten, 0);
}

}  // namespace
}  // namespace bergy
