#include "frontends/connect/service.h"

#include <google/protobuf/io/coded_stream.h>
#include <libdeflate.h>

#include "base/random.h"
#include "base/text.h"
#include "frontends/connect/requests.h"

namespace bergy::connect {
namespace {

// Each step of a DataFrame takes two.
constexpr int kDeepestMessage = 2'000;
constexpr int64_t kLargestArtifact = int64_t{2} << 30;

// One call, while it is answered.
class Visit {
 public:
  Visit(Sessions& sessions, std::shared_ptr<Call> call)
      : sessions_(sessions), call_(std::move(call)) {}

  void Answer() {
    using Method = void (Visit::*)();
    static const std::map<std::string_view, Method> methods = {
        {"AddArtifacts", &Visit::AddArtifacts},
        {"AnalyzePlan", &Visit::AnalyzePlan},
        {"ArtifactStatus", &Visit::ArtifactStatus},
        {"Config", &Visit::Config},
        {"ExecutePlan", &Visit::ExecutePlan},
        {"FetchErrorDetails", &Visit::FetchErrorDetails},
        {"Interrupt", &Visit::Interrupt},
        {"ReattachExecute", &Visit::ReattachExecute},
        {"ReleaseExecute", &Visit::ReleaseExecute},
        {"ReleaseSession", &Visit::ReleaseSession}};
    try {
      const auto method = methods.find(call_->method());
      if (method == methods.end()) throw Unsupported("{} is not supported", call_->method());
      (this->*method->second)();
    } catch (const std::exception&) {
      call_->Fail(Failure());
    }
  }

 private:
  Fault Failure() {
    Thrown error = Thrown::Of(std::current_exception(), texts_);
    // Given a condition, it drops the text for one of its own, and fails for want of parameters.
    if (is_scala_) error.condition.clear();
    return session_ ? session_->FaultOf(error) : error.AsFault("");
  }

  template <typename Request>
  std::optional<Request> Next() {
    const std::optional<std::string> bytes = call_->Read();
    if (!bytes) return std::nullopt;
    google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes->data()),
                                              static_cast<int>(bytes->size()));
    in.SetRecursionLimit(kDeepestMessage);
    Request request;
    if (request.ParseFromCodedStream(&in)) return request;
    throw Invalid("the plan has more than {} steps on top of each other, or is malformed",
                  kDeepestMessage / 2)
        .WithHint("add many columns with one withColumns, or cut the plan with localCheckpoint");
  }

  template <typename Request>
  Request First() {
    std::optional<Request> request = Next<Request>();
    if (!request) throw Invalid("the call has no request of up to {} MB", kLargestRequest >> 20);
    return *std::move(request);
  }

  template <typename Request>
  Request Begin(bool creates = true) {
    Request request = First<Request>();
    is_scala_ = request.client_type().find(" scala/") != std::string::npos;
    session_ = sessions_.Find(request.session_id(),
                              request.client_observed_server_side_session_id(), creates);
    if (!session_)
      throw NotFound("there is no such session").As("INVALID_HANDLE.SESSION_NOT_FOUND");
    return request;
  }

  void Reply(const google::protobuf::Message& reply) {
    Message message;
    message.Add(reply.SerializeAsString());
    call_->Finish(message);
  }

  void AnalyzePlan() {
    const auto request = Begin<proto::AnalyzePlanRequest>();
    Reply(session_->Stamped(Analyze(*session_, request, texts_)));
  }

  void Config() {
    const auto request = Begin<proto::ConfigRequest>();
    Reply(session_->Stamped(Configure(*session_, request)));
  }

  // A request that comes again reads the replies to the first.
  void ExecutePlan() {
    auto request = Begin<proto::ExecutePlanRequest>();
    if (request.operation_id().empty()) request.set_operation_id(RandomUuid());
    const std::string& id = request.operation_id();
    const bool is_reattachable = std::ranges::any_of(
        request.request_options(),
        [](const auto& option) { return option.reattach_options().reattachable(); });
    const auto operation = std::make_shared<Operation>(call_, is_reattachable);
    if (!session_->Add(id, operation, {request.tags().begin(), request.tags().end()}))
      return Attach(id, 0);
    try {
      Execute(*session_, request, operation, texts_);
    } catch (const std::exception&) {
      operation->Fail(Failure());
    }
    if (!is_reattachable) session_->Release(id);
  }

  void Attach(const std::string& id, int64_t first) {
    const std::shared_ptr<Operation> operation = session_->Find(id);
    if (!operation)
      throw NotFound("there is no such operation").As("INVALID_HANDLE.OPERATION_NOT_FOUND");
    if (!operation->is_reattachable())
      throw Invalid("the operation cannot be read again").As("INVALID_CURSOR.NOT_REATTACHABLE");
    operation->Attach(call_, first);
  }

  void ReattachExecute() {
    const auto request = Begin<proto::ReattachExecuteRequest>(false);
    const int64_t last = ParseInteger(request.last_response_id()).value_or(-1);
    Attach(request.operation_id(), std::min(last, INT64_MAX - 1) + 1);
  }

  // Clients send these in any order, and even after their session has ended.
  void ReleaseExecute() {
    const auto request = First<proto::ReleaseExecuteRequest>();
    try {
      session_ = sessions_.Find(request.session_id(), "", false);
      if (const auto operation = session_ ? session_->Find(request.operation_id()) : nullptr) {
        if (request.has_release_all()) session_->Release(request.operation_id());
        operation->Release(ParseInteger(request.release_until().response_id()).value_or(-1));
      }
    } catch (const Error& error) {
      if (!error.condition().starts_with("INVALID_HANDLE")) throw;
    }
    proto::ReleaseExecuteResponse reply;
    reply.set_session_id(request.session_id());
    Reply(reply);
  }

  void ReleaseSession() {
    const auto request = First<proto::ReleaseSessionRequest>();
    sessions_.Release(request.session_id());
    proto::ReleaseSessionResponse reply;
    reply.set_session_id(request.session_id());
    Reply(reply);
  }

  void Interrupt() {
    const auto request = Begin<proto::InterruptRequest>();
    const auto is_chosen = [&](const std::string& id, const std::set<std::string>& tags) {
      return request.interrupt_type() == proto::InterruptRequest::INTERRUPT_TYPE_ALL ||
             (request.has_operation_tag() ? tags.contains(request.operation_tag())
                                          : id == request.operation_id());
    };
    auto reply = session_->Stamped<proto::InterruptResponse>();
    for (const std::string& id : session_->Interrupt(is_chosen)) reply.add_interrupted_ids(id);
    Reply(reply);
  }

  void FetchErrorDetails() {
    const auto request = Begin<proto::FetchErrorDetailsRequest>(false);
    auto reply = session_->Stamped<proto::FetchErrorDetailsResponse>();
    if (const auto error = session_->TakeError(request.error_id())) error->Describe(reply);
    Reply(reply);
  }

  void ArtifactStatus() {
    const auto request = Begin<proto::ArtifactStatusesRequest>();
    auto reply = session_->Stamped<proto::ArtifactStatusesResponse>();
    for (const std::string& name : request.names())
      (*reply.mutable_statuses())[name].set_exists(session_->artifacts().Find(name) != nullptr);
    Reply(reply);
  }

  void AddArtifacts() {
    using Upload = proto::AddArtifactsRequest;
    std::optional request = Begin<Upload>();
    auto reply = session_->Stamped<proto::AddArtifactsResponse>();
    const auto add = [&](const std::string& name, Upload::ArtifactChunk chunk, int64_t chunks) {
      std::string bytes;
      for (int64_t done = 1;; ++done) {
        const std::string& data = chunk.data();
        if (libdeflate_crc32(0, data.data(), data.size()) != static_cast<uint32_t>(chunk.crc()))
          throw Corrupt("artifact {} was damaged on its way", name);
        if (std::ssize(bytes += data) > kLargestArtifact)
          throw Invalid("artifact {} has more than 2 GB", name);
        if (done >= chunks) break;
        chunk = std::move(*First<Upload>().mutable_chunk());
      }
      session_->artifacts().Add(name, std::move(bytes));
      auto& summary = *reply.add_artifacts();
      summary.set_name(name);
      summary.set_is_crc_successful(true);
    };
    for (; request; request = Next<Upload>()) {
      for (const auto& each : request->batch().artifacts()) add(each.name(), each.data(), 1);
      if (const auto& first = request->begin_chunk(); request->has_begin_chunk())
        add(first.name(), first.initial_chunk(), first.num_chunks());
    }
    Reply(reply);
  }

  Sessions& sessions_;
  std::shared_ptr<Call> call_;
  std::shared_ptr<ClientSession> session_;
  Texts texts_;
  bool is_scala_ = false;  // the client is, as that in the JDBC driver
};

}  // namespace

void Serve(Sessions& sessions, const std::shared_ptr<Call>& call) {
  Visit(sessions, call).Answer();
}

}  // namespace bergy::connect
