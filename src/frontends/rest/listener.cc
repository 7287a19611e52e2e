#include "frontends/rest/listener.h"

#define CPPHTTPLIB_LISTEN_BACKLOG 512
#include <httplib.h>

#include <chrono>
#include <future>
#include <system_error>

#include "base/calendar.h"
#include "base/text.h"
#include "frontends/rest/access.h"
#include "frontends/rest/socket_owner.h"

namespace bergy::server {
namespace {

using Handled = httplib::Server::HandlerResponse;

constexpr size_t kLargestBodyMib = 16;
constexpr size_t kThreads = 32;
constexpr size_t kLongestLogLine = 2000;

// The library tells its logger of a reply on the thread that made it.
thread_local std::string last_problem;

std::string PathOf(const httplib::Request& in) { return in.target.substr(0, in.target.find('?')); }

Request Translate(const httplib::Request& in) {
  Request request{in.method, PathOf(in), {in.params.begin(), in.params.end()}, {}, in.body};
  for (const auto& [name, value] : in.headers) request.headers.emplace(Lower(name), value);
  return request;
}

void Send(Reply reply, httplib::Response& out) {
  out.status = reply.status;
  if (reply.status == 401) out.set_header("WWW-Authenticate", "Bearer");
  if (!reply.body.empty()) out.set_content(std::move(reply.body), "application/json");
  last_problem = std::move(reply.problem);
}

// No header or query is shown, since they may hold secrets.
std::string LogLine(const httplib::Request& in, int status) {
  const auto took = std::chrono::steady_clock::now() - in.start_time_;
  const int64_t now = NowMillis();
  std::string text = fmt::format(
      "{}.{:03}Z {} {} {} {} {}ms", FormatTimestamp(now / 1000 * kMicrosPerSecond, 'T'), now % 1000,
      in.remote_addr, in.method, PathOf(in), status, took / std::chrono::milliseconds(1));
  if (!last_problem.empty()) text += ' ' + std::exchange(last_problem, "");
  std::ranges::replace_if(text, [](uint8_t byte) { return byte < ' ' || byte == 0x7F; }, '?');
  return std::string(Utf8Prefix(text, kLongestLogLine));
}

void RequireOwnUser(const httplib::Request& in) {
  const auto user = SocketOwner({in.remote_addr, in.remote_port}, {in.local_addr, in.local_port});
  if (user == geteuid() || user == 0) return;
  throw Refusal(403, kForbidden, "a server with no token answers only to the user who started it");
}

void AddHandlers(httplib::Server& http, const ListenOptions& options, bool checks_users) {
  // This comes before a body is read.
  http.set_pre_routing_handler([&, checks_users](const httplib::Request& in, httplib::Response&) {
    Admit(Translate(in), options.token);
    if (checks_users) RequireOwnUser(in);
    // The library routes by the unescaped path, in which a name's slash is like any other.
    auto& own = const_cast<httplib::Request&>(in);
    own.path = "/";
    own.ranges.clear();
    return Handled::Unhandled;
  });
  const auto answer = [&](const httplib::Request& in, httplib::Response& out) {
    Send(options.answer(Translate(in)), out);
  };
  http.Get("/", answer).Post("/", answer).Delete("/", answer);
  http.Put("/", answer).Patch("/", answer).Options("/", answer);
  http.set_exception_handler(
      [](const httplib::Request&, httplib::Response& out, const std::exception_ptr& thrown) {
        try {
          std::rethrow_exception(thrown);
        } catch (const std::exception& failure) {
          Send(ReplyTo(failure), out);
        }
      });
  // What the library refuses by itself has no body yet.
  http.set_error_handler([](const httplib::Request&, httplib::Response& out) {
    if (!out.body.empty()) return;
    const std::string reason = out.status == 413
                                   ? fmt::format("the body is over {} MiB", kLargestBodyMib)
                                   : httplib::status_message(out.status);
    Send(ReplyTo(Refusal(out.status, kBadRequest, "cannot read the request: {}", reason)), out);
  });
  http.set_logger([&](const httplib::Request& in, const httplib::Response& out) {
    options.log(LogLine(in, out.status));
  });
}

std::string Spelled(const Address& address) {
  const auto& [host, port] = address;
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : '[' + host + ']', port);
}

Address Bind(httplib::Server& http, const ListenOptions& options) {
  // A name could be made to lead anywhere.
  const std::string host = EqualsIgnoreCase(options.host, "localhost") ? "127.0.0.1" : options.host;
  // The library's default would let a second server share the port, and take half the requests.
  http.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  errno = 0;
  int port = options.port;
  if (port == 0 ? (port = http.bind_to_any_port(host)) < 0 : !http.bind_to_port(host, port)) {
    const int cause = errno;
    throw Error(ErrorCode::kIo, "cannot listen on {}: {}", Spelled({host, options.port}),
                cause != 0 ? std::generic_category().message(cause) : "there is no such host");
  }
  return {host, port};
}

}  // namespace

void Listen(const ListenOptions& options, const std::atomic<bool>& stop) {
  CheckExposure(options.host, options.token);
  httplib::Server http;
  http.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  http.set_payload_max_length(kLargestBodyMib << 20);
  http.set_tcp_nodelay(true);
  // With one request to a connection, an idle client holds no thread, no commit is sent on a
  // connection that is closing, and the body of a refused request is never taken for another.
  http.set_keep_alive_max_count(1);
  const Address address = Bind(http, options);
  // Some sandboxes do not say whose a socket is.
  AddHandlers(http, options, options.token.empty() && SocketOwner(address, {address.host, 0}));
  options.on_listening("http://" + Spelled(address));

  std::future<bool> listening =
      std::async(std::launch::async, [&] { return http.listen_after_bind(); });
  while (listening.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (stop && http.is_running()) {
      http.stop();
      break;
    }
  }
  if (!listening.get()) throw Error(ErrorCode::kIo, "cannot accept connections any longer");
}

}  // namespace bergy::server
