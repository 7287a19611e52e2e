#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bergy {

// What a SQL catalog needs of a database that other processes share. It connects when it is first
// used, and is for one thread at a time. Every value is text, with NULL read as "".
class Database {
 public:
  using Row = std::vector<std::string>;

  virtual ~Database() = default;

  // Parameters are ?1, ?2 and so on. Throws kAlreadyExists for a duplicate key. A statement that
  // writes belongs in a Transaction.
  virtual std::vector<Row> Run(const std::string& sql, const Row& parameters) = 0;

  // Does all of `work` or none, and may start it again. Each statement sees what others have
  // committed by then. Throws kCommitUnknown if it may have been done.
  virtual void Transaction(const std::function<void()>& work) = 0;

  // None if there is no such table. It makes nothing, not even a missing database.
  virtual std::vector<Row> ColumnNames(const std::string& table) = 0;
};

}  // namespace bergy
