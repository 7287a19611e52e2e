// The lexer, the translator, and the grammar of columns and transforms. No statement is run.

#include <filesystem>
#include <fstream>
#include <set>

#include "exec/ddl/definitions.h"
#include "exec/translator/translator.h"
#include "harness.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy::fuzz {
namespace {

using namespace exec;  // NOLINT(google-build-using-namespace)

// Every name is a table with the same two columns.
class AnyTable final : public Resolver {
 public:
  std::string Source(const Name& /*name*/, const TimeTravel& /*travel*/) override { return "t()"; }
  bool IsTable(const Name& name) override { return name.parts.size() < 3; }
  std::string Now() const override { return "now()"; }
  std::string CurrentCatalog() const override { return "c"; }
  std::string CurrentNamespace() const override { return "n"; }
  std::string ReadFiles(const FileCall& /*call*/) override { return "f()"; }

  std::optional<std::vector<TypedColumn>> ColumnsOf(const std::string& query) override {
    if (query.size() % 8 == 0) return std::nullopt;
    return {{{"id", "INTEGER"}, {"s", query.size() % 2 == 0 ? "VARCHAR" : "BIGINT"}}};
  }
};

void ParseColumn(TokenStream& in) {
  const Field field = ParseField(in, "c");
  const std::string printed = SqlFieldDefinition(field);
  Expect("a column parses as it is printed: " + printed, [&] {
    TokenStream again(printed, 0);
    return ParseField(again, "c") == field && again.AtEnd();
  });
}

}  // namespace

// The one-line queries of the SQL tests.
std::vector<std::string> Seeds() {
  std::set<std::string> seeds = {
      "STRUCT<a: ARRAY<MAP<STRING, DECIMAL(9, 2)>> NOT NULL COMMENT 'x', `b c` FIXED(3)>",
      "GEOGRAPHY(4326, karney)", "bucket(16, a.b) DESC NULLS FIRST", "('k' = 'v', a.b = 1)"};
  for (const auto& entry : std::filesystem::directory_iterator(BERGY_SOURCE_DIR "/tests/sql")) {
    std::ifstream script(entry.path());
    for (std::string line; std::getline(script, line);) {
      if (line.starts_with("SELECT") || line.starts_with("WITH")) seeds.insert(line);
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
  AnyTable names;
  attempt([&](TokenStream& in) {
    Translator translator(in, names);
    translator.AtQuery() ? translator.Query() : translator.Condition();
  });
  attempt(ParseColumn);
  attempt(ParseSortTerm);
  attempt(&TokenStream::PropertyList);
}

}  // namespace bergy::fuzz
