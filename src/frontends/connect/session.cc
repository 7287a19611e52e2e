#include "frontends/connect/session.h"

#include <iostream>

#include "base/random.h"
#include "duck/scan/frame.h"
#include "exec/session/settings.h"
#include "frontends/connect/python/pool.h"
#include "spark/types/table_types.h"

namespace bergy::connect {
namespace {

constexpr size_t kMostReleasedIds = 100'000;
constexpr size_t kMostKeptErrors = 20;

// Spark has no such type.
spark::DataType WithoutUuids(spark::DataType type) {
  if (type.kind == spark::Kind::kUuid) type.kind = spark::Kind::kString;
  for (spark::DataType& part : type.children) part = WithoutUuids(std::move(part));
  return type;
}

// Whether all its rows are the client's own, and few. One thread then runs it sooner, and gives
// them in the same order each time, which the tests of PySpark programs often count on.
bool IsTiny(const bound::Rel& rows) {
  constexpr int64_t kFewRows = 2'000;
  const auto is_small = [](const bound::Expr& end) {
    const auto* number = end->If<bound::Constant>();
    return number != nullptr && number->value > Literal(-kFewRows) &&
           number->value < Literal(kFewRows);
  };
  if (const auto* call = rows->If<bound::TableFunction>())
    return call->name == "range" && std::ranges::all_of(call->arguments, is_small);
  if (const auto* external = rows->If<bound::External>()) {
    const auto* frame = dynamic_cast<const Frame*>(external->source.get());
    return frame != nullptr && frame->row_count().value_or(kFewRows) < kFewRows;
  }
  if (const auto* both = rows->If<bound::SetOperation>())
    return std::ranges::all_of(both->terms, IsTiny, &bound::Query::rows);
  if (rows->inputs.empty()) return rows->If<bound::OneRow>() || rows->If<bound::Literals>();
  return !rows->If<bound::Unnest>() && std::ranges::all_of(rows->inputs, IsTiny);
}

class ResultTaker final : public api::Messages {
 public:
  ResultTaker(api::Client& client, const Holdings& holdings)
      : client_(client), holdings_(holdings) {}

  // The protocol has no place for one.
  void Warn(const std::string& message) override {
    std::cerr << "warning: " + MaskUrls(message) + '\n';
  }

  bool Take(exec::Statement& statement, const bound::Query& query) override {
    results.rows = Frozen(statement, query);
    return true;
  }

  std::shared_ptr<const api::Rows> Frozen(exec::Statement& statement, bound::Query query) {
    for (bound::Column& column : query.columns) {
      if (!spark::Holds(column.type, spark::Kind::kUuid)) continue;
      const bound::Expr text = bound::Cast(bound::Ref(column), WithoutUuids(column.type));
      column = bound::Compute(query.rows, text, column.name);
    }
    // A subquery may read a table, and Python's functions may be slow.
    const bool is_tiny = statement.tables_read().empty() && statement.kept.files.empty() &&
                         !holdings_.python && IsTiny(query.rows);
    return client_.Freeze(query, statement.kept.files, ArrowDialect::kSpark, is_tiny);
  }

  Results results;

 private:
  api::Client& client_;
  const Holdings& holdings_;
};

}  // namespace

Error ClosedSession() {
  return Invalid("the session has ended").As("INVALID_HANDLE.SESSION_CLOSED");
}

ClientSession::ClientSession(std::string client_id, const ConnectOptions& options,
                             const Properties& settings)
    : id(std::move(client_id)), server_id(RandomUuid()), client_(options) {
  client_.state().client_settings.emplace();
  for (const auto& [key, value] : settings) exec::ApplySetting(client_.state(), key, value);
}

Results ClientSession::Run(const std::shared_ptr<Operation>& operation, Texts& texts,
                           const std::function<void(Decoder&)>& work) {
  std::unique_lock turn(turn_, std::defer_lock);
  while (!turn.try_lock_for(std::chrono::milliseconds(20))) {
    if (operation) operation->Check();
  }
  const auto mark = [&](const Operation* running) {
    const std::scoped_lock lock(mutex_);
    running_ = running;
  };
  mark(operation.get());
  const std::shared_ptr<void> unmark(nullptr, [&](void*) { mark(nullptr); });
  ResultTaker out(client_, holdings_);
  client_.session().Perform(out, [&](exec::Statement& statement) {
    // The session has just forgotten any interruption.
    if (operation) operation->Check();
    const std::shared_ptr<void> refresh(nullptr,
                                        [&](void*) { holdings_.Refresh(statement.changed); });
    if (holdings_.python) holdings_.python->Follow(statement.session, holdings_.artifacts.folder());
    Decoder decoder(statement, holdings_, texts);
    work(decoder);
    for (const auto& [name, frame, metrics] : statement.observations)
      out.results.metrics.push_back({name, frame, out.Frozen(statement, metrics)});
  });
  return std::move(out.results);
}

void ClientSession::Use(const std::function<void(exec::SessionState&, Holdings&)>& work) {
  const std::scoped_lock turn(turn_);
  work(client_.state(), holdings_);
}

// It must not be OPERATION_NOT_FOUND, for which a client sends its request again.
void ClientSession::RequireUnused(const std::string& operation_id) const {
  if (is_closed_) throw ClosedSession();
  if (released_.contains(operation_id)) {
    throw Invalid("the operation has ended, and its replies are no longer kept")
        .As("INVALID_HANDLE.OPERATION_ABANDONED");
  }
}

bool ClientSession::Add(const std::string& operation_id,
                        const std::shared_ptr<Operation>& operation, std::set<std::string> tags) {
  const std::scoped_lock lock(mutex_);
  RequireUnused(operation_id);
  return operations_.try_emplace(operation_id, operation, std::move(tags)).second;
}

std::shared_ptr<Operation> ClientSession::Find(const std::string& operation_id) {
  const std::scoped_lock lock(mutex_);
  RequireUnused(operation_id);
  const auto found = operations_.find(operation_id);
  return found == operations_.end() ? nullptr : found->second.operation;
}

bool ClientSession::Stop(Operation& operation) {
  const bool was_running = operation.Interrupt();
  if (running_ == &operation) client_.session().Interrupt();
  return was_running;
}

std::vector<std::string> ClientSession::Interrupt(const Choice& is_chosen) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> ids;
  for (const auto& [name, each] : operations_) {
    if (is_chosen(name, each.tags) && Stop(*each.operation)) ids.push_back(name);
  }
  return ids;
}

void ClientSession::ReleaseIf(
    const std::function<bool(const std::string&, Operation&)>& is_chosen) {
  std::vector<std::shared_ptr<Operation>> ended;
  std::unique_lock lock(mutex_);
  if (!operations_.empty()) last_use_ = std::chrono::steady_clock::now();
  std::erase_if(operations_, [&](const auto& entry) {
    if (!is_chosen(entry.first, *entry.second.operation)) return false;
    Stop(*ended.emplace_back(entry.second.operation));
    released_.insert(release_order_.emplace_back(entry.first));
    return true;
  });
  for (; release_order_.size() > kMostReleasedIds; release_order_.pop_front())
    released_.erase(release_order_.front());
  lock.unlock();
  for (const auto& operation : ended) operation->Abandon();
}

void ClientSession::Release(const std::string& operation_id) {
  ReleaseIf(
      [&](const std::string& each, Operation& /*operation*/) { return each == operation_id; });
}

void ClientSession::Close() {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }
  ReleaseIf([](const std::string& /*id*/, Operation& /*operation*/) { return true; });
}

void ClientSession::ReleaseAbandoned() {
  ReleaseIf(
      [](const std::string& /*id*/, Operation& operation) { return operation.IsAbandoned(); });
}

void ClientSession::Touch() {
  const std::scoped_lock lock(mutex_);
  last_use_ = std::chrono::steady_clock::now();
}

std::chrono::steady_clock::duration ClientSession::idle_time() const {
  const std::scoped_lock lock(mutex_);
  return std::chrono::steady_clock::now() - last_use_;
}

Fault ClientSession::FaultOf(const Thrown& error) {
  if (!error.is_long()) return error.AsFault("");
  const std::scoped_lock lock(mutex_);
  if (errors_.size() == kMostKeptErrors) errors_.pop_front();
  return error.AsFault(errors_.emplace_back(RandomUuid(), error).first);
}

std::optional<Thrown> ClientSession::TakeError(const std::string& error_id) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(errors_, error_id, &decltype(errors_)::value_type::first);
  if (found == errors_.end()) return std::nullopt;
  Thrown error = std::move(found->second);
  errors_.erase(found);
  return error;
}

}  // namespace bergy::connect
