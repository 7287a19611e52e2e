// A flipped bit gives the right rows or an error that names the file. See also test_damage.py.

#include <gmock/gmock.h>

#include <fstream>

#include "built_table.h"
#include "iceberg/codec/avro.h"
#include "iceberg/io/location.h"
#include "iceberg/io/reading/parquet_pages.h"
#include "iceberg/io/reading/seal.h"

namespace bergy {
namespace {

struct BytesFile final : InputFile {
  explicit BytesFile(std::string_view whole) : bytes(whole) {}

  int64_t size() const override { return std::ssize(bytes); }
  void ReadAt(int64_t offset, std::span<char> out) const override {
    bytes_read += bytes.copy(out.data(), out.size(), offset);
  }

  std::string_view bytes;
  mutable size_t bytes_read = 0;
};

// Calls `use` with a copy of `bytes` for every `step`th bit, in which that bit is flipped.
void ForEachFlip(std::string bytes, size_t step, const std::function<void(std::string_view)>& use) {
  for (size_t bit = 0; bit < 8 * bytes.size() && !testing::Test::HasFailure(); bit += step) {
    SCOPED_TRACE(fmt::format("bit {} of byte {} of {}", bit % 8, bit / 8, bytes.size()));
    const auto mask = static_cast<char>(1 << bit % 8);
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ mask);
    use(bytes);
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ mask);
  }
}

struct Storage {
  const char* name;
  const char* format;
  const char* properties;
};

class Flips : public BuiltTable, public testing::WithParamInterface<Storage> {
 protected:
  void SetUp() override {
    Run(fmt::format(
        "CREATE TABLE t (id BIGINT, s STRING, a ARRAY<INT>) USING {} TBLPROPERTIES ({});"
        "INSERT INTO t SELECT id * id, string(id % 3), array(int(id)) FROM range(60)",
        GetParam().format, GetParam().properties));
    data_ = DataFiles().at(0);
  }

  // `flips` are spread over the file, and an odd step reaches each of a byte's bits.
  void ExpectRightOrNamed(const std::string& path, const Lines& queries, size_t flips) {
    const std::string bytes = LocalFileIO()->ReadFile(path);
    const auto store = [&](std::string_view stored) {
      std::ofstream(NormalForm(path), std::ios::binary | std::ios::in) << stored;
    };
    std::map<std::string, Lines> right;
    for (const std::string& query : queries) right[query] = Run(query);
    size_t refused = 0;
    ForEachFlip(bytes, (8 * bytes.size() / flips) | 1, [&](std::string_view damaged) {
      store(damaged);
      for (const auto& [query, rows] : right) {
        try {
          EXPECT_EQ(Run(query), rows) << query;
        } catch (const Error& error) {
          EXPECT_THAT(error.what(), testing::HasSubstr(path));
          ++refused;
        }
      }
    });
    EXPECT_GT(refused, flips / 2);
    store(bytes);
  }

  ContentFile data_;
};

INSTANTIATE_TEST_SUITE_P(
    Stored, Flips,
    testing::Values(
        Storage{"parquet", "parquet", "'format-version'='2'"},
        Storage{"parquet_pages", "parquet",
                "'write.parquet.compression-codec'='uncompressed', "
                "'write.parquet.page-row-limit'='20', 'write.parquet.row-group-size-bytes'='1000', "
                "'write.parquet.bloom-filter-enabled.column.id'='true'"},
        Storage{"parquet_v2", "parquet",
                "'write.parquet.page-version'='v2', 'write.parquet.compression-codec'='snappy'"},
        Storage{"orc", "orc", "'format-version'='2'"},
        Storage{"orc_plain", "orc", "'write.orc.compression-codec'='none'"},
        Storage{"avro", "avro", "'format-version'='2'"},
        Storage{"avro_zstd", "avro", "'write.avro.compression-codec'='zstd'"},
        Storage{"avro_snappy", "avro", "'write.avro.compression-codec'='snappy'"}),
    [](const auto& test) { return test.param.name; });

TEST_P(Flips, InADataFile) {
  ExpectRightOrNamed(data_.path, {"SELECT * FROM t", "SELECT s FROM t WHERE id = 2500"}, 100);
}

TEST_P(Flips, InDeleteFiles) {
  const std::vector<ContentFile> deletes = {PositionDeletes({{data_, {1, 5, 30, 59}}}),
                                            EqualityDeletes({"id"}, {{int64_t{4}}, {int64_t{9}}})};
  CommitDeletes(deletes);
  for (const ContentFile& file : deletes) ExpectRightOrNamed(file.path, {"SELECT id FROM t"}, 30);
}

using Checksums = BuiltTable;

TEST_F(Checksums, ASealCoversEveryBitButThoseThatLocateIt) {
  Run("CREATE TABLE t (id BIGINT, s STRING)"
      " TBLPROPERTIES ('write.parquet.bloom-filter-enabled.column.id'='true');"
      "INSERT INTO t VALUES (1, 'a'), (2, NULL);"
      "ALTER TABLE t SET TBLPROPERTIES ('write.format.default'='orc'); INSERT INTO t SELECT * FROM "
      "t");
  for (const ContentFile& file : DataFiles()) {
    const std::string bytes = LocalFileIO()->ReadFile(file.path);
    const size_t locator = file.format == kParquet ? 8 : static_cast<uint8_t>(bytes.back()) + 1;
    ASSERT_NE(OpenSealed(BytesFile(bytes), file.format), nullptr);
    VerifySealed(BytesFile(bytes), file.format);
    ForEachFlip(bytes, 1, [&](std::string_view damaged) {
      if (!damaged.ends_with(bytes.substr(bytes.size() - locator))) return;
      EXPECT_ERROR(VerifySealed(BytesFile(damaged), file.format), kCorrupt, "damaged");
    });
  }
}

TEST_F(Checksums, AReadOfAnyShapeIsVerified) {
  std::string data;
  std::string entries;
  for (const size_t length : {20, 1000, 30, 600}) {
    entries += SealEntry(std::string(length, static_cast<char>(length)));
    data.append(length, static_cast<char>(length));
  }
  const std::string tail("\0\0\0\0PAR1", 8);
  std::string bytes = data + MakeSeal(entries, tail) + tail;
  const BytesFile file(bytes);
  const auto read = [&](int64_t offset, int64_t length) {
    return OpenSealed(file, kParquet)->Read(offset, length);
  };
  bytes[500] = 'x';
  using Range = std::pair<int64_t, int64_t>;
  for (const auto& [offset, length] : {Range{20, 1000}, {20, 1}, {1019, 2}, {0, 300}, {19, 2}})
    EXPECT_ERROR(read(offset, length), kCorrupt, "bytes 20 to 1019 fail");
  for (const auto& [offset, length] : {Range{0, 20}, {0, kHeaderPeek}, {1021, 100}, {1600, 60}})
    EXPECT_EQ(read(offset, length), bytes.substr(offset, length));

  // A peek at a header, and then its body, take nothing more from storage.
  const auto sealed = OpenSealed(file, kParquet);
  file.bytes_read = 0;
  sealed->Read(1020, kHeaderPeek);
  sealed->Read(1050, 600);
  EXPECT_EQ(file.bytes_read, kHeaderPeek + 600);

  const std::string shorter = bytes.substr(1);
  EXPECT_ERROR(OpenSealed(BytesFile(shorter), kParquet), kCorrupt, "lost or gained bytes");
}

TEST_F(Checksums, APageHeaderIsParsedWholeOrNotAtAll) {
  // Its type, two sizes, a checksum of -2, and a struct with a boolean, bytes and a list.
  const std::string bytes = Bytes("15 00 15 14 15 0A 15 03 1C 11 18 02 61 62 19 25 02 04 00 00");
  const PageHeader header = ParsePageHeader(bytes + "body").value();
  EXPECT_EQ(header.size, bytes.size());
  EXPECT_EQ(header.body_size, 5);
  EXPECT_EQ(header.crc, 0xFFFFFFFE);
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(ParsePageHeader(bytes.substr(0, size)));
  EXPECT_FALSE(ParsePageHeader(std::string(100'000, '\x1C')));
}

TEST_F(Checksums, NoFlipInAManifestOrItsListGoesUnseen) {
  Run("CREATE TABLE t AS SELECT 1 AS id");
  for (const char* query :
       {"SELECT path FROM t.manifests", "SELECT manifest_list FROM t.snapshots"}) {
    ForEachFlip(LocalFileIO()->ReadFile(sql_.Value(query)), 7, [](std::string_view damaged) {
      const auto parse = [&] {
        const avro::FileReader file(damaged);
        file.ForEachRecord([&](avro::Decoder& in) { in.Skip(file.schema()); });
      };
      EXPECT_ERROR(parse(), kCorrupt, "");
    });
  }
}

}  // namespace
}  // namespace bergy
