#include "iceberg/catalog/sql/postgres.h"

#include <libpq-fe.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/interruption.h"

namespace bergy {
namespace {

constexpr Oid kTextType = 25;

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

// libpq's messages have several lines.
std::string OneLine(const char* message) {
  std::vector<std::string> lines = Split(Trim(message), '\n');
  for (std::string& line : lines) line = std::string(Trim(line));
  return Join(lines, "; ");
}

ErrorCode CodeOf(std::string_view sql_state) {
  // A duplicate key, table or type.
  if (sql_state == "23505" || sql_state == "42P07" || sql_state == "42710") {
    return ErrorCode::kAlreadyExists;
  }
  // A serialization failure or a deadlock.
  if (sql_state == "40001" || sql_state == "40P01") return ErrorCode::kStale;
  // Such as text that is too long for its column.
  return sql_state.starts_with("22") ? ErrorCode::kInvalid : ErrorCode::kIo;
}

class Postgres final : public Database {
 public:
  Postgres(std::string label, Properties parameters, std::function<void()> check_cancelled)
      : label_(std::move(label)),
        parameters_(std::move(parameters)),
        check_cancelled_(std::move(check_cancelled)) {}

  std::vector<Row> Run(const std::string& sql, const Row& parameters) override {
    if (in_transaction_) return Execute(sql, parameters);
    std::vector<Row> rows;
    Connected([&] { rows = Execute(sql, parameters); });
    return rows;
  }

  void Transaction(const std::function<void()>& work) override {
    // Until COMMIT is sent, the server undoes the work of a connection that is lost.
    Connected([&] {
      in_transaction_ = true;
      try {
        Command("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '60s'");
        work();
      } catch (...) {
        in_transaction_ = false;
        RollBack();
        throw;
      }
      in_transaction_ = false;
    });
    try {
      Command("COMMIT");
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kIo && error.code() != ErrorCode::kCancelled) throw;
      connection_.reset();
      throw Error(ErrorCode::kCommitUnknown, "{}", error.what());
    }
  }

  std::vector<Row> ColumnNames(const std::string& table) override {
    return Run(
        "SELECT attname FROM pg_catalog.pg_attribute"
        " WHERE attrelid = to_regclass(?1) AND attnum > 0 AND NOT attisdropped",
        {table});
  }

 private:
  bool IsConnected() const { return PQstatus(connection_.get()) == CONNECTION_OK; }

  // Only using a connection shows that the server has closed it, so `work` gets a second try.
  void Connected(const std::function<void()>& work) {
    if (!IsConnected()) Connect();
    try {
      return work();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kIo || IsConnected()) throw;
    }
    Connect();
    work();
  }

  void Connect() {
    connection_ = Await(check_cancelled_, [parameters = parameters_] {
      std::vector<const char*> keys;
      std::vector<const char*> values;
      for (const auto& [key, value] : parameters) {
        keys.push_back(key.c_str());
        values.push_back(value.c_str());
      }
      keys.push_back(nullptr);
      values.push_back(nullptr);
      return std::shared_ptr<PGconn>(PQconnectdbParams(keys.data(), values.data(), 0), PQfinish);
    });
    if (!IsConnected()) {
      throw Error(ErrorCode::kIo, "cannot reach {}: {}", label_,
                  OneLine(PQerrorMessage(connection_.get())));
    }
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  }

  // `request` must own all that it uses.
  Result Ask(const std::function<PGresult*(PGconn*)>& request) {
    const int socket = PQsocket(connection_.get());
    try {
      return Checked(Await(check_cancelled_, [request, connection = connection_] {
        return Result(request(connection.get()), PQclear);
      }));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCancelled) throw;
      // That ends the request that was left behind, and has the server undo the transaction.
      shutdown(socket, SHUT_RDWR);
      connection_.reset();
      throw;
    }
  }

  Result Checked(Result result) const {
    const PGresult* returned = result.get();
    const ExecStatusType status = PQresultStatus(returned);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return result;
    const char* state = PQresultErrorField(returned, PG_DIAG_SQLSTATE);
    const char* message = PQresultErrorField(returned, PG_DIAG_MESSAGE_PRIMARY);
    throw Error(state != nullptr && IsConnected() ? CodeOf(state) : ErrorCode::kIo,
                "cannot use {}: {}", label_,
                OneLine(message != nullptr ? message : PQerrorMessage(connection_.get())));
  }

  void Command(const char* sql) {
    Ask([sql](PGconn* connection) { return PQexec(connection, sql); });
  }

  void RollBack() {
    try {
      if (IsConnected()) Command("ROLLBACK");
    } catch (const Error&) {
      connection_.reset();
    }
  }

  std::vector<Row> Execute(std::string sql, const Row& parameters) {
    std::ranges::replace(sql, '?', '$');
    const Result result = Ask([sql, parameters](PGconn* connection) {
      const std::vector<Oid> types(parameters.size(), kTextType);
      std::vector<const char*> values(parameters.size());
      std::ranges::transform(parameters, values.begin(), &std::string::c_str);
      return PQexecParams(connection, sql.c_str(), static_cast<int>(values.size()), types.data(),
                          values.data(), nullptr, nullptr, 0);
    });
    std::vector<Row> rows(PQntuples(result.get()));
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int column = 0; column < PQnfields(result.get()); ++column) {
        rows[row].emplace_back(PQgetvalue(result.get(), row, column));
      }
    }
    return rows;
  }

  const std::string label_;
  const Properties parameters_;
  const std::function<void()> check_cancelled_;
  std::shared_ptr<PGconn> connection_;
  bool in_transaction_ = false;
};

}  // namespace

std::unique_ptr<Database> OpenPostgres(std::string label, Properties parameters,
                                       std::function<void()> check_cancelled) {
  parameters["client_encoding"] = "UTF8";
  // Without these, a server that has vanished is waited for almost for ever.
  parameters.insert({{"connect_timeout", "10"},
                     {"keepalives_idle", "30"},
                     {"keepalives_interval", "10"},
                     {"tcp_user_timeout", "60000"},
                     {"fallback_application_name", "bergy"}});
  return std::make_unique<Postgres>(std::move(label), std::move(parameters),
                                    std::move(check_cancelled));
}

}  // namespace bergy
