#pragma once

#include "spark/plan/changes.h"
#include "spark/plan/definitions.h"
#include "spark/plan/outputs.h"
#include "spark/plan/requests.h"

namespace bergy::plan {

// A Relation by itself is a query. Each of the others has a handler in exec/session/handlers.h.
using Command =
    std::variant<Relation, Insert, Delete, Update, Merge, CreateTable, AlterTable, DropTable,
                 CreateView, AlterView, DropView, CreateNamespace, AlterNamespace, DropNamespace,
                 ShowAll, ShowCurrentNamespace, ShowTable, DescribeQuery, DescribeNamespace,
                 CreateFunction, DropFunction, DescribeFunction, ShowPartitions, Declare,
                 SetVariables, DropVariable, ExecuteImmediate, Explain, Cache, Use, Set, Reset,
                 Transact, CallProcedure, InsertDirectory, Analyze>;

struct Statement {
  Command command;
  With with;            // that comes before a command that changes rows
  std::string opening;  // its first keywords, for messages
  size_t offset = 0;
};

}  // namespace bergy::plan
