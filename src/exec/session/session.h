#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "duck/result_sink.h"
#include "iceberg/spec/ids.h"

namespace bergy {

class Catalog;
class FileIO;

struct SessionOptions {
  // The embedded warehouse, if the user named one. Otherwise $BERGY_WAREHOUSE, or ./warehouse.
  std::optional<std::string> warehouse;
  // Catalogs' properties, as catalog.NAME.KEY, and settings such as SET takes.
  Properties configuration;
  // A host's own storage and catalogs, in place of those that would be opened.
  std::shared_ptr<FileIO> io;
  std::vector<std::shared_ptr<Catalog>> catalogs;
};

namespace bound {
struct Query;
}

namespace spark {
struct Arguments;
}

namespace exec {
struct SessionState;
class Statement;
}  // namespace exec

// Where a session's results and messages go.
class Output : public ResultSink {
 public:
  // Called before each statement runs, with its text and the comments above it.
  virtual void Statement(std::string_view text) = 0;

  // What a statement did.
  virtual void Status(const std::string& message) = 0;

  virtual void Warn(const std::string& message) { Status("warning: " + message); }

  // How many rows it inserted, updated or deleted.
  virtual void Changed(int64_t /*rows*/) {}

  // How far long work has come. It may be called often. `total` is 0 if it is not known. An empty
  // `activity` says that the work has ended.
  virtual void Progress(std::string_view /*activity*/, int64_t /*done*/, int64_t /*total*/) {}

  // Offers a query before it is run. Returns true to take it instead of its
  // rows.
  virtual bool Take(exec::Statement& /*statement*/, const bound::Query& /*query*/) { return false; }
};

// Runs Spark's SQL on Iceberg tables. It is for one thread at a time.
class Session {
 public:
  explicit Session(const SessionOptions& options);
  ~Session();

  // Runs statements, which semicolons separate, until one fails. The Error's offset, if it has one,
  // is into `script`.
  void Execute(std::string_view script, Output& output,
               const spark::Arguments* arguments = nullptr);

  // Runs `work` as a statement, and again if its commit conflicts.
  void Perform(Output& output, const std::function<void(exec::Statement&)>& work);

  // Whether BEGIN has come with no COMMIT or ROLLBACK yet. If the session ends so, it rolls back.
  bool InTransaction() const;

  // Makes the running script fail with kCancelled. Safe to call from a signal handler.
  void Interrupt();

  // Such as "local.default".
  std::string CurrentNamespace() const;

 private:
  void Start(Output& output);

  std::unique_ptr<exec::SessionState> state_;
  std::vector<std::string> warnings_;  // about the options, until there is an Output for them
};

}  // namespace bergy
