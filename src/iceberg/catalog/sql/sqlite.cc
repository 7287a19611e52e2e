#include "iceberg/catalog/sql/sqlite.h"

#include <sqlite3.h>

#include <filesystem>

#include "base/error.h"
#include "base/fork.h"
#include "base/lru_cache.h"
#include "iceberg/io/interruption.h"

namespace bergy {
namespace {

constexpr std::chrono::seconds kLockWait{60};
constexpr int kLongestNapMs = 25;
constexpr int kMostQueries = 32;

class Sqlite final : public Database {
 public:
  Sqlite(std::string path, std::function<void()> check_cancelled)
      : path_(std::move(path)), check_cancelled_(std::move(check_cancelled)) {}

  std::vector<Row> Run(const std::string& sql, const Row& parameters) override {
    // SQLite notes its locks in the process's memory, where a child would find them held for ever.
    const NoFork no_fork;
    if (!db_) Open();
    return Execute(sql, parameters);
  }

  void Transaction(const std::function<void()>& work) override {
    const NoFork no_fork;
    Run("BEGIN IMMEDIATE", {});
    try {
      work();
      Run("COMMIT", {});
    } catch (...) {
      sqlite3_exec(db_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

  std::vector<Row> ColumnNames(const std::string& table) override {
    // Any failure but absence is left for SQLite to report.
    std::error_code failure;
    if (!db_ && !std::filesystem::exists(path_, failure) && !failure) return {};
    return Run("SELECT name FROM pragma_table_info(?1)", {table});
  }

 private:
  void Open() {
    std::error_code failure;
    std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), failure);
    if (failure) throw Error(ErrorCode::kIo, "cannot create {}: {}", path_, failure.message());
    sqlite3* opened = nullptr;
    const int status = sqlite3_open(path_.c_str(), &opened);
    db_.reset(opened);
    try {
      if (status != SQLITE_OK) Fail(false);
      sqlite3_busy_handler(
          opened,
          [](void* self, int tries) { return static_cast<Sqlite*>(self)->Nap(tries) ? 1 : 0; },
          this);
      // A commit is the deletion of the journal, which only this level makes durable.
      Execute("PRAGMA synchronous = EXTRA", {});
    } catch (...) {
      db_.reset();
      throw;
    }
  }

  // Returns whether to try for the lock again.
  bool Nap(int tries) {
    const auto now = std::chrono::steady_clock::now();
    if (tries == 0) waiting_since_ = now;
    try {
      if (check_cancelled_ && now - waiting_since_ > kInterruptionGrace) check_cancelled_();
    } catch (const Error&) {
      return false;
    }
    sqlite3_sleep(std::min(tries + 1, kLongestNapMs));
    return now - waiting_since_ < kLockWait;
  }

  // Queries are kept, since each statement of a session asks the same ones.
  std::shared_ptr<sqlite3_stmt> Prepare(const std::string& sql) {
    if (auto known = queries_.Find(sql)) return known;
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(db_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
      Fail(false);
    }
    std::shared_ptr<sqlite3_stmt> owner(statement, sqlite3_finalize);
    if (sql.starts_with("SELECT")) queries_.Put(sql, owner, 1);
    return owner;
  }

  std::vector<Row> Execute(const std::string& sql, const Row& parameters) {
    const std::shared_ptr<sqlite3_stmt> owner = Prepare(sql);
    sqlite3_stmt* const statement = owner.get();
    // Until it is reset, it may hold a lock.
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> running(statement, sqlite3_reset);
    sqlite3_clear_bindings(statement);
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

  // After an I/O failure, a write may or may not be there.
  [[noreturn]] void Fail(bool was_write) const {
    const int status = sqlite3_errcode(db_.get());
    if (status == SQLITE_BUSY && check_cancelled_) check_cancelled_();
    const ErrorCode code = status == SQLITE_CONSTRAINT           ? ErrorCode::kAlreadyExists
                           : status == SQLITE_IOERR && was_write ? ErrorCode::kCommitUnknown
                                                                 : ErrorCode::kIo;
    throw Error(code, "cannot use catalog {}: {}", path_, sqlite3_errmsg(db_.get()));
  }

  const std::string path_;
  const std::function<void()> check_cancelled_;
  std::chrono::steady_clock::time_point waiting_since_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_{nullptr, sqlite3_close};
  LruCache<sqlite3_stmt> queries_{kMostQueries};
};

}  // namespace

std::unique_ptr<Database> OpenSqlite(std::string path, std::function<void()> check_cancelled) {
  return std::make_unique<Sqlite>(std::move(path), std::move(check_cancelled));
}

}  // namespace bergy
