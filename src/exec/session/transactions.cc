#include <memory>

#include "exec/session/handlers.h"

namespace bergy::exec {

void Run(Statement& statement, const plan::Transact& command) {
  using enum plan::Transact::Step;
  SessionState& session = statement.session;
  if (command.step == kBegin) {
    session.transaction =
        std::make_unique<Transaction>([&session] { session.engine.ThrowIfInterrupted(); });
    return;
  }
  if (!session.transaction) throw Invalid("no transaction is open").WithHint("BEGIN opens one");
  // It ends, whatever then becomes of it.
  std::unique_ptr<Transaction> ended = std::move(session.transaction);
  if (command.step == kCommit) ended->Finish();
  ended.reset();
  statement.out.Status(command.step == kCommit ? "Committed" : "Rolled back");
}

}  // namespace bergy::exec
