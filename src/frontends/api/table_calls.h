#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/dml/insert.h"
#include "frontends/api/client.h"

// What a program does to a table's rows by calls, and not by statements. Each builds a plan. A
// table is given by the parts of its name, of which the last may be branch_NAME. The place of an
// error is in the condition, or past its end if the cause lies elsewhere.
namespace bergy::api {

struct Selection {
  std::vector<std::string> columns;      // none stands for all
  std::optional<std::string> condition;  // in SQL
  Parameters parameters;
  std::optional<std::string> version;
  std::optional<Parameter> time;
};

// A temporary view whose columns go to the table's by name.
struct NewRows {
  std::string view;
  // For each column that only some rows have, the BOOLEAN column that says which.
  Properties marks;
};

// With its parameters in it, for another process to parse.
std::optional<std::string> SpelledCondition(const Selection& selection);

plan::Relation QueryOf(exec::Statement& statement, std::vector<std::string> table,
                       const Selection& selection);

Reply Scan(Client& client, const std::vector<std::string>& table, const Selection& selection);

Reply Insert(Client& client, const std::vector<std::string>& table, const NewRows& rows,
             exec::InsertMode mode);

// Puts the rows in the place of those that match.
Reply Replace(Client& client, const std::vector<std::string>& table, const NewRows& rows,
              const std::string& condition, const Parameters& parameters);

// Keys are compared in the table's types.
Reply Merge(Client& client, const std::vector<std::string>& table, const NewRows& rows,
            const std::vector<std::string>& keys, bool updates, bool inserts);

Reply Delete(Client& client, const std::vector<std::string>& table, const std::string& condition,
             const Parameters& parameters);

}  // namespace bergy::api
