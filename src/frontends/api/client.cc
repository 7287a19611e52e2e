#include "frontends/api/client.h"

#include <arrow/c/bridge.h>

#include <future>
#include <optional>
#include <utility>

#include "duck/scan/frame.h"
#include "exec/ddl/views.h"
#include "exec/session/statement.h"
#include "frontends/api/parameters.h"
#include "iceberg/write/arrow_schema.h"
#include "spark/parser/token_stream.h"

namespace bergy {
namespace api {
namespace {

class Replier final : public Messages {
 public:
  Replier(Client& client, std::string_view script) : client_(client), script_(script) {}

  void Statement(std::string_view text) override {
    text_ = text;
    reply.rows = nullptr;
    reply.changed_rows = -1;
  }

  bool Take(exec::Statement& statement, const bound::Query& query) override {
    // Nobody will read the rows of an earlier query, but it may fail, so it runs now.
    if (!IsLast()) return false;
    reply.rows = client_.Freeze(query, statement.kept.files);
    return true;
  }

 private:
  bool IsLast() const {
    for (size_t offset = text_.end() - script_.begin(); offset < script_.size();) {
      const spark::TokenStream next(script_, offset);
      if (!next.AtEnd()) return false;
      offset = next.end();
    }
    return true;
  }

  Client& client_;
  std::string_view script_;
  std::string_view text_;
};

}  // namespace

struct Client::Shared {
  explicit Shared(const ConnectOptions& options)
      : session({options.warehouse, options.properties}) {}

  // An engine takes longer to start than most queries to run, so the two start together.
  std::future<std::unique_ptr<Engine>> for_results =
      std::async(std::launch::async, [] { return std::make_unique<Engine>(); });
  Session session;
  std::optional<EnginePool> engines;
};

Client::Client(const ConnectOptions& options) : shared_(std::make_shared<Shared>(options)) {
  Messages out;
  shared_->session.Perform(out, [&](exec::Statement& statement) { state_ = &statement.session; });
  first_ = std::move(out.reply);
  shared_->engines.emplace(state_->catalogs.interruption(), shared_->for_results.get());
}

Client::~Client() {
  state_->engine.Resume();
  state_->transaction = nullptr;
  state_->views.clear();
}

Session& Client::session() const {
  shared_->engines->RequireSameProcess("a connection");
  return shared_->session;
}

void Client::Interrupt() {
  if (shared_->engines->is_forked()) return;
  session().Interrupt();
  shared_->engines->Interrupt();
}

Reply Client::Sql(std::string_view script, const Parameters& parameters) {
  const spark::Arguments arguments = BindMarkers(script, parameters);
  Replier out(*this, script);
  out.reply = std::exchange(first_, {});
  try {
    session().Execute(script, out, &arguments);
  } catch (const Error& error) {
    throw MaskUrls(error);
  }
  return std::move(out.reply);
}

Reply Client::Run(const std::function<void(exec::Statement&)>& work) {
  Replier out(*this, {});
  session().Perform(out, work);
  return std::move(out.reply);
}

void Client::Register(const std::string& name, ArrowArrayStream* rows, bool hold) {
  auto frame = std::make_shared<Frame>(name.starts_with("bergy ") ? "the data" : name,
                                       CheckArrow(arrow::ImportRecordBatchReader(rows)), hold);
  if (name.empty()) throw Invalid("a view's name cannot be empty");
  Messages out;
  session().Perform(out, [&](exec::Statement& /*statement*/) { RowsOf(frame); });
  exec::DefineView(*state_, name, {.frame = std::move(frame)});
}

std::shared_ptr<const Rows> Client::Freeze(const bound::Query& query, std::any inputs,
                                           ArrowDialect dialect, bool is_tiny) {
  EngineSettings settings = state_->engine.settings();
  if (is_tiny) settings.threads = 1;
  return FreedByMaker(
      std::make_shared<Rows>(std::shared_ptr<EnginePool>(shared_, &*shared_->engines), query,
                             std::move(settings), dialect, std::move(inputs)));
}

}  // namespace api

void Result::Export(ArrowArrayStream* out) const {
  if (!rows_) throw Invalid("the statement has no result");
  CheckArrow(arrow::ExportRecordBatchReader(rows_->Reader(nullptr), out));
}

Connection::Connection(const ConnectOptions& options)
    : client_(FreedByMaker(std::make_shared<api::Client>(options))) {}

Result Connection::Sql(std::string_view script, const Parameters& parameters) {
  api::Reply reply = client_->Sql(script, parameters);
  Result result;
  result.messages_ = std::move(reply.messages);
  result.rows_ = std::move(reply.rows);
  return result;
}

void Connection::Register(const std::string& name, ArrowArrayStream* rows, bool hold) {
  client_->Register(name, rows, hold);
}

void Connection::Interrupt() { client_->Interrupt(); }

}  // namespace bergy
