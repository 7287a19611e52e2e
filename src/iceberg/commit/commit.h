#pragma once

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/backoff.h"
#include "iceberg/commit/change.h"
#include "iceberg/io/pending_files.h"

namespace bergy {

// Plans metadata updates on the given state. It is called again on a newer state if another commit
// comes first.
using UpdatePlanner = std::function<Updates(const TableMetadata&)>;

// What a change has to get past: other commits, of which some only rewrote files.
struct Overtaking {
  Snapshot from;  // that the change was made for
  bool others_removed_rows = false;
};

// Makes a change do the same to the rows of `table`, in which rewrites may have moved them to other
// files. `files` gets what it writes. Throws kConflict if some of those rows are no longer there.
using ChangeRedirector =
    std::function<Change(Change, const Overtaking&, const Table& table, PendingFiles& files)>;

struct Commit {
  UpdatePlanner plan;            // may be empty
  std::optional<Change> change;  // made after those updates
  // The owner of the change's files. They are kept unless the commit is proven to have failed.
  PendingFiles* files = nullptr;
  ChangeRedirector redirect;  // if it is empty, a rewrite of the change's files is a conflict
};

// The one way to change tables: everything that is staged happens at one stroke, or none of it
// does. A transaction that goes without a commit deletes its files.
class Transaction {
 public:
  explicit Transaction(CancelCheck check_cancelled = nullptr);
  ~Transaction();

  // The table as this transaction sees it: as it was when first given here or to Stage, with the
  // changes staged since.
  Table View(const Table& table);

  // Null for a table that the transaction has not seen. Only the names of `table` are used.
  const Table* Find(const Table& table) const;

  // Adds a step, and takes over its files. Its change must have been computed on View(table). If
  // this throws, the transaction is as it was. All the tables that change must be in one catalog.
  void Stage(const Table& table, Commit step);

  // The table as it was when first seen, or null.
  const TableMetadata* Original(const Table& table) const;

  // Tries again while other commits come first, unless one of them conflicts (kConflict). Throws
  // kCommitUnknown, having deleted nothing, if the catalog cannot say what happened. After it
  // returns, View gives the new states. Call it once. A try that is lost only to upkeep does not
  // count against the table's commit.retry.* properties.
  void Finish();

 private:
  struct Work;

  const Work* FindWork(const Table& table) const;
  Work& WorkOn(const Table& table);
  std::vector<Work*> Changed();
  void Send(const std::vector<Work*>& changed);

  CancelCheck check_cancelled_;
  std::list<Work> work_;
};

// A transaction of one step. Returns the new state.
Table CommitTo(const Table& table, const Commit& commit,
               const CancelCheck& check_cancelled = nullptr);

// The table as it is now. Throws kConflict if its name has gone, or is another table's.
Table Reload(const Table& table);

}  // namespace bergy
