// Advice and upkeep for tables that SQL cannot make: very large ones, and equality deletes.

#include <gmock/gmock.h>

#include "built_table.h"
#include "exec/tools/maintain.h"
#include "exec/tools/reports.h"

namespace bergy {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr int64_t kGigabyte = int64_t{1} << 30;

class Silence final : public Output {
 public:
  CellFormat format() const override { return CellFormat::kText; }
  void Begin(const std::vector<ResultColumn>& /*columns*/) override {}
  void Row(Cells /*cells*/) override {}
  void End() override {}
  void Statement(std::string_view /*text*/) override {}
  void Status(const std::string& /*message*/) override {}
};

class AdviceTest : public BuiltTable {
 protected:
  // Three days of rows, whose files claim to have that size in all.
  void MakeLarge(const std::string& layout, int64_t gigabytes) {
    Run("DROP TABLE IF EXISTS t; CREATE TABLE t " + layout +
        " AS SELECT id AS order_id, TIMESTAMP '2026-03-01' + INTERVAL 1 HOUR * id AS at "
        "FROM range(72)");
    const std::vector<ContentFile> real = DataFiles();
    std::vector<ContentFile> claimed = real;
    for (ContentFile& file : claimed) {
      file.path += ".large";
      file.size = gigabytes * kGigabyte / std::ssize(real);
    }
    Submit(table(), {Intent::kOverwrite, claimed, real});
  }

  // Runs the SQL of the table's only finding, and gives it.
  Lines Mend(const std::string& kind) {
    const std::vector<Finding> findings = Findings();
    EXPECT_THAT(findings, ElementsAre(testing::Field(&Finding::kind, kind)));
    Lines changes;
    for (const std::string& sql : findings.at(0).sql) {
      Run(sql);
      changes.push_back(sql.substr(sql.find(".t") + 3));
    }
    EXPECT_THAT(Findings(), IsEmpty());
    return changes;
  }

  std::vector<Finding> Findings() { return Advise(sql_.session(), "t", std::nullopt, silence_); }

  Lines Upkeep() {
    Lines steps;
    Maintain(sql_.session(), {}, silence_, [&](const MaintainReport& report) {
      if (report.failure) throw Error(*report.failure);
      steps = report.steps;
    });
    return steps;
  }

  void AddEqualityDeletes(int version) {
    Run(fmt::format(
        "CREATE TABLE t TBLPROPERTIES ('format-version' = '{}') AS SELECT * FROM range(1000)",
        version));
    for (int64_t id = 0; id < 5; ++id) CommitDeletes({EqualityDeletes({"id"}, {{id}})});
  }

  Silence silence_;
};

TEST_F(AdviceTest, PartitionsThatSuitTheVolumeGetNoFinding) {
  for (const auto& [layout, gigabytes] :
       {std::pair{"", 90},
        {"PARTITIONED BY (days(at))", 90},
        {"PARTITIONED BY (days(at))", 200},
        {"PARTITIONED BY (hours(at))", 5000},
        {"PARTITIONED BY (hours(at), bucket(8, order_id))", 20'000}}) {
    MakeLarge(layout, gigabytes);
    EXPECT_THAT(Findings(), IsEmpty()) << layout << ' ' << gigabytes;
  }
}

TEST_F(AdviceTest, ALargeTableGetsDays) {
  MakeLarge("", 200);
  EXPECT_THAT(Mend("partitions-too-coarse"), ElementsAre("ADD PARTITION FIELD days(at)"));
  MakeLarge("PARTITIONED BY (months(at))", 200);
  EXPECT_THAT(Mend("partitions-too-coarse"),
              ElementsAre("REPLACE PARTITION FIELD months(at) WITH days(at)"));
}

TEST_F(AdviceTest, LargeDaysBecomeHours) {
  MakeLarge("PARTITIONED BY (days(at))", 2000);
  EXPECT_THAT(Mend("partitions-too-coarse"),
              ElementsAre("REPLACE PARTITION FIELD days(at) WITH hours(at)"));
}

TEST_F(AdviceTest, AHugeTableGetsBucketsToo) {
  MakeLarge("PARTITIONED BY (days(at))", 12'000);
  EXPECT_THAT(Mend("partitions-too-coarse"),
              ElementsAre("REPLACE PARTITION FIELD days(at) WITH hours(at)",
                          "ADD PARTITION FIELD bucket(128, order_id)"));
}

TEST_F(AdviceTest, EqualityDeletesAreConverted) {
  AddEqualityDeletes(3);
  Mend("heavy-deletes");
  EXPECT_THAT(Run("SELECT count(_pos), min(id) FROM t"), ElementsAre("995,5"));
}

TEST_F(AdviceTest, UpkeepConvertsEqualityDeletesOnce) {
  AddEqualityDeletes(2);
  EXPECT_THAT(Upkeep(), testing::Contains("convert 5 equality delete files"));
  EXPECT_THAT(Run("SELECT content, record_count FROM t.delete_files"), ElementsAre("1,5"));
  EXPECT_THAT(Run("SELECT count(_pos), min(id) FROM t"), ElementsAre("995,5"));
  EXPECT_THAT(Upkeep(), IsEmpty());
}

}  // namespace
}  // namespace bergy
