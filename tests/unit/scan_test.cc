#include "iceberg/scan/delete_index.h"
#include "iceberg/scan/file_filter.h"
#include "random_tables.h"

namespace bergy {
namespace {

using enum Match;
using enum Predicate::Op;

constexpr FieldId kX{1};

Predicate X(Predicate::Op op, Row values = {}) { return Test(kX, op, std::move(values)); }

ColumnMetrics Counts(int64_t values, std::optional<int64_t> nulls,
                     std::optional<int64_t> nans = {}) {
  return {.id = kX, .values = values, .nulls = nulls, .nans = nans};
}

// Judges predicates for one file of a table whose only column, x, has these metrics.
auto FileWith(std::string_view type, ColumnMetrics metrics, Literal lower = {},
              Literal upper = {}) {
  if (!lower.is_null()) metrics.lower = ToBytes(lower, ParseTypeName(type));
  if (!upper.is_null()) metrics.upper = ToBytes(upper, ParseTypeName(type));
  ContentFile file = DataFile("a", metrics.values.value_or(1));
  file.metrics = {metrics};
  return [file, table = MakeTable({Column("x", type)})](const Predicate& predicate) {
    return FileFilter(predicate, table).Test(file);
  };
}

// The same for one partition of a table that is partitioned by a transform of x.
auto PartitionWith(std::string_view type, std::string_view transform, Literal value) {
  return [value, table = MakeTable({Column("x", type)}, {By("x", transform)})](
             const Predicate& predicate) {
    return FileFilter(predicate, table).Test(Partition{0, {value}});
  };
}

TEST(Pruning, BoundsProveNoneOrAll) {
  const auto file = FileWith("int", Counts(3, 0), 3, 7);
  EXPECT_EQ(file(X(kLess, {3})), kNone);
  EXPECT_EQ(file(X(kLessOrEqual, {3})), kSome);
  EXPECT_EQ(file(X(kLess, {7})), kSome);
  EXPECT_EQ(file(X(kLessOrEqual, {7})), kAll);
  EXPECT_EQ(file(X(kIn, {8, 2})), kNone);
  EXPECT_EQ(file(X(kNotIn, {8, 2})), kAll);
  EXPECT_EQ(file(X(kNotIn, {3, 7})), kSome);
  EXPECT_EQ(file(AllOf({X(kNotNull), X(kGreater, {7})})), kNone);
  EXPECT_EQ(file(AnyOf({X(kIsNull), X(kGreater, {2})})), kAll);
}

TEST(Pruning, ANullMatchesNeitherATestNorItsOpposite) {
  const auto file = FileWith("int", Counts(2, 1), 7, 7);
  EXPECT_EQ(file(X(kNotIn, {5})), kSome);
  EXPECT_EQ(file(X(kNotIn, {7})), kNone);
  EXPECT_EQ(file(X(kNotIn, {5, Literal()})), kNone);
  EXPECT_EQ(FileWith("int", Counts(2, 2))(X(kIsNull)), kAll);
  EXPECT_EQ(FileWith("int", Counts(2, 2))(X(kNotIn, {5})), kNone);
}

TEST(Pruning, NanIsAboveEveryNumberAndIsNoBound) {
  const auto file = FileWith("double", Counts(2, 0, 1), 3.0, 3.0);
  EXPECT_EQ(file(X(kGreater, {5.0})), kSome);
  EXPECT_EQ(file(X(kNotIn, {3.0})), kSome);
  EXPECT_EQ(file(X(kLess, {4.0})), kSome);
  EXPECT_EQ(file(X(kIn, {4.0})), kNone);
  EXPECT_EQ(FileWith("double", Counts(2, 0, 0), 3.0, 3.0)(X(kGreater, {5.0})), kNone);
  EXPECT_EQ(FileWith("double", Counts(2, 0), 3.0, 3.0)(X(kGreater, {5.0})), kSome);
  EXPECT_EQ(FileWith("double", Counts(2, 0), kNan, kNan)(X(kLess, {5.0})), kSome);
}

TEST(Pruning, TheZerosAreEqual) {
  const auto file = FileWith("double", Counts(1, 0, 0), -0.0, -0.0);
  EXPECT_EQ(file(X(kIn, {0.0})), kAll);
  EXPECT_EQ(file(X(kGreaterOrEqual, {0.0})), kAll);
  EXPECT_EQ(file(X(kLess, {0.0})), kNone);
  EXPECT_EQ(PartitionWith("double", "identity", -0.0)(X(kIn, {0.0})), kAll);
}

TEST(Pruning, BoundsAreDecodedByLengthAndWithTheirSign) {
  const auto holding = [](std::string_view type, std::string_view hex) {
    return FileWith(type, {kX, {}, 1, 0, 0, Bytes(hex), Bytes(hex)});
  };
  EXPECT_EQ(holding("long", "FF FF FF FF")(X(kIn, {-1})), kAll);
  EXPECT_EQ(holding("double", "00 00 C0 3F")(X(kIn, {1.5})), kAll);
  EXPECT_EQ(holding("timestamp", "01 00 00 00")(X(kIn, {kMicrosPerDay})), kAll);
  EXPECT_EQ(holding("decimal(5,2)", "FE 0C")(X(kIn, {Int128{-500}})), kAll);
  EXPECT_EQ(holding("long", "01 02 03")(X(kIn, {5})), kSome);
}

TEST(Pruning, AnAbsentOrImpossibleStatisticProvesNothing) {
  const auto no_null_count = FileWith("int", Counts(3, {}), 1, 2);
  EXPECT_EQ(no_null_count(X(kIsNull)), kSome);
  EXPECT_EQ(no_null_count(X(kGreater, {0})), kSome);
  EXPECT_EQ(FileWith("int", Counts(3, 0))(X(kIn, {5})), kSome);
  EXPECT_EQ(FileWith("int", Counts(3, 0), 9, 1)(X(kIn, {5})), kSome);
  EXPECT_EQ(FileWith("string", Counts(3, 0), "b")(X(kGreater, {"z"})), kSome);
}

TEST(Pruning, RowsThatTheCountsLeaveOutMayBeNull) {
  const TableMetadata table = MakeTable({Column("s", StructType({Column("v", "double")}))});
  const FieldId v = IdOfColumn(table, "s.v");
  const std::string one = ToBytes(1.0, {Type::Kind::kDouble});
  ContentFile file = DataFile("a", 2);
  file.metrics = {{v, {}, 1, 0, 0, one, one}};
  EXPECT_EQ(FileFilter(bergy::Test(v, kIsNull), table).Test(file), kSome);
  EXPECT_EQ(FileFilter(bergy::Test(v, kIn, {1.0}), table).Test(file), kSome);
  EXPECT_EQ(FileFilter(bergy::Test(v, kIn, {2.0}), table).Test(file), kNone);
}

TEST(Pruning, TimesBefore1970HaveAUnitOfSlackEachWay) {
  const auto hour = [](int32_t value) { return PartitionWith("timestamp", "hour", value); };
  EXPECT_EQ(hour(0)(X(kIn, {-1'000'000})), kSome);
  EXPECT_EQ(hour(-2)(X(kIn, {-kMicrosPerHour + 999'999})), kSome);
  EXPECT_EQ(hour(1)(X(kIn, {-1'000'000})), kNone);
  EXPECT_EQ(hour(-3)(X(kIn, {-1'000'000})), kNone);
  EXPECT_EQ(hour(5)(X(kLess, {5 * kMicrosPerHour})), kNone);
  EXPECT_EQ(hour(5)(X(kLess, {6 * kMicrosPerHour})), kAll);
}

TEST(Pruning, ATruncationThatWrappedAroundIsRead) {
  const auto wrapped = PartitionWith("long", "truncate[10]", int64_t{9223372036854775806});
  EXPECT_EQ(wrapped(X(kLess, {0})), kSome);
  EXPECT_EQ(PartitionWith("long", "truncate[10]", 2147483646)(X(kLess, {0})), kSome);
  EXPECT_EQ(PartitionWith("long", "truncate[10]", 10)(X(kLess, {10})), kNone);
}

TEST(Pruning, ATransformKeepsEveryPartitionThatMayMatch) {
  const int64_t ten = 19723 * kMicrosPerDay + 10 * kMicrosPerHour;
  const auto day = PartitionWith("timestamp", "day", 19723);
  EXPECT_EQ(day(X(kGreater, {ten})), kSome);
  EXPECT_EQ(day(X(kNotIn, {ten})), kSome);
  EXPECT_EQ(day(X(kIn, {ten + kMicrosPerDay})), kNone);
  for (int32_t i = 0; i < 16; ++i) {
    const auto bucket = PartitionWith("int", "bucket[16]", i);
    EXPECT_EQ(bucket(X(kLess, {5})), kSome);
    EXPECT_EQ(bucket(X(kNotIn, {5, 6})), kSome);
    EXPECT_EQ(bucket(X(kIn, {34})), i == 2017239379 % 16 ? kSome : kNone);
  }
  EXPECT_EQ(PartitionWith("int", "void", {})(X(kIn, {1})), kSome);
}

bool Holds(const Predicate& test, const TableMetadata& table, const Row& row) {
  const auto holds = [&](const Predicate& operand) { return Holds(operand, table, row); };
  if (test.op == kAnd) return std::ranges::all_of(test.operands, holds);
  if (test.op == kOr) return std::ranges::any_of(test.operands, holds);
  const Literal value = RandomTables::ValueIn(table, row, test.column);
  if (value.is_null()) return test.op == kIsNull;
  const auto equals = [&](const Literal& other) { return CompareAsSql(value, other) == 0; };
  // clang-format off
  switch (test.op) {
    case kLess: return CompareAsSql(value, test.values[0]) < 0;
    case kLessOrEqual: return CompareAsSql(value, test.values[0]) <= 0;
    case kGreater: return CompareAsSql(value, test.values[0]) > 0;
    case kGreaterOrEqual: return CompareAsSql(value, test.values[0]) >= 0;
    case kIn: return std::ranges::any_of(test.values, equals);
    case kNotIn: return std::ranges::none_of(test.values, equals);
    case kStartsWith: return value.bytes().starts_with(test.values[0].bytes());
    case kNotStartsWith: return !value.bytes().starts_with(test.values[0].bytes());
    default: return test.op == kNotNull;
  }
  // clang-format on
}

Predicate RandomPredicate(RandomTables& random, const TableMetadata& table) {
  if (random.OneIn(4)) {
    std::vector<Predicate> both = {RandomPredicate(random, table), RandomPredicate(random, table)};
    return random.OneIn(2) ? AllOf(both) : AnyOf(both);
  }
  const Field& leaf = *random.Leaf(table).back();
  std::vector ops = {kIsNull, kLess, kLessOrEqual, kIn};
  if (leaf.type.kind == Type::Kind::kString) ops.push_back(kStartsWith);
  const Predicate::Op op = random.Pick(ops);
  Row values(op == kIsNull ? 0 : op == kIn ? 1 + random.Below(3) : 1);
  for (Literal& value : values) value = random.Pick(EdgeValues(leaf.type));
  return Test(leaf.id, random.OneIn(2) ? op : Opposite(op), values);
}

// Storage for files of which only the metrics matter.
class Void final : public FileIO {
  struct File final : OutputFile {
    void Append(std::string_view /*bytes*/) override {}
    void Close() override {}
  };

  std::shared_ptr<InputFile> Open(const std::string& path) override { throw NotFound("{}", path); }
  std::unique_ptr<OutputFile> Create(const std::string& /*path*/) override {
    return std::make_unique<File>();
  }
  void Delete(const std::string& /*path*/) override {}
  std::vector<std::string> List(const std::string& /*folder*/) override { return {}; }
};

TEST(Pruning, NoneAndAllAreTrueOfRandomFilesAndManifests) {
  std::map<Match, int> for_files;
  std::map<Match, int> for_manifests;
  for (const uint64_t seed : Seeds(150)) {
    SCOPED_TRACE("BERGY_SEED=" + std::to_string(seed));
    RandomTables random(seed);
    const TableDefinition definition = random.Definition();
    TableMetadata table = MakeTable(definition.columns, {}, definition.properties);
    PendingFiles pending(std::make_shared<Void>());
    std::vector<std::pair<ContentFile, std::vector<Row>>> files;
    std::vector<std::pair<ManifestFile, std::vector<Row>>> manifests;
    for (int commit = 0; commit < 6; ++commit) {
      table = Apply(table, random.Evolution(table));
      ManifestEncoder encoder(table, table.default_spec_id, ManifestContent::kData, 1);
      std::vector<Row> all;
      for (const auto& [partition, rows] : random.Rows(table)) {
        files.emplace_back(WriteRows(table, pending, rows).at(0), rows);
        ASSERT_EQ(files.back().first.partition, partition);
        encoder.Add({.file = files.back().first});
        all.insert(all.end(), rows.begin(), rows.end());
      }
      manifests.emplace_back(encoder.Finish().manifest, all);
    }
    for (int i = 0; i < 60; ++i) {
      const Predicate predicate = RandomPredicate(random, table);
      const FileFilter filter(predicate, table);
      const auto check = [&](Match match, const std::vector<Row>& rows) {
        for (const Row& row : rows) {
          EXPECT_TRUE(match == kSome || Holds(predicate, table, row) == (match == kAll))
              << "predicate " << i << " on " << testing::PrintToString(row);
        }
        return match;
      };
      for (const auto& [file, rows] : files) ++for_files[check(filter.Test(file), rows)];
      for (const auto& [list, rows] : manifests) ++for_manifests[check(filter.Test(list), rows)];
    }
  }
  for (const Match proof : {kNone, kAll}) {
    EXPECT_GT(for_files[proof], for_files[kSome] / 4);
    EXPECT_GT(for_manifests[proof], for_manifests[kSome] / 50);
  }
}

// Spec 0 is by p, 1 by nothing, and 2 by q.
class Deletes : public testing::Test {
 protected:
  using Names = std::vector<std::string>;

  Deletes() {
    table_ = Apply(table_, EvolveSpec(table_, {.drop = By("p")}));
    table_ = Apply(table_, EvolveSpec(table_, {.add = By("q")}));
  }

  ContentFile& Add(FileContent content, std::string path, int64_t sequence, Partition partition) {
    ContentFile file = DataFile(std::move(path), 1, std::move(partition));
    file.content = content;
    return deletes_.emplace_back(EntryStatus::kAdded, 1, sequence, sequence, file).file;
  }

  void AddVector(std::string path, int64_t sequence, std::string data_file) {
    ContentFile& file = Add(FileContent::kPositionDeletes, std::move(path), sequence, one_);
    file.format = kPuffin;
    file.referenced_data_file = std::move(data_file);
  }

  // For a data file with data sequence number 5 and file sequence number 9.
  Names For(std::string path, Partition partition) const {
    const ManifestEntry data{EntryStatus::kExisting, 1, 5, 9, DataFile(path, 1, partition)};
    Names names;
    for (const SharedEntry& entry : DeleteIndex(table_, deletes_).DeletesFor(data)) {
      names.push_back(entry->file.path);
    }
    std::ranges::sort(names);
    return names;
  }

  TableMetadata table_ = MakeTable({Column("p", "int"), Column("q", "int")}, {By("p")});
  const Partition one_{0, {1}};
  std::vector<ManifestEntry> deletes_;
};

TEST_F(Deletes, PositionsApplyFromTheDataSequenceNumberAndEqualitiesAfterIt) {
  for (const int sequence : {4, 6, 5}) {
    Add(FileContent::kPositionDeletes, "position" + std::to_string(sequence), sequence, one_);
    Add(FileContent::kEqualityDeletes, "equality" + std::to_string(sequence), sequence, one_);
  }
  AddVector("vector5", 5, "b");
  AddVector("vector4", 4, "c");
  EXPECT_EQ(For("a", one_), (Names{"equality6", "position5", "position6"}));
  EXPECT_EQ(For("b", one_), (Names{"equality6", "vector5"}));
  EXPECT_EQ(For("c", one_), For("a", one_));
}

TEST_F(Deletes, EqualitiesKeepToTheirPartitionAndSpecUnlessUnpartitioned) {
  Add(FileContent::kEqualityDeletes, "one", 6, one_);
  Add(FileContent::kEqualityDeletes, "null", 6, {0, {Literal()}});
  Add(FileContent::kEqualityDeletes, "global", 6, {1});
  Add(FileContent::kPositionDeletes, "unpartitioned", 6, {1});
  EXPECT_EQ(For("a", one_), (Names{"global", "one"}));
  EXPECT_EQ(For("a", {0, {2}}), Names{"global"});
  EXPECT_EQ(For("a", {2, {1}}), Names{"global"});
  EXPECT_EQ(For("a", {0, {Literal()}}), (Names{"global", "null"}));
  EXPECT_EQ(For("a", {1}), (Names{"global", "unpartitioned"}));
}

TEST_F(Deletes, ThoseThatNameOneFileApplyToNoOther) {
  Add(FileContent::kPositionDeletes, "named", 6, one_).referenced_data_file = "a";
  Add(FileContent::kPositionDeletes, "bounded", 6, one_).metrics = {
      {.id = kDeletedFileId, .lower = "b", .upper = "b"}};
  EXPECT_EQ(For("a", one_), Names{"named"});
  EXPECT_EQ(For("b", one_), Names{"bounded"});
  EXPECT_EQ(For("c", one_), Names{});
}

TEST_F(Deletes, TwoVectorsForOneFileAreCorrupt) {
  AddVector("first", 5, "a");
  AddVector("second", 6, "a");
  EXPECT_ERROR(For("a", one_), kCorrupt, "more than one deletion vector");
}

}  // namespace
}  // namespace bergy
