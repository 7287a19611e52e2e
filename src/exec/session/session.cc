#include "exec/session/session.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "exec/session/handlers.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/io/interruption.h"
#include "iceberg/io/storage.h"

namespace bergy {
namespace sql {
namespace {

void QueryOrWrite(Statement& statement) {
  const std::string with = statement.translator.With();
  if (statement.in.Accept("INSERT")) return Insert(statement, with);
  if (statement.in.Accept("DELETE")) return Delete(statement, with);
  if (statement.in.Accept("UPDATE")) return UpdateRows(statement, with);
  if (statement.in.Accept("MERGE")) return MergeInto(statement, with);
  const std::string query = with + statement.translator.QueryBody();
  statement.in.ExpectEnd();
  statement.Answer(query);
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
  bool outside_transactions = false;
};

constexpr bool kAlone = true;

constexpr auto kHandlers = std::to_array<Handler>({
    {"TRUNCATE", Truncate},
    {"BEGIN TRANSACTION|BEGIN WORK|BEGIN|START TRANSACTION", Begin, kAlone},
    {"COMMIT", CommitTransaction},
    {"ROLLBACK", RollbackTransaction},
    {"CREATE TABLE|CREATE EXTERNAL TABLE", CreateTable, kAlone},
    {"CREATE OR REPLACE TABLE", CreateOrReplaceTable, kAlone},
    {"REPLACE TABLE", ReplaceTable, kAlone},
    {"ALTER TABLE", AlterTable, kAlone},
    {"COMMENT ON TABLE", CommentOnTable, kAlone},
    {"DROP TABLE", DropTable, kAlone},
    {"REFRESH TABLE", RefreshTable},
    {"CREATE NAMESPACE|CREATE DATABASE|CREATE SCHEMA", CreateNamespace, kAlone},
    {"ALTER NAMESPACE|ALTER DATABASE|ALTER SCHEMA", AlterNamespace, kAlone},
    {"DROP NAMESPACE|DROP DATABASE|DROP SCHEMA", DropNamespace, kAlone},
    {"USE CATALOG|SET CATALOG", UseCatalog},
    {"USE", Use},
    {"CREATE TEMPORARY VIEW|CREATE TEMP VIEW", CreateTemporaryView},
    {"CREATE OR REPLACE TEMPORARY VIEW|CREATE OR REPLACE TEMP VIEW", CreateOrReplaceTemporaryView},
    {"CREATE VIEW", CreateView, kAlone},
    {"CREATE OR REPLACE VIEW", CreateOrReplaceView, kAlone},
    {"ALTER VIEW", AlterView, kAlone},
    {"DROP VIEW", DropView},
    {"SHOW CATALOGS", ShowCatalogs},
    {"SHOW FUNCTIONS|SHOW ALL FUNCTIONS|SHOW SYSTEM FUNCTIONS", ShowFunctions},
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
    {"RESET", Reset},
    {"CALL", Call, kAlone},
    {"EXPLAIN", Explain},
});

constexpr std::string_view kUnsupported =
    "CREATE GLOBAL|CREATE FUNCTION|CREATE TEMPORARY FUNCTION|"
    "SHOW PARTITIONS|SHOW TABLE EXTENDED|ANALYZE|CACHE|UNCACHE|DECLARE|LOAD "
    "DATA|MSCK";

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

// Reports how far the statement's scans have come, for as long as it lives.
class ScanProgress {
 public:
  explicit ScanProgress(Statement& statement) : engine_(statement.session.engine) {
    engine_.OnWait([&out = statement.out, &engine = engine_, scanned = engine_.rows_scanned(),
                    planned = engine_.rows_planned()] {
      out.Progress("Running", engine.rows_scanned() - scanned, engine.rows_planned() - planned);
    });
  }

  ScanProgress(const ScanProgress&) = delete;
  ScanProgress& operator=(const ScanProgress&) = delete;
  ~ScanProgress() { engine_.OnWait(nullptr); }

 private:
  Engine& engine_;
};

void Dispatch(Statement& statement) {
  TokenStream& in = statement.in;
  RefuseVariables(in);
  // A procedure reports its own.
  std::optional<ScanProgress> progress;
  if (!in.At("CALL")) progress.emplace(statement);
  if (statement.translator.AtQuery() || in.AtAny("(|INSERT|DELETE|UPDATE|MERGE"))
    return QueryOrWrite(statement);
  for (const Handler& handler : kHandlers) {
    const size_t start = in.offset();
    const std::optional<std::string> opening = in.AcceptAny(handler.openings);
    if (!opening) continue;
    if (handler.outside_transactions && statement.session.transaction) {
      throw Unsupported("{} is not supported inside a transaction", *opening)
          .WithHint("COMMIT or ROLLBACK first")
          .At(start);
    }
    return handler.run(statement);
  }
  in.Refuse(kUnsupported);

  // The fault is at the first word that no opening goes on with.
  std::vector<std::vector<std::string>> openings = {
      {"SELECT"}, {"INSERT"}, {"DELETE"}, {"UPDATE"}, {"MERGE"}};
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

// A statement whose commit conflicts with another is run again, on the state after that one.
void RunStatement(SessionState& session, const TokenStream& parser, Output& output,
                  const std::function<void(Statement&)>& work) {
  KeptInput kept(session.engine);
  for (Backoff backoff;;) {
    session.engine.ThrowIfInterrupted();
    TokenStream in = parser;
    Statement statement(session, in, output, kept);
    try {
      return work(statement);
    } catch (const Error&) {
      if (!statement.conflicted() ||
          !backoff.Wait(*statement.conflicted(), [&] { session.engine.ThrowIfInterrupted(); })) {
        throw;
      }
    }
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
  CatalogConfiguration catalogs = CatalogsBeside(options.warehouse, options.configuration);
  const bool may_make_catalogs = options.warehouse || catalogs.empty();
  state_ = std::make_unique<sql::SessionState>(
      CatalogRegistry(EmbeddedWarehouse(options.warehouse), std::move(catalogs), options.io,
                      options.configuration),
      may_make_catalogs);
  for (const std::shared_ptr<Catalog>& catalog : options.catalogs) state_->catalogs.Add(catalog);
  for (const auto& [key, value] : options.configuration) {
    if (IsCatalogOption(key) || IsStorageProperty(key)) continue;
    warnings_.push_back(sql::ApplySetting(*state_, key, value));
  }
}

Session::~Session() = default;

void Session::Start(Output& output) {
  state_->engine.Resume();
  state_->catalogs.interruption().Clear();
  for (const std::string& warning : std::exchange(warnings_, {})) {
    if (!warning.empty()) output.Status(warning);
  }
}

void Session::Perform(std::string_view text, Output& output,
                      const std::function<void(sql::Statement&)>& work) {
  Start(output);
  const sql::TokenStream parser(text, 0);
  if (parser.end() < text.size()) throw Invalid("there is more after the semicolon in '{}'", text);
  sql::RunStatement(*state_, parser, output, work);
}

void Session::Execute(std::string_view script, Output& output) {
  Start(output);
  for (size_t offset = 0; offset < script.size();) {
    const sql::TokenStream parser(script, offset);
    if (!parser.AtEnd()) {
      output.Statement(Trim(script.substr(offset, parser.end() - offset)));
      sql::RunStatement(*state_, parser, output, sql::Dispatch);
    }
    offset = parser.end();
  }
}

bool Session::InTransaction() const { return state_->transaction != nullptr; }

void Session::Interrupt() {
  state_->catalogs.interruption().Request();
  state_->engine.Interrupt();
}

std::string Session::CurrentNamespace() const {
  return state_->position.catalog + '.' + Join(state_->position.space, ".");
}

}  // namespace bergy
