#include "exec/dml/assignments.h"
#include "exec/dml/row_change.h"
#include "exec/session/handlers.h"

namespace bergy::sql {
namespace {

constexpr RowOperation kDelete{property::kDeleteMode, property::kDeleteIsolation};
constexpr RowOperation kUpdate{property::kUpdateMode, property::kUpdateIsolation};

std::string ParseWhere(Statement& statement) {
  std::string condition = statement.in.Accept("WHERE") ? statement.translator.Condition() : "true";
  statement.in.ExpectEnd();
  return condition;
}

void DeleteWhere(RowChange& target, const std::string& condition) {
  target.Plan(target.Analyze(condition), false);
  const int64_t dropped = target.DropFiles();
  const RowPositions found = target.Find(condition);
  target.Remove(found);
  target.Commit({.deleted = dropped + CountRows(found)});
}

}  // namespace

void Delete(Statement& statement, const std::string& with) {
  statement.in.Expect("FROM");
  RowChange target(statement, kDelete, with);
  DeleteWhere(target, ParseWhere(statement));
}

void Truncate(Statement& statement) {
  statement.in.Accept("TABLE");
  size_t last = 0;
  while (statement.in.At(".", last + 1)) last += 2;
  if (statement.in.At("PARTITION", last + 1)) {
    throw Unsupported("TRUNCATE ... PARTITION is not supported")
        .WithHint("use DELETE FROM ... WHERE");
  }
  // There is no alias here, so a stray word must not be taken for one.
  if (statement.in.Peek(last + 1).kind != Token::Kind::kEnd) {
    statement.in.DottedName("a table");
    statement.in.ExpectEnd();
  }
  RowChange target(statement, kDelete, "");
  DeleteWhere(target, "true");
}

void UpdateRows(Statement& statement, const std::string& with) {
  RowChange target(statement, kUpdate, with);
  statement.in.Expect("SET");
  const std::vector<std::string> values = ParseAssignments(statement, target);
  const std::string condition = ParseWhere(statement);
  target.Plan(target.Analyze(condition), false);
  const RowPositions found = target.Find(condition);
  target.Remove(found);
  target.Add(values, target.From(found), true);
  target.Commit({.updated = CountRows(found)});
}

}  // namespace bergy::sql
