#include "frontends/connect/transport/listener.h"

#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <condition_variable>
#include <mutex>

#include "base/access.h"
#include "base/aside.h"
#include "base/error.h"

namespace bergy::connect {
namespace {

constexpr std::string_view kService = "/spark.connect.SparkConnectService/";

grpc::ByteBuffer BufferOf(const Message& message) {
  std::vector<grpc::Slice> slices;
  for (const auto& [bytes, owner] : message.pieces) {
    using Owner = std::shared_ptr<const void>;
    slices.emplace_back(
        const_cast<char*>(bytes.data()), bytes.size(),
        [](void* held) { delete static_cast<Owner*>(held); }, new Owner(owner));
  }
  return {slices.data(), slices.size()};
}

class Exchange final : public Call, public grpc::ServerGenericBidiReactor {
 public:
  // It keeps itself until gRPC is done with it.
  static std::shared_ptr<Exchange> Start(grpc::GenericCallbackServerContext& context) {
    const auto exchange = std::make_shared<Exchange>(context);
    return exchange->self_ = exchange;
  }

  explicit Exchange(grpc::GenericCallbackServerContext& context)
      : context_(context), method_(context.method()) {}

  // Before Read asks, so that the first request comes while a thread wakes up.
  void ReadAhead() {
    is_reading_ = has_read_ahead_ = true;
    StartRead(&in_);
  }

  std::string_view method() const override {
    return std::string_view(method_).substr(method_.starts_with(kService) ? kService.size() : 0);
  }

  std::optional<std::string> Read() override {
    std::unique_lock lock(mutex_);
    if (!std::exchange(has_read_ahead_, false)) {
      if (has_ended_) return std::nullopt;
      is_reading_ = true;
      StartRead(&in_);
    }
    changed_.wait(lock, [&] { return !is_reading_; });
    std::vector<grpc::Slice> slices;
    if (!was_read_ || !in_.Dump(&slices).ok()) return std::nullopt;
    std::string bytes;
    bytes.reserve(in_.Length());
    for (const grpc::Slice& slice : slices)
      bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
    in_.Clear();
    return bytes;
  }

  bool Write(const Message& message) override {
    std::unique_lock lock(mutex_);
    if (has_ended_ || is_cancelled_) return false;
    out_ = BufferOf(message);
    is_writing_ = true;
    StartWrite(&out_);
    changed_.wait(lock, [&] { return !is_writing_; });
    return was_written_;
  }

  void Finish(const Message& last) override {
    if (!End()) return;
    out_ = BufferOf(last);
    StartWriteAndFinish(&out_, {}, grpc::Status::OK);
  }

  void Fail(const Fault& fault) override {
    if (End())
      ServerBidiReactor::Finish(
          {static_cast<grpc::StatusCode>(kFaultCode), fault.text, fault.details});
  }

  void Cancel() override {
    {
      const std::scoped_lock lock(ending_);
      if (!has_ended_) context_.TryCancel();
    }
    if (End()) ServerBidiReactor::Finish(grpc::Status::CANCELLED);
  }

  bool is_over() const override { return has_ended_ || is_cancelled_; }

 private:
  // Returns false if it had ended already.
  bool End() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_writing_; });
    const std::scoped_lock ending(ending_);
    return !has_ended_.exchange(true);
  }

  void OnReadDone(bool ok) override { Settle(is_reading_, was_read_, ok); }
  void OnWriteDone(bool ok) override { Settle(is_writing_, was_written_, ok); }
  void OnCancel() override { is_cancelled_ = true; }
  void OnDone() override { self_ = nullptr; }

  void Settle(bool& is_busy, bool& outcome, bool ok) {
    const std::scoped_lock lock(mutex_);
    is_busy = false;
    outcome = ok;
    changed_.notify_all();
  }

  grpc::GenericCallbackServerContext& context_;  // until it has ended
  const std::string method_;
  std::shared_ptr<Exchange> self_;
  grpc::ByteBuffer in_;
  grpc::ByteBuffer out_;
  std::recursive_mutex mutex_;  // gRPC may call back within a call
  std::mutex ending_;
  std::condition_variable_any changed_;
  bool has_read_ahead_ = false;
  bool is_reading_ = false;
  bool was_read_ = false;
  bool is_writing_ = false;
  bool was_written_ = false;
  std::atomic<bool> has_ended_ = false;
  std::atomic<bool> is_cancelled_ = false;
};

class Refusal final : public grpc::ServerGenericBidiReactor {
 public:
  Refusal() {
    Finish({grpc::StatusCode::UNAUTHENTICATED,
            "the token is missing or wrong: use the whole address that bergy spark printed"});
  }

  void OnDone() override { delete this; }
};

class Door final : public grpc::CallbackGenericService {
 public:
  explicit Door(ListenOptions options) : options_(std::move(options)) {}

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    const auto given = context->client_metadata().find("authorization");
    if (given == context->client_metadata().end() ||
        !Bears({given->second.data(), given->second.size()}, options_.token))
      return new Refusal();
    const std::shared_ptr<Exchange> exchange = Exchange::Start(*context);
    exchange->ReadAhead();
    StartAside([this, exchange] { options_.answer(exchange); });
    return exchange.get();
  }

 private:
  const ListenOptions options_;
};

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const ListenOptions& options) {
  if (options.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({options.key, options.certificate});
  return grpc::SslServerCredentials(tls);
}

}  // namespace

void Message::Add(std::string bytes) {
  const auto owned = std::make_shared<std::string>(std::move(bytes));
  pieces.push_back({*owned, owned});
  size += owned->size();
}

int Listen(ListenOptions options) {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  const bool is_v6 = options.host.find(':') != std::string::npos;
  const std::string address =
      fmt::format("{}:{}", is_v6 ? '[' + options.host + ']' : options.host, options.port);
  const char* causes =
      options.certificate.empty() ? "" : ", or the key may not suit the certificate";
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, CredentialsOf(options), &port);
  // Otherwise a second server would take some of the first one's clients, and their tokens.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kLargestRequest);
  builder.RegisterCallbackGenericService(new Door(std::move(options)));
  if (builder.BuildAndStart().release() != nullptr) return port;
  throw Error(ErrorCode::kIo, "cannot listen on {}", address)
      .WithHint(
          fmt::format("another program may have the port{}; --port 0 picks a free one", causes));
}

}  // namespace bergy::connect
