#pragma once

#include <arrow/type_fwd.h>
#include <gtest/gtest.h>

#include <functional>
#include <limits>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/workers.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/evolve/definition.h"
#include "iceberg/spec/table_metadata.h"

// Expects `statement` to throw an Error with the code, such as kInvalid, and the text within it.
#define EXPECT_ERROR(statement, code, substring)               \
  EXPECT_TRUE(::bergy::Throws([&] { statement; },              \
                              [] {                             \
                                using enum ::bergy::ErrorCode; \
                                return code;                   \
                              }(),                             \
                              substring))

namespace bergy {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

testing::AssertionResult Throws(const std::function<void()>& work, ErrorCode code,
                                std::string_view substring);

using Parser = std::function<void(std::string_view)>;

// Expects kCorrupt for each prefix of `bytes` but the whole.
void ExpectEveryTruncationIsCorrupt(std::string_view bytes, const Parser& parse);

// Parses `tries` copies of `bytes`, each with one to three bytes changed, the same in every run.
// Returns how many gave an Error: where there is no checksum, some damage is just other data.
int CountRefusedDamage(std::string_view bytes, int tries, const Parser& parse);

// Within the files that other engines wrote, which lie beside the source tree if they are there.
std::string CorpusPath(std::string_view name);

// How GoogleTest shows a value.
void PrintTo(const Literal& value, std::ostream* out);

// A new folder, which goes with this object.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string location() const { return "file://" + path_; }

  // The paths of all files within it, at any depth, sorted.
  std::vector<std::string> Files() const;

 private:
  std::string path_;
};

// Workers that start a thread for each offer. The last copy to go waits for them.
Workers Threads(size_t count);

// "FF 0C" as two bytes.
std::string Bytes(std::string_view hex);

// A type is given by the spec's name, such as "decimal(9,2)", unless it is nested.
Field Column(std::string name, std::string_view type);
Field Column(std::string name, Type type);
Field Required(Field field);

// Such as By("s.at", "day") or By("id", "bucket[4]").
Term By(std::string_view column, std::string_view transform = "identity");

// A new table with no snapshots. The format version is 2 unless a property says otherwise.
TableMetadata MakeTable(std::vector<Field> columns, std::vector<Term> partitioning = {},
                        Properties properties = {}, std::string location = "file:///nowhere");

FieldId IdOfColumn(const TableMetadata& table, std::string_view dotted_name);

// A value of a struct, a list or a map.
Literal Nested(Literal::List values);

PositionSet Positions(const std::vector<int64_t>& positions);

using Row = std::vector<Literal>;
std::shared_ptr<arrow::RecordBatch> MakeBatch(const std::vector<Field>& fields,
                                              const std::vector<Row>& rows);

}  // namespace bergy
