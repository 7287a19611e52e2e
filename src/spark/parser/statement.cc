#include "spark/parser/statement.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/text.h"
#include "spark/parser/commands/commands.h"
#include "spark/parser/grammar.h"

namespace bergy::spark {
namespace {

struct Rule {
  std::string_view openings;
  ParseCommand* parse;
};

// These may follow a WITH clause.
constexpr auto kChanges = std::to_array<Rule>({{"INSERT", ParseInsert},
                                               {"DELETE", ParseDelete},
                                               {"UPDATE", ParseUpdate},
                                               {"MERGE", ParseMerge}});

plan::Command ParseCurrentNamespace(TokenStream& /*in*/, const std::string& /*opening*/) {
  return plan::ShowCurrentNamespace{};
}

constexpr auto kRules = std::to_array<Rule>({
    {"TRUNCATE", ParseTruncate},
    {"BEGIN TRANSACTION|BEGIN WORK|BEGIN|START TRANSACTION|COMMIT|ROLLBACK", ParseTransact},
    {"CREATE TABLE|CREATE EXTERNAL TABLE|CREATE OR REPLACE TABLE|REPLACE TABLE", ParseCreateTable},
    {"ALTER TABLE", ParseAlterTable},
    {"COMMENT ON TABLE|COMMENT ON NAMESPACE|COMMENT ON DATABASE|COMMENT ON SCHEMA", ParseComment},
    {"DROP TABLE", ParseDropTable},
    {"REFRESH TABLE|CACHE TABLE|CACHE LAZY TABLE|UNCACHE TABLE|CLEAR CACHE", ParseCache},
    {"CREATE NAMESPACE|CREATE DATABASE|CREATE SCHEMA", ParseCreateNamespace},
    {"ALTER NAMESPACE|ALTER DATABASE|ALTER SCHEMA", ParseAlterNamespace},
    {"DROP NAMESPACE|DROP DATABASE|DROP SCHEMA", ParseDropNamespace},
    {"USE CATALOG|SET CATALOG|USE", ParseUse},
    {"CREATE TEMPORARY VIEW|CREATE TEMP VIEW|CREATE OR REPLACE TEMPORARY VIEW|"
     "CREATE OR REPLACE TEMP VIEW|CREATE VIEW|CREATE OR REPLACE VIEW|"
     "CREATE GLOBAL TEMPORARY VIEW|CREATE GLOBAL TEMP VIEW|"
     "CREATE OR REPLACE GLOBAL TEMPORARY VIEW|CREATE OR REPLACE GLOBAL TEMP VIEW",
     ParseCreateView},
    {"ALTER VIEW", ParseAlterView},
    {"DROP VIEW", ParseDropView},
    {"CREATE FUNCTION|CREATE TEMPORARY FUNCTION|CREATE TEMP FUNCTION|CREATE OR REPLACE FUNCTION|"
     "CREATE OR REPLACE TEMPORARY FUNCTION|CREATE OR REPLACE TEMP FUNCTION",
     ParseCreateFunction},
    {"DROP FUNCTION|DROP TEMPORARY FUNCTION|DROP TEMP FUNCTION", ParseDropFunction},
    {"DECLARE OR REPLACE|DECLARE", ParseDeclare},
    {"SET VARIABLE|SET VAR", ParseSetVariables},
    {"DROP TEMPORARY VARIABLE|DROP TEMPORARY VAR|DROP TEMP VARIABLE|DROP TEMP VAR",
     ParseDropVariable},
    {"EXECUTE IMMEDIATE", ParseExecute},
    {"SHOW PARTITIONS", ParseShowPartitions},
    {"SHOW CATALOGS|SHOW FUNCTIONS|SHOW ALL FUNCTIONS|SHOW SYSTEM FUNCTIONS|SHOW NAMESPACES|"
     "SHOW DATABASES|SHOW SCHEMAS|SHOW TABLES|SHOW VIEWS|SHOW USER FUNCTIONS|SHOW TABLE EXTENDED",
     ParseShowAll},
    {"SHOW CURRENT NAMESPACE|SHOW CURRENT DATABASE|SHOW CURRENT SCHEMA", ParseCurrentNamespace},
    {"SHOW COLUMNS|SHOW CREATE TABLE|SHOW TBLPROPERTIES", ParseShowTable},
    {"DESCRIBE|DESC", ParseDescribe},
    {"SET TIME ZONE|SET", ParseSet},
    {"RESET", ParseReset},
    {"CALL", ParseCallProcedure},
    {"EXPLAIN", ParseExplain},
    {"ANALYZE TABLE|ANALYZE TABLES", ParseAnalyze},
});

constexpr std::string_view kUnsupported = "LOAD DATA|MSCK";

// Spark puts a variable's value, or nothing, in the place of ${name}, even within a string. A name
// has no escapes, so it is taken as it stands by the statements that fail unless it exists.
void RefuseVariables(const TokenStream& in) {
  const bool needs_names = in.AtAny("SELECT|WITH|INSERT|DELETE|UPDATE|MERGE|DESCRIBE");
  for (size_t i = 0; in.Peek(i).kind != Token::Kind::kEnd; ++i) {
    const Token& token = in.Peek(i);
    if (needs_names && token.kind == Token::Kind::kQuotedName) continue;
    const std::string_view text =
        in.Rest().substr(token.offset - in.offset(), token.end - token.offset);
    const size_t start = text.find("${");
    const size_t end = text.find_first_of("} \t\n", start);
    if (end != std::string_view::npos && text[end] == '}' && end > start + 2) {
      throw Unsupported("variables such as {} are not supported",
                        text.substr(start, end + 1 - start))
          .WithHint(R"(put the value in its place, or write $\{ for the text itself)")
          .At(token.offset + start);
    }
  }
}

// The fault is at the first word that no opening goes on with.
[[noreturn]] void ThrowNoStatement(TokenStream& in) {
  in.Refuse(kUnsupported);
  std::vector<std::vector<std::string>> openings = {{"SELECT"}};
  for (const Rule& rule : kChanges) openings.push_back({std::string(rule.openings)});
  for (const Rule& rule : kRules) {
    for (const std::string& opening : Split(rule.openings, '|'))
      openings.push_back(Split(opening, ' '));
  }
  for (size_t depth = 0;; ++depth) {
    std::vector<std::string> next;
    for (const std::vector<std::string>& words : openings) {
      if (std::ranges::count(next, words[depth]) == 0) next.push_back(words[depth]);
    }
    std::erase_if(openings, [&](const auto& words) { return !in.At(words[depth]); });
    if (openings.empty()) {
      throw in.Expected(depth == 0 ? "a statement" : Join(next, " or "))
          .WithHint(Suggestion(in.Peek().text, next));
    }
    in.Take();
  }
}

bool ParseBy(std::span<const Rule> rules, TokenStream& in, plan::Statement& statement) {
  for (const Rule& rule : rules) {
    const std::optional<std::string> opening = in.AcceptAny(rule.openings);
    if (!opening) continue;
    statement.command = rule.parse(in, statement.opening = *opening);
    return true;
  }
  return false;
}

}  // namespace

plan::Statement ParseStatement(TokenStream& in) {
  RefuseVariables(in);
  plan::Statement statement{.offset = in.offset()};
  statement.with = ParseWith(in);
  if (ParseBy(kChanges, in, statement)) {
    // The WITH clause stays with the statement.
    if (std::holds_alternative<plan::InsertDirectory>(statement.command))
      statement.opening = "INSERT OVERWRITE DIRECTORY";
  } else if (!statement.with.tables.empty() || AtQuery(in) || in.At("(")) {
    statement.command = ParseQueryAfter(in, std::exchange(statement.with, {}));
    if (in.AtAny("INSERT INTO|INSERT OVERWRITE")) {
      throw Unsupported("FROM ... INSERT is not supported")
          .WithHint("write each as INSERT ... SELECT, between BEGIN and COMMIT")
          .At(in.offset());
    }
  } else if (!ParseBy(kRules, in, statement)) {
    ThrowNoStatement(in);
  }
  in.ExpectEnd();
  return statement;
}

}  // namespace bergy::spark
