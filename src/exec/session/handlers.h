#pragma once

#include <string>

#include "exec/session/statement.h"
#include "spark/plan/statement.h"

// One function for each command.
namespace bergy::exec {

// dml/
void Run(Statement& statement, const plan::Insert& command);
void Run(Statement& statement, const plan::Delete& command);
void Run(Statement& statement, const plan::Update& command);
void Run(Statement& statement, const plan::Merge& command);

// ddl/
void Run(Statement& statement, const plan::CreateTable& command);
void Run(Statement& statement, const plan::AlterTable& command);
void Run(Statement& statement, const plan::DropTable& command);
void Run(Statement& statement, const plan::CreateView& command);
void Run(Statement& statement, const plan::AlterView& command);
void Run(Statement& statement, const plan::DropView& command);
void Run(Statement& statement, const plan::CreateFunction& command);
void Run(Statement& statement, const plan::DropFunction& command);
void Run(Statement& statement, const plan::DescribeFunction& command);
void Run(Statement& statement, const plan::CreateNamespace& command);
void Run(Statement& statement, const plan::AlterNamespace& command);
void Run(Statement& statement, const plan::DropNamespace& command);
void Run(Statement& statement, const plan::DescribeNamespace& command);
void Run(Statement& statement, const plan::Use& command);
void Run(Statement& statement, const plan::ShowAll& command);
void Run(Statement& statement, const plan::ShowCurrentNamespace& command);
void Run(Statement& statement, const plan::ShowTable& command);
void Run(Statement& statement, const plan::ShowPartitions& command);
void Run(Statement& statement, const plan::DescribeQuery& command);
void Run(Statement& statement, const plan::Cache& command);

// session/
void Run(Statement& statement, const plan::Set& command);
void Run(Statement& statement, const plan::Reset& command);
void Run(Statement& statement, const plan::Transact& command);
void Run(Statement& statement, const plan::Declare& command);
void Run(Statement& statement, const plan::SetVariables& command);
void Run(Statement& statement, const plan::DropVariable& command);
void Run(Statement& statement, const plan::ExecuteImmediate& command);

// procedures/
void Run(Statement& statement, const plan::CallProcedure& command);
void Run(Statement& statement, const plan::Analyze& command);

// files/
void Run(Statement& statement, const plan::InsertDirectory& command);

// What the handlers share.

// Calls the statement's handler.
void Dispatch(Statement& statement, const plan::Statement& parsed);

// Throws if what SET was given as a setting is a variable.
void RefuseVariable(const SessionState& session, const std::string& setting);

void ChangeRef(const Table& table, const plan::DefineRef& request);
void ChangeRef(const Table& table, const plan::DropRef& request);

// What RENAME TO names. `noun` says what `old` is.
TableName NewName(Statement& statement, const Table& old, const Name& name, std::string_view noun);

// A result with no rows yet, whose columns are strings.
Relation TextColumns(const std::vector<std::string>& names);

// Tells the user of a catalog that a statement has just brought into being.
void AnnounceCatalog(Statement& statement, const NamespaceName& name);

}  // namespace bergy::exec
