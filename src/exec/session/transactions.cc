#include <memory>

#include "exec/session/handlers.h"

namespace bergy::sql {
namespace {

// Ends the open transaction, whatever then becomes of it.
std::unique_ptr<Transaction> TakeTransaction(Statement& statement) {
  statement.in.AcceptAny("TRANSACTION|WORK");
  statement.in.ExpectEnd();
  if (!statement.session.transaction)
    throw Invalid("no transaction is open").WithHint("BEGIN opens one");
  return std::move(statement.session.transaction);
}

}  // namespace

void Begin(Statement& statement) {
  statement.in.ExpectEnd();
  SessionState& session = statement.session;
  session.transaction =
      std::make_unique<Transaction>([&session] { session.engine.ThrowIfInterrupted(); });
}

void CommitTransaction(Statement& statement) {
  TakeTransaction(statement)->Finish();
  statement.out.Status("Committed");
}

void RollbackTransaction(Statement& statement) {
  TakeTransaction(statement).reset();
  statement.out.Status("Rolled back");
}

}  // namespace bergy::sql
