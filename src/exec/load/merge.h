#pragma once

#include <string>
#include <vector>

#include "exec/dml/row_change.h"
#include "ingest/files.h"

// --merge-on.
namespace bergy::load {

// The names, as the table has them, of the keys. Throws unless the files have each.
std::vector<std::string> ResolveKeys(const std::vector<std::string>& keys,
                                     const std::vector<Field>& given);

// Runs a query that has its rows' origins into `statement.kept.merge_source`, and gives
// its columns there. Throws
// kInvalid, with the rows' places, if a key is NULL or two rows have the same.
bound::Query KeepRows(exec::Statement& statement, const bound::Query& query,
                      const std::vector<std::string>& keys, const std::vector<ingest::File>& files);

// Merges those rows into the table, in the session's transaction. Rows that match keep their values
// in all but the `given` columns, and in those columns and fields that the new row lacks.
exec::RowChange::Counts MergeRows(exec::Statement& statement, const plan::Name& table,
                                  const bound::Query& rows, const std::vector<std::string>& keys,
                                  const std::vector<Field>& given);

}  // namespace bergy::load
