#include "sql/session.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "sql/handlers.h"
#include "util/text.h"

namespace bergy {
namespace sql {
namespace {

void QueryOrInsert(Statement& statement) {
  const std::string with = statement.translator.With();
  if (statement.in.Accept("INSERT")) return Insert(statement, with);
  const std::string query = with + statement.translator.QueryBody();
  statement.in.ExpectEnd();
  statement.session.engine.Run(query, statement.out);
}

void Explain(Statement& statement) {
  const bool analyze = statement.in.AcceptAny("ANALYZE|EXTENDED|FORMATTED|COST") == "ANALYZE";
  if (!statement.translator.AtQuery() && !statement.in.At("(")) {
    throw Unsupported("EXPLAIN is supported only for queries").At(statement.in.offset());
  }
  const std::string query = statement.translator.Query();
  statement.in.ExpectEnd();
  Relation plan = TextColumns({"plan"});
  plan.rows.push_back({statement.session.engine.Explain(query, analyze)});
  statement.Show(std::move(plan));
}

// Every statement reads the catalog afresh, so there is nothing to refresh.
void RefreshTable(Statement& statement) {
  const Name name = statement.in.DottedName("a table");
  statement.in.ExpectEnd();
  statement.ExistingTable(name);
}

struct Handler {
  std::string_view openings;
  void (*run)(Statement&);
};

constexpr auto kHandlers = std::to_array<Handler>({
    {"INSERT", [](Statement& statement) { Insert(statement, ""); }},
    {"CREATE TABLE|CREATE EXTERNAL TABLE", CreateTable},
    {"CREATE OR REPLACE TABLE", CreateOrReplaceTable},
    {"REPLACE TABLE", ReplaceTable},
    {"ALTER TABLE", AlterTable},
    {"COMMENT ON TABLE", CommentOnTable},
    {"DROP TABLE", DropTable},
    {"REFRESH TABLE", RefreshTable},
    {"CREATE NAMESPACE|CREATE DATABASE|CREATE SCHEMA", CreateNamespace},
    {"ALTER NAMESPACE|ALTER DATABASE|ALTER SCHEMA", AlterNamespace},
    {"DROP NAMESPACE|DROP DATABASE|DROP SCHEMA", DropNamespace},
    {"USE CATALOG|SET CATALOG", UseCatalog},
    {"USE", Use},
    {"CREATE TEMPORARY VIEW|CREATE TEMP VIEW", CreateView},
    {"CREATE OR REPLACE TEMPORARY VIEW|CREATE OR REPLACE TEMP VIEW", CreateOrReplaceView},
    {"DROP VIEW", DropView},
    {"SHOW CATALOGS", ShowCatalogs},
    {"SHOW NAMESPACES|SHOW DATABASES|SHOW SCHEMAS", ShowNamespaces},
    {"SHOW CURRENT NAMESPACE|SHOW CURRENT DATABASE|SHOW CURRENT SCHEMA", ShowCurrentNamespace},
    {"SHOW TABLES", ShowTables},
    {"SHOW VIEWS", ShowViews},
    {"SHOW COLUMNS", ShowColumns},
    {"SHOW CREATE TABLE", ShowCreateTable},
    {"SHOW TBLPROPERTIES", ShowTableProperties},
    {"DESCRIBE|DESC", Describe},
    {"SET TIME ZONE", SetTimeZone},
    {"SET", Set},
    {"CALL", Call},
    {"EXPLAIN", Explain},
});

constexpr std::string_view kUnsupported =
    "DELETE|UPDATE|MERGE|TRUNCATE|BEGIN|START TRANSACTION|COMMIT|ROLLBACK|CREATE VIEW|"
    "CREATE OR REPLACE VIEW|ALTER VIEW|CREATE GLOBAL|CREATE FUNCTION|CREATE TEMPORARY FUNCTION|"
    "SHOW PARTITIONS|SHOW FUNCTIONS|SHOW TABLE EXTENDED|ANALYZE|CACHE|UNCACHE|DECLARE|RESET|LOAD "
    "DATA|MSCK";

void Dispatch(Statement& statement) {
  Parser& in = statement.in;
  if (statement.translator.AtQuery() || in.At("(")) return QueryOrInsert(statement);
  for (const Handler& handler : kHandlers) {
    if (in.AcceptAny(handler.openings)) return handler.run(statement);
  }
  in.Refuse(kUnsupported);

  // The fault is at the first word that no opening goes on with.
  std::vector<std::vector<std::string>> openings = {{"SELECT"}};
  for (const Handler& handler : kHandlers) {
    for (const std::string& opening : Split(handler.openings, '|'))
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

}  // namespace

Relation TextColumns(const std::vector<std::string>& names) {
  Relation relation;
  for (const std::string& name : names)
    relation.columns.push_back({{}, name, {Type::Kind::kString}});
  return relation;
}

}  // namespace sql

Session::Session(const SessionOptions& options) {
  constexpr std::string_view kCatalogPrefix = "catalog.";
  std::map<std::string, Properties> catalogs = ReadCatalogConfiguration();
  Properties settings;
  for (const auto& [key, value] : options.configuration) {
    const size_t dot = key.find('.', kCatalogPrefix.size());
    if (key.starts_with(kCatalogPrefix) && dot != std::string::npos) {
      catalogs[key.substr(kCatalogPrefix.size(), dot - kCatalogPrefix.size())]
              [key.substr(dot + 1)] = value;
    } else {
      settings[key] = value;
    }
  }
  const char* from_environment = std::getenv("BERGY_WAREHOUSE");
  const bool has_variable = from_environment != nullptr && *from_environment != '\0';
  const bool may_make_catalogs = options.warehouse || catalogs.empty();
  state_ = std::make_unique<sql::SessionState>(
      CatalogRegistry(options.warehouse.value_or(has_variable ? from_environment : "warehouse"),
                      std::move(catalogs), LocalFileIO()),
      may_make_catalogs);
  for (const auto& [key, value] : settings)
    warnings_.push_back(sql::ApplySetting(*state_, key, value));
}

Session::~Session() = default;

void Session::Execute(std::string_view script, Output& output) {
  for (const std::string& warning : std::exchange(warnings_, {})) {
    if (!warning.empty()) output.Status(warning);
  }
  if (interrupted_.exchange(false)) state_->engine.Release();  // it was for an earlier script
  for (size_t offset = 0; offset < script.size();) {
    sql::Parser parser(script, offset);
    if (!parser.AtEnd()) {
      if (interrupted_) throw Error(ErrorCode::kCancelled, "interrupted");
      output.Statement(Trim(script.substr(offset, parser.end() - offset)));
      sql::Statement statement(*state_, parser, output);
      sql::Dispatch(statement);
    }
    offset = parser.end();
  }
}

void Session::Interrupt() {
  interrupted_ = true;
  state_->engine.Interrupt();
}

std::string Session::CurrentNamespace() const {
  return state_->position.catalog + '.' + Join(state_->position.space, ".");
}

}  // namespace bergy
