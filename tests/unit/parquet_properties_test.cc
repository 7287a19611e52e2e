#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <set>

#include "writer_fixture.h"

namespace bergy {
namespace {

// The types of the first column's pages, in the first row group.
std::vector<parquet::PageType::type> Pages(const ContentFile& file) {
  const auto reader = OpenParquet(file);
  const auto pages = reader->RowGroup(0)->GetColumnPageReader(0);
  std::vector<parquet::PageType::type> types;
  while (const auto page = pages->NextPage()) types.push_back(page->type());
  return types;
}

TEST_F(Writer, UsesEachCodec) {
  using arrow::Compression;
  const std::vector<Row> rows = Numbers(100, 7);
  for (const auto& [name, codec] : {std::pair{"zstd", Compression::ZSTD},
                                    {"GZIP", Compression::GZIP},
                                    {"snappy", Compression::SNAPPY},
                                    {"lz4", Compression::LZ4},
                                    {"lz4_raw", Compression::LZ4},
                                    {"brotli", Compression::BROTLI},
                                    {"uncompressed", Compression::UNCOMPRESSED}}) {
    const ContentFile file = WriteColumn("long", rows, {{"write.parquet.compression-codec", name}});
    EXPECT_EQ(Footer(file)->RowGroup(0)->ColumnChunk(0)->compression(), codec) << name;
    ExpectRows(file, fields(), rows);
  }
}

TEST_F(Writer, UsesOrRefusesACompressionLevel) {
  const auto size = [&](const char* codec, const char* level) {
    return WriteColumn("long", Numbers(20000, 20000),
                       {{"write.parquet.compression-codec", codec},
                        {"write.parquet.compression-level", level}})
        .size;
  };
  EXPECT_LT(size("zstd", "9"), size("zstd", "-100"));
  EXPECT_ERROR(size("gzip", "10"), kInvalid, "write.parquet.compression-level");
  EXPECT_ERROR(size("snappy", "1"), kInvalid, "write.parquet.compression-level");
}

TEST_F(Writer, PagesFollowTheProperties) {
  using Type = parquet::PageType;
  const std::vector<Row> rows = Numbers(1000, 1000);
  EXPECT_EQ(Pages(WriteColumn("long", rows)), std::vector{Type::DATA_PAGE});
  EXPECT_EQ(Pages(WriteColumn("long", rows, {{"write.parquet.page-row-limit", "250"}})),
            std::vector(4, Type::DATA_PAGE));
  const ContentFile v2 = WriteColumn("long", rows, {{"write.parquet.page-version", "v2"}});
  EXPECT_EQ(Pages(v2), std::vector{Type::DATA_PAGE_V2});
  ExpectRows(v2, fields(), rows);
  const size_t small =
      Pages(WriteColumn("long", rows, {{"write.parquet.page-size-bytes", "1000"}})).size();
  EXPECT_GE(small, 6);
  EXPECT_LE(small, 9);
}

TEST_F(Writer, BooleansArePlainEvenInVersionTwoPages) {
  const auto footer =
      Footer(WriteColumn("boolean", {{Literal(true)}}, {{"write.parquet.page-version", "v2"}}));
  EXPECT_EQ(footer->RowGroup(0)->ColumnChunk(0)->encoding_stats().at(0).encoding,
            parquet::Encoding::PLAIN);
}

TEST_F(Writer, PagesHaveChecksums) {
  const ContentFile file =
      WriteColumn("string", {{"needle"}}, {{"write.parquet.compression-codec", "uncompressed"}});
  std::string bytes = LocalFileIO()->ReadFile(file.path);
  bytes[3 + file.metrics.at(0).size.value()] ^= 1;
  files_.WriteFile(file.path + ".bad", bytes);
  EXPECT_EQ(Pages(file).size(), 1);
  EXPECT_THROW(Pages({.path = file.path + ".bad"}), parquet::ParquetException);
}

TEST_F(Writer, DictionariesAreForValuesThatRepeatUnlessThePropertiesSayOtherwise) {
  const std::string enabled = "write.parquet.dict-encoding-enabled.column.c";
  const auto encodings = [&](int64_t distinct, Properties properties) {
    const ContentFile file = WriteColumn("long", Numbers(5000, distinct), std::move(properties));
    ExpectRows(file, fields(), Numbers(5000, distinct));
    const auto footer = Footer(file);
    const auto chunk = footer->RowGroup(0)->ColumnChunk(0);
    std::set<std::string> found;
    for (const auto& pages : chunk->encoding_stats()) {
      if (pages.page_type == parquet::PageType::DICTIONARY_PAGE) continue;
      found.insert(parquet::EncodingToString(pages.encoding));
    }
    return found;
  };
  using Names = std::set<std::string>;
  EXPECT_EQ(encodings(100, {}), Names{"RLE_DICTIONARY"});
  EXPECT_EQ(encodings(5000, {}), Names{"PLAIN"});
  EXPECT_EQ(encodings(100, {{enabled, "false"}}), Names{"PLAIN"});
  EXPECT_EQ(encodings(5000, {{enabled, "true"}}), Names{"RLE_DICTIONARY"});
  EXPECT_EQ(encodings(2000, {{"write.parquet.dict-size-bytes", "100"}}),
            (Names{"PLAIN", "RLE_DICTIONARY"}));
}

TEST_F(Writer, ParquetStatisticsCanBeTurnedOffWithoutLosingMetrics) {
  Define({Column("l", ListType(ParseTypeName("int"))), Column("a", "int"), Column("b", "int")}, {},
         {{"write.parquet.stats-enabled.column.l.element", "false"},
          {"write.parquet.stats-enabled.column.a", "false"}});
  const ContentFile file = Write({{Nested({1}), 2, -3}, {kNull, 2, kNull}, {kNull, 2, 4}}).at(0);
  const auto footer = Footer(file);
  EXPECT_FALSE(footer->RowGroup(0)->ColumnChunk(0)->is_stats_set());
  EXPECT_FALSE(footer->RowGroup(0)->ColumnChunk(1)->is_stats_set());
  const auto kept = footer->RowGroup(0)->ColumnChunk(2)->encoded_statistics();
  EXPECT_EQ(kept->min() + kept->max(), LittleEndianBytes(-3) + LittleEndianBytes(4));
  EXPECT_EQ(kept->null_count, 1);
  EXPECT_EQ(MetricsOf(file, "a").lower, LittleEndianBytes(2));
}

TEST_F(Writer, ParquetHasTheBoundsOfStringsAndCutsLongOnesShort) {
  Define({Column("a", "string"), Column("b", "string"), Column("c", "string")});
  const std::string stem = "a long common start ";
  const auto footer = Footer(Write({{stem + "\xC3\xA9", std::string(600, 'z'), kNull},
                                    {stem + "z", std::string(), kNull},
                                    {stem, std::string("y"), kNull},
                                    {kNull, kNull, kNull}})
                                 .at(0));
  const auto of = [&](int column) {
    return *footer->RowGroup(0)->ColumnChunk(column)->encoded_statistics();
  };
  EXPECT_EQ(of(0).min(), stem);
  EXPECT_EQ(of(0).max(), stem + "\xC3\xA9");
  EXPECT_EQ(of(0).null_count, 1);
  EXPECT_EQ(of(0).is_max_value_exact, true);
  EXPECT_EQ(of(1).max(), std::string(63, 'z') + '{');
  EXPECT_EQ(of(1).is_max_value_exact, false);
  EXPECT_FALSE(of(2).has_min);
  EXPECT_EQ(of(2).null_count, 4);
}

TEST_F(Writer, ThreadsThatShareTheColumnsOfAGroupWriteTheSameFile) {
  Define({Column("a", "long"), Column("l", ListType(ParseTypeName("int"))), Column("s", "string"),
          Column("d", "double")});
  std::vector<Row> rows;
  for (int64_t i = 0; i < 40'000; ++i) rows.push_back({i, Nested({i % 5}), std::to_string(i), 0.5});
  const ContentFile shared = Write(rows, 40'000).at(0);
  ExpectRows(shared, fields(), rows);
  TableWriter writer(table_, files_, {});
  writer.Write(MakeBatch(fields(), rows));
  const ContentFile alone = writer.Finish().at(0);
  EXPECT_TRUE(LocalFileIO()->ReadFile(shared.path) == LocalFileIO()->ReadFile(alone.path));
  EXPECT_EQ(shared.metrics, alone.metrics);
}

TEST_F(Writer, EachRowGroupKeepsItsPlaceAndItsBloomFilter) {
  const std::vector<Row> rows = Numbers(20000, 20000);
  const ContentFile file = WriteColumn("long", rows,
                                       {{"write.parquet.row-group-size-bytes", "16000"},
                                        {"write.parquet.bloom-filter-enabled.column.c", "true"}});
  ExpectRows(file, fields(), rows);
  const auto reader = OpenParquet(file);
  ASSERT_GT(file.split_offsets.size(), 2);
  ASSERT_EQ(reader->metadata()->num_row_groups(), file.split_offsets.size());
  int64_t first = 0;
  for (int i = 0; i < reader->metadata()->num_row_groups(); ++i) {
    const auto group = reader->metadata()->RowGroup(i);
    EXPECT_EQ(group->file_offset(), file.split_offsets[i]);
    EXPECT_LE(group->total_compressed_size(), 16000);
    EXPECT_EQ(group->ColumnChunk(0)->encoded_statistics()->min(), LittleEndianBytes(first));
    const auto filter = reader->GetBloomFilterReader().RowGroup(i)->GetColumnBloomFilter(0);
    const int64_t end = first + group->num_rows();
    int64_t own = 0;
    int64_t others = 0;
    for (int64_t n = 0; n < 20000; ++n) {
      if (filter->FindHash(filter->Hash(n))) ++(n >= first && n < end ? own : others);
    }
    EXPECT_EQ(own, group->num_rows());
    EXPECT_LT(others, 400);
    first = end;
  }
}

TEST_F(Writer, BloomFilterSizesFollowTheProperties) {
  const auto size = [&](const std::string& key, const char* value) {
    const ContentFile file = WriteColumn("long", Numbers(10000, 10000),
                                         {{"write.parquet.bloom-filter-enabled.column.c", "true"},
                                          {"write.parquet.bloom-filter-" + key, value}});
    const auto reader = OpenParquet(file);
    return reader->GetBloomFilterReader().RowGroup(0)->GetColumnBloomFilter(0)->GetBitsetSize();
  };
  EXPECT_EQ(size("fpp.column.c", "0.01"), 16384);
  EXPECT_EQ(size("fpp.column.c", "0.00001"), 65536);
  EXPECT_EQ(size("ndv.column.c", "1000"), 2048);
  EXPECT_EQ(size("max-bytes", "5000"), 4096);
  const ContentFile flags = WriteColumn("boolean", {{Literal(true)}},
                                        {{"write.parquet.bloom-filter-enabled.column.c", "true"}});
  EXPECT_FALSE(Footer(flags)->RowGroup(0)->ColumnChunk(0)->bloom_filter_offset());
}

}  // namespace
}  // namespace bergy
