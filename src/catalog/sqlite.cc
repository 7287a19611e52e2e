#include "catalog/sqlite.h"

#include <sqlite3.h>

#include <filesystem>
#include <memory>

#include "util/error.h"

namespace bergy {
namespace {

constexpr int kLockWaitMs = 60'000;

}  // namespace

Sqlite::Sqlite(std::string path) : path_(std::move(path)) {
  std::error_code failure;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), failure);
  if (failure) throw Error(ErrorCode::kIo, "cannot create {}: {}", path_, failure.message());
  try {
    if (sqlite3_open(path_.c_str(), &db_) != SQLITE_OK) Fail(false);
    sqlite3_busy_timeout(db_, kLockWaitMs);
    // A commit is the deletion of the journal, which only this level makes durable.
    Run("PRAGMA synchronous = EXTRA");
  } catch (...) {
    sqlite3_close(db_);
    throw;
  }
}

Sqlite::~Sqlite() { sqlite3_close(db_); }

std::vector<Sqlite::Row> Sqlite::Run(const std::string& sql, const Row& parameters) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(db_, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) Fail(false);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const std::string& parameter : parameters) {
    if (sqlite3_bind_text64(statement, ++index, parameter.data(), parameter.size(), SQLITE_STATIC,
                            SQLITE_UTF8) != SQLITE_OK) {
      Fail(false);
    }
  }
  std::vector<Row> rows;
  for (int status = sqlite3_step(statement); status != SQLITE_DONE;
       status = sqlite3_step(statement)) {
    if (status != SQLITE_ROW) Fail(sql == "COMMIT" || sqlite3_stmt_readonly(statement) == 0);
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      row.emplace_back(text == nullptr ? "" : text);
    }
  }
  return rows;
}

void Sqlite::Rollback() noexcept { sqlite3_exec(db_, "ROLLBACK", nullptr, nullptr, nullptr); }

void Sqlite::Fail(bool was_write) const {
  const int status = sqlite3_errcode(db_);
  const ErrorCode code = status == SQLITE_CONSTRAINT           ? ErrorCode::kAlreadyExists
                         : status == SQLITE_IOERR && was_write ? ErrorCode::kCommitUnknown
                                                               : ErrorCode::kIo;
  throw Error(code, "cannot use catalog {}: {}", path_, sqlite3_errmsg(db_));
}

}  // namespace bergy
