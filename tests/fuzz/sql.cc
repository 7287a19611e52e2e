// The lexer, the parser and the analyzer. No statement is run.

#include <filesystem>
#include <fstream>
#include <set>

#include "harness.h"
#include "iceberg/spec/sql_spelling.h"
#include "spark/analyzer/analyzer.h"
#include "spark/parser/statement.h"
#include "spark/parser/types.h"

namespace bergy::fuzz {
namespace {

using namespace spark;  // NOLINT(google-build-using-namespace)

// Every name is that of one table, and there is no engine.
class OneTable final : public Environment {
 public:
  Source Read(const plan::Read& read, std::optional<int64_t> /*time*/) override {
    static const TableMetadata table = SampleTable(3);
    return {bound::RowsOf({table.schema().fields}), {}, read.name.parts};
  }

  std::optional<bound::Query> ReadFiles(const std::string&,
                                        const std::vector<NamedValue>&) override {
    return {};
  }
  bound::Query ReadFiles(const plan::ReadFiles&) override { throw Unsupported("no files"); }
  std::vector<Literal::List> RowsOf(const bound::Query&) override { return {}; }
  std::optional<bound::Query> Keep(const bound::Query&) override { return {}; }
  void Observe(const std::string&, plan::FrameId, const bound::Query&) override {}
  Expr Variable(const std::string&) override { return {}; }
  std::shared_ptr<const UserFunction> FindFunction(const std::string&) override { return {}; }
  void Enter(const UserFunction&, size_t, const std::function<void(Analyzer&)>&) override {}
  int64_t Now() const override { return 0; }
  Zone SessionZone() const override { return {}; }
  std::string CurrentCatalog() const override { return "local"; }
  std::string CurrentNamespace() const override { return "default"; }
  Literal Evaluate(const Expr&) override { throw Unsupported("there is no engine"); }
  std::optional<EngineFunction> FindEngineFunction(const std::string&) override { return {}; }
  std::optional<DataType> EngineType(const bound::Query&) override { return {}; }
  std::optional<std::vector<bound::Column>> EngineColumns(const bound::TableFunction&) override {
    return {};
  }
  void Repartition(int64_t) override {}
  void NoteCutTimestamp(size_t) override {}
};

void AnalyzeStatement(TokenStream& in) {
  const plan::Statement statement = ParseStatement(in);
  OneTable environment;
  if (const auto* query = std::get_if<plan::Relation>(&statement.command))
    Analyzer(environment).Query(*query);
}

void ParseColumn(TokenStream& in) {
  const Field field = ParseField(in, "c");
  const std::string printed = SqlFieldDefinition(field);
  Expect("a column parses as it is printed: " + printed, [&] {
    TokenStream again(printed, 0);
    return ParseField(again, "c") == field && again.AtEnd();
  });
}

}  // namespace

// The one-line statements of the SQL tests.
std::vector<std::string> Seeds() {
  std::set<std::string> seeds = {
      "STRUCT<a: ARRAY<MAP<STRING, DECIMAL(9, 2)>> NOT NULL COMMENT 'x', `b c` FIXED(3)>",
      "GEOGRAPHY(4326, karney)", "bucket(16, a.b) DESC NULLS FIRST", "('k' = 'v', a.b = 1)"};
  for (const auto& entry : std::filesystem::directory_iterator(BERGY_SOURCE_DIR "/tests/sql")) {
    std::ifstream script(entry.path());
    for (std::string line; std::getline(script, line);) {
      if (line.ends_with(';')) seeds.insert(line);
    }
  }
  return {seeds.begin(), seeds.end()};
}

void Parse(std::string_view input) {
  IsComplete(input);
  const TokenStream start(input, 0);
  const auto attempt = [&](const std::function<void(TokenStream&)>& parse) {
    TokenStream in = start;
    try {
      parse(in);
    } catch (const Error& error) {
      Expect("an error points into the text", [&] { return error.offset() <= input.size(); });
    }
  };
  attempt(AnalyzeStatement);
  attempt(ParseColumn);
  attempt(ParseSortTerm);
  attempt(&TokenStream::PropertyList);
}

}  // namespace bergy::fuzz
