#include "exec/tools/named_table.h"

#include "base/text.h"

namespace bergy {

bool IsPath(const std::string& name) {
  return name.find('/') != std::string::npos && name.find('`') == std::string::npos;
}

void WithTable(Session& session, const std::string& name, Output& output,
               const std::function<void(sql::Statement&, const Table&)>& work) {
  session.Perform(IsPath(name) ? "iceberg." + Quote(name, '`') : name, output,
                  [&](sql::Statement& statement) {
                    const sql::Name parsed = statement.in.DottedName("a table");
                    statement.in.ExpectEnd();
                    work(statement, statement.ExistingTable(parsed));
                  });
}

std::string SqlName(const Table& table) {
  if (!table.catalog) return "iceberg." + Quote(table.name.name, '`');
  sql::Name name{table.name.space};
  name.parts.insert(name.parts.begin(), table.catalog->name());
  name.parts.push_back(table.name.name);
  return name.ToString();
}

}  // namespace bergy
