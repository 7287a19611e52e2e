// Avro data files, into DuckDB's vectors. An input is a whole file, or else a schema on one line, a
// count in one byte, and that many records.

#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>

#include "duck/readers/format_reader.h"
#include "harness.h"
#include "iceberg/codec/avro.h"
#include "iceberg/codec/avro_schema.h"

namespace bergy::fuzz {
namespace {

class MemoryFile final : public InputFile {
 public:
  explicit MemoryFile(std::string bytes) : bytes_(std::move(bytes)) {}

  int64_t size() const override { return std::ssize(bytes_); }

  void ReadAt(int64_t offset, std::span<char> out) const override {
    if (offset < 0 || std::ssize(out) > size() - offset) throw Corrupt("the file ends first");
    bytes_.copy(out.data(), out.size(), offset);
  }

 private:
  std::string bytes_;
};

std::string Framed(std::string_view input, std::optional<Codec> codec = std::nullopt) {
  const size_t end = input.find('\n');
  if (end == std::string_view::npos || end + 1 == input.size()) return std::string(input);
  avro::FileWriter file(std::string(input.substr(0, end)), {}, size_t{1} << 20, {codec});
  for (int i = 1; i < input[end + 1]; ++i) file.NextRecord();
  file.NextRecord() += input.substr(end + 2);
  return std::move(file).Finish();
}

}  // namespace

std::vector<std::string> Seeds() {
  using namespace std::string_literals;
  const auto seed = [](const Json& type, const std::string& value) {
    const Json field = {{"name", "c"}, {"field-id", 1}, {"type", Json::array({"null", type})}};
    const Json record = {{"type", "record"}, {"name", "r"}, {"fields", Json::array({field})}};
    return Dump(record) + "\n\3\2" + value + "\0\2"s + value;
  };
  const auto of = [](Type type) {
    std::vector<Field> fields = {{{}, "c", std::move(type)}};
    int32_t last_id = 0;
    AssignIds(fields, last_id);
    return avro::ValueType(fields[0]);
  };
  std::vector<std::string> seeds;
  for (const auto& [type, value] : {std::pair{"boolean", "\1"s},
                                    {"int", "\4"},
                                    {"float", "abcd"},
                                    {"double", "abcdefgh"},
                                    {"decimal(4,2)", "\1\2"},
                                    {"date", "\4"},
                                    {"time", "\4"},
                                    {"timestamp_ns", "\4"},
                                    {"string", "\4hi"},
                                    {"uuid", "0123456789abcdef"}}) {
    seeds.push_back(seed(of(ParseTypeName(type)), value));
  }
  const Type number = ParseTypeName("long");
  seeds.push_back(seed(of(ListType(StructType({{{}, "x", number}}))), "\2\2\2\6\0"s));
  seeds.push_back(seed(of(MapType(number, ListType(number))), "\2\2\2\2\2\6\0\0"s));
  seeds.push_back(seed(of(MapType(ParseTypeName("string"), number)), "\2\2k\2\6\0"s));
  seeds.push_back(
      seed({{"type", "enum"}, {"name", "e"}, {"symbols", Json::array({"a", "b"})}}, "\2"));
  for (const Codec codec : {Codec::kDeflate, Codec::kSnappy, Codec::kZstd}) {
    seeds.push_back(Framed(seeds[1], codec));
  }
  return seeds;
}

void Parse(std::string_view input) {
  static duckdb::DuckDB database;
  static const duckdb::Connection connection(database);
  const auto file =
      std::make_shared<MemoryFile>(input.starts_with("Obj") ? std::string(input) : Framed(input));
  ReadCounts counts;
  const auto reader = OpenAvro({*connection.context, "f", file, {}, 0, counts});
  duckdb::vector<LogicalType> types;
  for (const FileColumn& column : reader->Columns()) types.push_back(column.type);
  types.emplace_back(LogicalTypeId::BIGINT);
  std::vector<duckdb::ColumnIndex> all;
  while (all.size() < types.size()) all.emplace_back(all.size());
  reader->Select(all);
  duckdb::DataChunk rows;
  rows.Initialize(duckdb::Allocator::DefaultAllocator(), types);
  for (const auto cursor = reader->Start(0, reader->parts()); cursor->Decode(rows); rows.Reset()) {
    // This follows every offset and pointer that the reader has set.
    duckdb::DataChunk copy;
    copy.Initialize(duckdb::Allocator::DefaultAllocator(), types);
    rows.Copy(copy);
  }
}

}  // namespace bergy::fuzz
