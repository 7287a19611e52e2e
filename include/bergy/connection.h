#pragma once

#include <bergy/exception.h>
#include <bergy/options.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

// Arrow's C stream interface. Its definition comes from the Arrow library of your choice.
struct ArrowArrayStream;

// bergy::engine: Spark's SQL on Iceberg tables.
namespace bergy {

namespace api {
class Client;
class Rows;
}  // namespace api

// The value of a ? or a :name in a statement.
class Parameter {
 public:
  Parameter() = default;  // NULL
  Parameter(bool value);
  Parameter(int32_t value) : Parameter(int64_t{value}) {}
  Parameter(int64_t value);
  Parameter(double value);
  Parameter(std::string_view text);
  Parameter(const std::string& text) : Parameter(std::string_view(text)) {}
  Parameter(const char* text) : Parameter(std::string_view(text)) {}

  static Parameter Binary(std::string_view bytes);
  static Parameter Array(const std::vector<Parameter>& elements);
  static Parameter Map(const std::vector<std::pair<Parameter, Parameter>>& entries);

  // For the other types, as in Parameter("2026-03-01").As("DATE"). `type` is SQL, and so must not
  // come from outside the program.
  Parameter As(std::string_view type) const;

  // The value as a constant in Spark's SQL.
  const std::string& sql() const { return sql_; }

 private:
  static Parameter Written(std::string sql);

  std::string sql_ = "NULL";
};

using Positional = std::vector<Parameter>;
using Named = std::map<std::string, Parameter>;
using Parameters = std::variant<Positional, Named>;

// What a script's last statement gave. It may outlive its connection, and threads may share it.
class Result {
 public:
  // What the statements did, and their warnings.
  const std::vector<std::string>& messages() const { return messages_; }

  bool has_rows() const { return rows_ != nullptr; }

  // Runs the query, on the snapshots that were current when it was given, as `out` is read. The
  // caller releases `out`, which stops the query. Throws kInvalid unless has_rows().
  void Export(ArrowArrayStream* out) const;

 private:
  friend class Connection;

  std::vector<std::string> messages_;
  std::shared_ptr<const api::Rows> rows_;
};

// A session. It is for one thread at a time. A transaction that it leaves open is rolled back.
class Connection {
 public:
  explicit Connection(const ConnectOptions& options = {});
  Connection(Connection&&) noexcept = default;
  Connection& operator=(Connection&&) noexcept = default;

  // Runs statements, which semicolons separate, until one throws. A query is only checked.
  Result Sql(std::string_view script, const Parameters& parameters = {});

  // Takes over the stream, and makes it a temporary view. With `hold` it keeps all the batches.
  // Otherwise one statement can read it, once, and it need not fit in memory.
  void Register(const std::string& name, ArrowArrayStream* rows, bool hold = true);

  // Makes a running call of Sql throw kCancelled, and fails the streams that are being read. Any
  // thread may call it, and a signal handler.
  void Interrupt();

 private:
  std::shared_ptr<api::Client> client_;
};

}  // namespace bergy
