#pragma once

#include <string>

#include "exec/session/statement.h"

// One function for each statement. It is called with the opening keywords taken, and parses the
// rest before it changes anything.
namespace bergy::sql {

// tables.cc
void CreateTable(Statement& statement);
void CreateOrReplaceTable(Statement& statement);
void ReplaceTable(Statement& statement);
void DropTable(Statement& statement);

// alter_table.cc
void AlterTable(Statement& statement);
void CommentOnTable(Statement& statement);

// insert.cc, delete_update.cc and merge.cc. `with` is a WITH clause that came first, in the
// engine's SQL.
void Insert(Statement& statement, const std::string& with);
void Delete(Statement& statement, const std::string& with);
void UpdateRows(Statement& statement, const std::string& with);
void MergeInto(Statement& statement, const std::string& with);
void Truncate(Statement& statement);

// transactions.cc
void Begin(Statement& statement);
void CommitTransaction(Statement& statement);
void RollbackTransaction(Statement& statement);

// namespaces.cc
void CreateNamespace(Statement& statement);
void AlterNamespace(Statement& statement);
void DropNamespace(Statement& statement);
void DescribeNamespace(Statement& statement);
void Use(Statement& statement);
void UseCatalog(Statement& statement);

// views.cc
void CreateTemporaryView(Statement& statement);
void CreateOrReplaceTemporaryView(Statement& statement);
void DropView(Statement& statement);

// stored_views.cc
void CreateView(Statement& statement);
void CreateOrReplaceView(Statement& statement);
void AlterView(Statement& statement);

// show.cc
void ShowCatalogs(Statement& statement);
void ShowFunctions(Statement& statement);
void ShowNamespaces(Statement& statement);
void ShowCurrentNamespace(Statement& statement);
void ShowTables(Statement& statement);
void ShowViews(Statement& statement);

// describe.cc
void Describe(Statement& statement);
void ShowColumns(Statement& statement);
void ShowCreateTable(Statement& statement);
void ShowTableProperties(Statement& statement);

// settings.cc
void Set(Statement& statement);
void Reset(Statement& statement);
void SetTimeZone(Statement& statement);

// Returns a warning, or nothing.
std::string ApplySetting(SessionState& session, const std::string& key, const std::string& value);

// refs.cc. Returns false unless what follows ALTER TABLE's name is about a branch or a tag.
bool ChangeRef(Statement& statement, const Name& table_name);

// procedure.cc
void Call(Statement& statement);

// Parses the rest of the statement, after RENAME TO. `noun` says what `old` is.
TableName ParseNewName(Statement& statement, const Table& old, std::string_view noun);

// A result with no rows yet, whose columns are strings.
Relation TextColumns(const std::vector<std::string>& names);

// Tells the user of a catalog that a statement has just brought into being.
void AnnounceCatalog(Statement& statement, const NamespaceName& name);

}  // namespace bergy::sql
