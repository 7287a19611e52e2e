// The lexer and the parser. No statement is run.

#include <filesystem>
#include <fstream>
#include <set>

#include "harness.h"
#include "iceberg/spec/sql_spelling.h"
#include "spark/parser/statement.h"
#include "spark/parser/types.h"

namespace bergy::fuzz {
namespace {

using namespace spark;  // NOLINT(google-build-using-namespace)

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
  attempt(ParseStatement);
  attempt(ParseColumn);
  attempt(ParseSortTerm);
  attempt(&TokenStream::PropertyList);
}

}  // namespace bergy::fuzz
