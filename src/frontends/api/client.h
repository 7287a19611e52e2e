#pragma once

#include <bergy/connection.h>

#include <any>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "exec/session/session.h"
#include "frontends/api/rows.h"
#include "iceberg/io/secrets.h"

namespace bergy::api {

struct Reply {
  std::vector<std::string> messages;
  std::vector<std::string> warnings;  // which are among the messages too
  std::shared_ptr<const Rows> rows;   // null if the last statement has no result
  int64_t changed_rows = -1;          // by the last statement, if it is one that changes rows
};

// Keeps the messages of work that gives no rows.
class Messages : public Output {
 public:
  CellFormat format() const override { return CellFormat::kText; }
  void Begin(const std::vector<ResultColumn>& /*columns*/) override {}
  void Row(Cells /*cells*/) override {}
  void End() override {}
  void Statement(std::string_view /*text*/) override {}
  void Status(const std::string& message) override { reply.messages.push_back(MaskUrls(message)); }
  void Changed(int64_t rows) override { reply.changed_rows = rows; }

  void Warn(const std::string& message) override {
    reply.warnings.push_back(MaskUrls(message));
    Output::Warn(message);
  }

  Reply reply;
};

// A Session for programs: it binds parameters, and gives results as Rows. It is for one thread at
// a time, but for Interrupt.
class Client {
 public:
  explicit Client(const ConnectOptions& options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  Reply Sql(std::string_view script, const Parameters& parameters);
  // Runs `work` as one statement.
  Reply Run(const std::function<void(exec::Statement&)>& work);
  void Register(const std::string& name, ArrowArrayStream* rows, bool hold);
  // Cancels the statement that is running, and the results that are being read.
  void Interrupt();

  Session& session() const;
  exec::SessionState& state() const { return *state_; }

  // The query, with the session's settings as they are now, or else with just one thread.
  std::shared_ptr<const Rows> Freeze(const bound::Query& query, std::any inputs = {},
                                     ArrowDialect dialect = ArrowDialect::kHost,
                                     bool is_tiny = false);

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;  // with its results
  exec::SessionState* state_ = nullptr;
  Reply first_;  // what was said about the options
};

}  // namespace bergy::api
