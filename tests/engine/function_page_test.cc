#include <fstream>
#include <iterator>

#include "spark/analyzer/functions/calls.h"
#include "support.h"

namespace bergy {
namespace {

TEST(FunctionPage, ListsWhatTheTablesHave) {
  std::string table = "| Group | Functions |\n|---|---|\n";
  for (const auto& [title, names] : spark::SupportedFunctions()) {
    table += "| " + title + " |";
    for (const std::string& name : names) {
      if (name[0] >= 'a' && name[0] <= 'z') table += " `" + name + '`';
    }
    table += " |\n";
  }
  std::ifstream file(BERGY_SOURCE_DIR "/docs/functions.md");
  const std::string page(std::istreambuf_iterator<char>(file), {});
  EXPECT_NE(page.find(table + '\n'), std::string::npos) << "the page must have:\n" << table;
}

}  // namespace
}  // namespace bergy
