#include "exec/session/session.h"

#include <utility>

#include "base/overloaded.h"
#include "base/text.h"
#include "exec/session/handlers.h"
#include "exec/session/settings.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/commit/retry.h"
#include "iceberg/io/interruption.h"
#include "iceberg/io/storage.h"
#include "spark/parser/statement.h"

namespace bergy {
namespace exec {
namespace {

template <typename T, typename... Others>
constexpr bool kIsAmong = (std::is_same_v<T, Others> || ...);

void Run(Statement& statement, const plan::Relation& query) {
  statement.Answer(statement.analyzer.Query(query));
}

void Run(Statement& statement, const plan::Explain& command) {
  Relation plan = TextColumns({"plan"});
  plan.rows.push_back(
      {statement.session.engine.Explain(statement.analyzer.Query(command.query), command.runs)});
  statement.Show(std::move(plan));
}

// Whether a transaction could not undo it.
bool StandsAlone(const plan::Command& command) {
  return std::visit(
      Overloaded{[](const plan::CreateView& view) { return !view.is_temporary; },
                 [](const plan::CreateFunction& function) { return !function.is_temporary; },
                 [](const plan::DropFunction& function) { return !function.is_temporary; },
                 [](const plan::Transact& transact) {
                   return transact.step == plan::Transact::Step::kBegin;
                 },
                 []<typename Other>(const Other& /*other*/) {
                   return kIsAmong<Other, plan::CreateTable, plan::AlterTable, plan::DropTable,
                                   plan::AlterView, plan::CreateNamespace, plan::AlterNamespace,
                                   plan::DropNamespace, plan::CallProcedure, plan::Analyze,
                                   plan::InsertDirectory>;
                 }},
      command);
}

bool ChangesRows(const plan::Command& command) {
  return std::visit(
      []<typename Kind>(const Kind& /*command*/) {
        return kIsAmong<Kind, plan::Insert, plan::Update, plan::Delete, plan::Merge>;
      },
      command);
}

// The statement must start again, since the transaction has not seen the tables that it loaded.
struct TransactionBegun : std::exception {};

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

// A statement whose commit conflicts with another is run again, on the state after that one.
void RunStatement(SessionState& session, Output& output,
                  const std::function<void(Statement&)>& work) {
  session.engine.BeginStatement();
  KeptInput kept;
  const CancelCheck check_cancelled = [&] { session.engine.ThrowIfInterrupted(); };
  Retry(check_cancelled, [&](Try& attempt) {
    check_cancelled();
    Statement statement(session, output, kept);
    try {
      work(statement);
    } catch (const TransactionBegun&) {
      Statement again(session, output, kept);
      work(again);
    } catch (const Error&) {
      if (statement.conflicted())
        attempt.RepeatIf(HasCode<ErrorCode::kConflict>, *statement.conflicted());
      throw;
    }
  });
}

}  // namespace

void Dispatch(Statement& statement, const plan::Statement& parsed) {
  if (statement.session.transaction && StandsAlone(parsed.command)) {
    throw Unsupported("{} is not supported inside a transaction", parsed.opening)
        .WithHint("COMMIT or ROLLBACK first")
        .At(parsed.offset);
  }
  if (!statement.session.autocommits && !statement.session.transaction &&
      ChangesRows(parsed.command)) {
    Run(statement, plan::Transact{plan::Transact::Step::kBegin});
    throw TransactionBegun();
  }
  // A procedure reports its own.
  std::optional<ScanProgress> progress;
  if (!std::holds_alternative<plan::CallProcedure>(parsed.command)) progress.emplace(statement);
  statement.analyzer.Define(parsed.with);
  std::visit([&](const auto& command) { Run(statement, command); }, parsed.command);
}

Relation TextColumns(const std::vector<std::string>& names) {
  Relation relation;
  for (const std::string& name : names)
    relation.columns.push_back({{}, name, {Type::Kind::kString}});
  return relation;
}

}  // namespace exec

Session::Session(const SessionOptions& options) {
  CatalogConfiguration catalogs = CatalogsBeside(options.warehouse, options.configuration);
  const bool may_make_catalogs = options.warehouse || catalogs.empty();
  state_ = std::make_unique<exec::SessionState>(
      CatalogRegistry(EmbeddedWarehouse(options.warehouse), std::move(catalogs), options.io,
                      options.configuration),
      may_make_catalogs);
  for (const std::shared_ptr<Catalog>& catalog : options.catalogs) state_->catalogs.Add(catalog);
  for (const auto& [key, value] : options.configuration) {
    if (IsCatalogOption(key) || IsStorageProperty(key)) continue;
    warnings_.push_back(exec::ApplySetting(*state_, key, value));
  }
}

Session::~Session() = default;

void Session::Start(Output& output) {
  state_->engine.Resume();
  state_->catalogs.interruption().Clear();
  for (const std::string& warning : std::exchange(warnings_, {})) {
    if (!warning.empty()) output.Warn(warning);
  }
}

void Session::Perform(Output& output, const std::function<void(exec::Statement&)>& work) {
  Start(output);
  exec::RunStatement(*state_, output, work);
}

void Session::Execute(std::string_view script, Output& output, const spark::Arguments* arguments) {
  Start(output);
  for (size_t offset = 0; offset < script.size();) {
    spark::TokenStream in(script, offset, arguments);
    const std::string_view text = Trim(script.substr(offset, in.end() - offset));
    offset = in.end();
    if (in.AtEnd()) continue;
    output.Statement(text);
    std::optional<plan::Statement> parsed;
    exec::RunStatement(*state_, output, [&](exec::Statement& statement) {
      statement.ComputeNames(in);
      if (!parsed) parsed = spark::ParseStatement(in);
      exec::Dispatch(statement, *parsed);
    });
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
