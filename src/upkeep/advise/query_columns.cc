#include "upkeep/advise/query_columns.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/io/location.h"
#include "spark/parser/token_stream.h"
#include "upkeep/file_ranges.h"

namespace bergy {
namespace {

using spark::Token;
using spark::TokenStream;

constexpr std::string_view kComparisons = "<=>|<=|>=|==|=|<|>";
constexpr std::string_view kTests = "IN|BETWEEN|IS NULL";
constexpr std::string_view kValueWords = "CURRENT_DATE|CURRENT_TIMESTAMP|TRUE|FALSE|NULL|INTERVAL";

struct Clause {
  std::string word;
  bool is_foreign = false;  // it is of a subquery, in a condition, that reads other tables

  bool IsCondition() const { return word == "WHERE" || word == "ON"; }

  bool MayUseBounds() const {
    return IsCondition() || word == "HAVING" || word == "MIN (" || word == "MAX (" ||
           word == "USING (" || word == "ORDER BY";
  }
};

// One statement's names for the table, and then what it does with the columns.
class Reader {
 public:
  Reader(const Table& table, const TokenStream& start) : table_(table), start_(start) {
    for (TokenStream in = start; !in.AtEnd();) {
      if (!in.AcceptAny("FROM|JOIN|UPDATE|MERGE INTO|USING|,")) {
        in.Take();
      } else if (in.AtIdentifier() && IsTheTable(TakeName(in))) {
        aliases_.insert(Lower(table.name.name));
        in.Accept("AS");
        if (in.AtIdentifier()) aliases_.insert(Lower(in.Peek().text));
      }
    }
  }

  void AddTo(ColumnUses& uses) const {
    if (aliases_.empty()) return;
    ++uses.statements;
    std::set<FieldId> filtered;
    std::vector<Clause> clauses(1);  // at each depth of parentheses
    bool follows_value = false;      // a constant and a comparison came just before
    bool follows_column = false;     // the same, but a name
    for (TokenStream in = start_; !in.AtEnd();) {
      if (Enter(in, clauses)) continue;
      const bool is_name = in.AtIdentifier() && !in.At("(", 1) && !AtValue(in);
      const std::vector<std::string> name = is_name ? TakeName(in) : std::vector<std::string>();
      if (!is_name) in.Take();
      if (clauses.back().word == "CAST (" && in.Accept("AS DATE )")) clauses.pop_back();
      if (clauses.back().word.ends_with("DATE (") && in.Accept(")")) clauses.pop_back();
      in.Accept(":: DATE");
      Clause& clause = clauses.back();
      if (is_name && (clause.word == "FROM" || clause.word == "JOIN") && IsTheTable(name))
        clause.is_foreign = false;
      const std::optional<FieldId> column = is_name ? ColumnOf(name) : std::nullopt;
      const bool compares = in.AcceptAny(kComparisons).has_value();
      const bool meets_column = follows_column || (compares && in.AtIdentifier() && !AtValue(in));
      if (column && clause.IsCondition() && !clause.is_foreign && !meets_column &&
          (compares || follows_value || AtNarrowTest(in))) {
        filtered.insert(*column);
      } else if (column && std::ranges::any_of(clauses, &Clause::MayUseBounds)) {
        uses.others.insert(*column);
      }
      follows_value = compares && !is_name;
      follows_column = compares && is_name;
    }
    for (const FieldId id : filtered) ++uses.filters[id];
  }

 private:
  static bool AtNarrowTest(const TokenStream& in) {
    const std::string& pattern = in.Peek(1).text;
    return in.AtAny(kTests) ||
           (in.At("LIKE") && !pattern.starts_with('%') && !pattern.starts_with('_'));
  }

  static bool AtValue(const TokenStream& in) {
    return in.AtAny(kValueWords) || in.At("(", 1) || in.Peek(1).kind == Token::Kind::kString;
  }

  static std::vector<std::string> TakeName(TokenStream& in) {
    std::vector<std::string> parts = {in.Take().text};
    while (in.AtIdentifier(1) && in.Accept(".")) parts.push_back(in.Take().text);
    return parts;
  }

  // Takes a word or a parenthesis that starts or ends a clause, if one comes next.
  static bool Enter(TokenStream& in, std::vector<Clause>& clauses) {
    if (const auto call = in.AcceptAny("MIN (|MAX (|USING (|CAST (|DATE (|TO_DATE (")) {
      clauses.push_back({*call, clauses.back().is_foreign});
    } else if (in.Accept("(")) {
      clauses.push_back(clauses.back());
    } else if (in.At(")")) {
      if (clauses.size() > 1) clauses.pop_back();
      return false;
    } else if (const auto word = in.AcceptAny(
                   "SELECT|FROM|JOIN|WHERE|ON|GROUP BY|HAVING|QUALIFY|ORDER BY|LIMIT|SET|THEN")) {
      Clause& clause = clauses.back();
      const bool is_subquery =
          *word == "SELECT" && clauses.size() > 1 && clauses.end()[-2].IsCondition();
      clause = {*word, clause.is_foreign || is_subquery};
    } else {
      return false;
    }
    return true;
  }

  bool IsTheTable(const std::vector<std::string>& parts) const {
    const TableName& name = table_.name;
    if (!table_.catalog)
      return parts.back() == name.name ||
             EqualsIgnoreCase(parts.back(), FileName(table_.metadata->location));
    return EqualsIgnoreCase(parts.back(), name.name) &&
           (parts.size() == 1 || EqualsIgnoreCase(parts[parts.size() - 2], name.space.back()));
  }

  std::optional<FieldId> ColumnOf(std::vector<std::string> parts) const {
    const auto qualifier = std::find_if(parts.begin(), parts.end() - 1, [&](const auto& part) {
      return aliases_.contains(Lower(part));
    });
    if (qualifier != parts.end() - 1) parts.erase(parts.begin(), qualifier + 1);
    const FieldPath path = FindPath(table_.metadata->schema().fields, parts);
    return !path.empty() && CanHaveBounds(path) ? std::optional(path.back()->id) : std::nullopt;
  }

  const Table& table_;
  const TokenStream& start_;
  std::set<std::string> aliases_;  // in lower case
};

}  // namespace

std::vector<FieldId> ColumnUses::ByFilters() const {
  std::vector<FieldId> columns;
  for (const auto& [id, count] : filters) columns.push_back(id);
  std::ranges::stable_sort(columns, std::greater(), [&](FieldId id) { return filters.at(id); });
  return columns;
}

ColumnUses FindColumnUses(const Table& table, std::string_view script) {
  ColumnUses uses;
  for (size_t offset = 0; offset < script.size();) {
    const TokenStream statement(script, offset);
    Reader(table, statement).AddTo(uses);
    offset = statement.end();
  }
  if (uses.statements == 0) throw Invalid("none of the queries reads {}", table.FullName());
  return uses;
}

}  // namespace bergy
