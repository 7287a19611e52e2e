#pragma once

#include "spark/parser/token_stream.h"
#include "spark/plan/statement.h"

// The rule for each command. It is called with the opening keywords taken, and is told which.
namespace bergy::spark {

using ParseCommand = plan::Command(TokenStream& in, const std::string& opening);

// changes.cc
ParseCommand ParseInsert, ParseDelete, ParseUpdate, ParseMerge, ParseTruncate;
std::vector<plan::Insert::Partition> ParsePartitions(TokenStream& in);  // if PARTITION comes next

// tables.cc
ParseCommand ParseCreateTable, ParseDropTable;
plan::ColumnDefinition ParseColumnDefinition(TokenStream& in, ColumnName name);
plan::Written<plan::Expression> ParseDefault(TokenStream& in);

// alter_table.cc
ParseCommand ParseAlterTable, ParseComment;

// catalog_objects.cc
ParseCommand ParseCreateView, ParseAlterView, ParseDropView;
ParseCommand ParseCreateNamespace, ParseAlterNamespace, ParseDropNamespace;
plan::Creation ParseCreation(TokenStream& in, const std::string& opening);
plan::UnsetProperties ParseUnset(TokenStream& in);
std::string ParseLocation(TokenStream& in);

// routines.cc
ParseCommand ParseCreateFunction, ParseDropFunction, ParseDeclare, ParseSetVariables,
    ParseDropVariable, ParseExecute;
// Adds all that follows the function's name.
plan::CreateFunction ParseFunction(TokenStream& in, plan::CreateFunction function);

// requests.cc
ParseCommand ParseCache, ParseShowPartitions, ParseShowAll, ParseShowTable, ParseDescribe,
    ParseExplain, ParseUse, ParseSet, ParseReset, ParseTransact, ParseCallProcedure, ParseAnalyze;

}  // namespace bergy::spark
