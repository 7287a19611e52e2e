#pragma once

#include <vector>

#include "duck/engine.h"

namespace bergy {

// Which of its changes a changelog shows.
struct ChangelogForm {
  enum class Rows : uint8_t {
    kAll,  // a row that copy-on-write only moved is both deleted and inserted, as in Spark
    kChanged,
    kNet,
  };

  Rows rows = Rows::kAll;
  std::vector<FieldId> keys;  // if there are any, they tell updates

  // A form goes from a view to its table as read options, whose names no user can write.
  void AddTo(Properties& options) const;
  static ChangelogForm TakeFrom(Properties& options);
};

// The rows that `snapshots` inserted and deleted, with the table's columns and then ChangeColumns.
// Compactions are left out. It finds those rows now, so that the query is one plain scan, and takes
// little more memory than one of the table.
bound::Query ReadChanges(Engine& engine, const Table& table, std::vector<const Snapshot*> snapshots,
                         const ChangelogForm& form);

}  // namespace bergy
