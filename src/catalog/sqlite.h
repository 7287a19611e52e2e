#pragma once

#include <string>
#include <vector>

struct sqlite3;

namespace bergy {

// A SQLite file that other processes share. Every value is text, with NULL read as "".
class Sqlite {
 public:
  using Row = std::vector<std::string>;

  // Makes the file, and its folder, if they are missing.
  explicit Sqlite(std::string path);
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite();

  // Throws kAlreadyExists for a duplicate key, and kCommitUnknown for an I/O failure, after which a
  // write may or may not be there.
  std::vector<Row> Run(const std::string& sql, const Row& parameters = {});

  // Runs `work` holding the write lock, and undoes it if it throws.
  template <typename Work>
  void Transaction(const Work& work) {
    Run("BEGIN IMMEDIATE");
    try {
      work();
      Run("COMMIT");
    } catch (...) {
      Rollback();
      throw;
    }
  }

 private:
  void Rollback() noexcept;
  [[noreturn]] void Fail(bool was_write) const;

  std::string path_;
  sqlite3* db_ = nullptr;
};

}  // namespace bergy
