#include "frontends/cli/completion.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "iceberg/evolve/layout_change.h"
#include "spark/parser/token_stream.h"
#include "spark/plan/keywords.h"

namespace bergy::cli {
namespace {

constexpr std::string_view kBeforeTables =
    "FROM|JOIN|INTO|UPDATE|TABLE|OVERWRITE|USING|DESCRIBE|USE";

// One column of a statement's result; nothing if it fails.
class Lister final : public Output {
 public:
  Lister(Session& session, const std::string& sql, size_t column) : column_(column) {
    try {
      session.Execute(sql, *this);
    } catch (const Error&) {
      values.clear();
    }
  }

  CellFormat format() const override { return CellFormat::kText; }
  void Begin(const std::vector<ResultColumn>& /*columns*/) override {}
  void Row(Cells cells) override { values.push_back(cells[column_].value_or("")); }
  void End() override {}
  void Statement(std::string_view /*text*/) override {}
  void Status(const std::string& /*message*/) override {}

  std::vector<std::string> values;

 private:
  size_t column_;
};

bool IsNamePart(char c) {
  return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

// What the other words of a statement say about the one that is being typed.
struct Surroundings {
  bool wants_table = false;
  std::vector<std::string> tables;
};

Surroundings Look(std::string_view statement, size_t start) {
  Surroundings found;
  try {
    for (spark::TokenStream in(statement, 0); !in.AtEnd();) {
      const bool is_before = in.offset() < start;
      const bool opens = in.AcceptAny(kBeforeTables).has_value();
      if (is_before) found.wants_table = opens;
      if (!opens) {
        in.Take();
      } else if (in.AtIdentifier() && in.offset() != start) {
        if (in.offset() < start) found.wants_table = false;
        found.tables.push_back(in.DottedName().ToString());
      }
    }
  } catch (const Error&) {
    return found;  // the statement is only half written
  }
  return found;
}

}  // namespace

Completion Complete(Session& session, std::string_view statement, size_t cursor) {
  size_t start = cursor;
  while (start > 0 && IsNamePart(statement[start - 1])) --start;
  size_t name_start = start;
  while (name_start > 0 &&
         (IsNamePart(statement[name_start - 1]) || statement[name_start - 1] == '.'))
    --name_start;
  const std::string typed(statement.substr(start, cursor - start));
  const std::string parent(
      statement.substr(name_start, std::max(start - name_start, size_t{1}) - 1));
  std::set<std::string> words;
  const auto offer = [&](const std::string& word, const std::string& shown) {
    if (Lower(word).starts_with(Lower(typed))) words.insert(shown);
  };
  const auto offer_all = [&](const std::string& sql, size_t column, const char* ending) {
    for (const std::string& name : Lister(session, sql, column).values) {
      const std::string last = *ending == '.' ? name.substr(name.rfind('.') + 1) : name;
      offer(last, QuoteName(last) + ending);
    }
  };
  const Surroundings around = Look(statement, name_start);
  if (around.wants_table) {
    const std::string within = parent.empty() ? "" : " IN " + parent;
    offer_all("SHOW NAMESPACES" + within, 0, ".");
    for (const char* kind : {"SHOW TABLES", "SHOW VIEWS"}) offer_all(kind + within, 1, "");
    if (parent.empty() && !typed.empty()) offer_all("SHOW CATALOGS", 0, ".");
    return {start, {words.begin(), words.end()}};
  }
  for (const std::string& table : around.tables) offer_all("DESCRIBE QUERY TABLE " + table, 0, "");
  if (parent.empty() && !typed.empty() && words.empty()) {
    for (const std::string& keyword : Split(spark::kKeywords, ' '))
      offer(keyword, typed == Lower(typed) ? Lower(keyword) : keyword);
    if (words.empty()) offer_all("SHOW FUNCTIONS", 0, "(");
  }
  return {start, {words.begin(), words.end()}};
}

}  // namespace bergy::cli
