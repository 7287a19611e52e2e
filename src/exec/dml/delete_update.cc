#include "exec/dml/assignments.h"
#include "exec/dml/row_change.h"
#include "exec/dml/write_options.h"
#include "exec/session/handlers.h"

namespace bergy::exec {
namespace {

constexpr RowOperation kUpdate{property::kUpdateMode, property::kUpdateIsolation};

Expr Where(Statement& statement, const RowChange& target,
           const std::optional<plan::Expression>& condition) {
  return condition ? statement.analyzer.Condition(*condition, {"WHERE", &target.scope()})
                   : bound::Boolean(true);
}

}  // namespace

void Run(Statement& statement, const plan::Delete& command) {
  RowChange target(statement, kDeletion, command.target, TargetOf(statement, command.target));
  target.Commit({.deleted = target.Delete(Where(statement, target, command.condition))});
}

void Run(Statement& statement, const plan::Update& command) {
  RowChange target(statement, kUpdate, command.target, TargetOf(statement, command.target));
  const std::vector<Expr> values =
      UpdatedValues(statement, target, command.assignments, target.scope());
  const Expr condition = Where(statement, target, command.condition);
  target.Plan(target.Analyze(condition), false);
  const RowPositions found = target.Find(condition);
  target.WillUpdate({values});
  target.Update(found, values, target.From(found), target.Metadata(kTaskColumn),
                target.Metadata(kPositionColumn));
  target.Commit({.updated = CountRows(found)});
}

}  // namespace bergy::exec
