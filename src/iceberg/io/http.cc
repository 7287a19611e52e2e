#include "iceberg/io/http.h"

#include <curl/curl.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <filesystem>

#include "base/error.h"
#include "base/pause.h"
#include "base/text.h"
#include "iceberg/io/interruption.h"

namespace bergy {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kFirstWait{250};
constexpr milliseconds kLongestWait{120'000};
constexpr size_t kLargestReply = size_t{1} << 30;
constexpr int64_t kMostReserved = 16 << 20;
constexpr int64_t kReceiveBuffer = 128 << 10;

// What libcurl's callbacks share during one request.
struct Transfer {
  const std::function<void()>& check_cancelled;
  milliseconds idle_timeout;
  Clock::time_point start = Clock::now();
  Clock::time_point last_active = start;
  curl_off_t bytes = 0;
  bool connected = false;
  bool timed_out = false;
  std::exception_ptr cancelled;
  std::string body;
  CURL* curl = nullptr;
};

size_t OnData(char* data, size_t /*one*/, size_t size, void* user) {
  Transfer& transfer = *static_cast<Transfer*>(user);
  std::string& body = transfer.body;
  if (body.empty()) {
    curl_off_t promised = 0;
    curl_easy_getinfo(transfer.curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &promised);
    body.reserve(std::clamp<curl_off_t>(promised, 0, kMostReserved));
  }
  if (body.size() + size > kLargestReply) return 0;
  body.append(data, size);
  return size;
}

int OnConnected(void* user, char* /*peer*/, char* /*self*/, int /*peer_port*/, int /*own_port*/) {
  Transfer& transfer = *static_cast<Transfer*>(user);
  transfer.connected = true;
  transfer.last_active = Clock::now();
  return CURL_PREREQFUNC_OK;
}

// Called at least once a second. Anything but 0 ends the transfer.
int OnProgress(void* user, curl_off_t /*to_get*/, curl_off_t got, curl_off_t /*to_send*/,
               curl_off_t sent) {
  Transfer& transfer = *static_cast<Transfer*>(user);
  const Clock::time_point now = Clock::now();
  if (std::exchange(transfer.bytes, got + sent) != got + sent) transfer.last_active = now;
  transfer.timed_out = transfer.connected && now - transfer.last_active > transfer.idle_timeout;
  try {
    if (transfer.check_cancelled && now - transfer.start > kInterruptionGrace)
      transfer.check_cancelled();
  } catch (...) {
    transfer.cancelled = std::current_exception();
  }
  return transfer.timed_out || transfer.cancelled ? 1 : 0;
}

void SetText(CURL* curl, CURLoption option, const std::string& text) {
  if (!text.empty()) curl_easy_setopt(curl, option, text.c_str());
}

void SetNumber(CURL* curl, CURLoption option, int64_t number) {
  curl_easy_setopt(curl, option, static_cast<long>(number));  // NOLINT: libcurl's type
}

void Configure(CURL* curl, const Transport& transport) {
  SetText(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  if (transport.decompresses) SetText(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  SetNumber(curl, CURLOPT_NOSIGNAL, 1);
  SetNumber(curl, CURLOPT_BUFFERSIZE, kReceiveBuffer);
  SetNumber(curl, CURLOPT_CONNECTTIMEOUT_MS, transport.connect_timeout_ms);
  SetNumber(curl, CURLOPT_SSL_VERIFYPEER, transport.verifies ? 1 : 0);
  SetNumber(curl, CURLOPT_SSL_VERIFYHOST, transport.verifies ? 2 : 0);
  std::error_code ignored;
  SetText(curl,
          std::filesystem::is_directory(transport.authorities, ignored) ? CURLOPT_CAPATH
                                                                        : CURLOPT_CAINFO,
          transport.authorities);
  SetText(curl, CURLOPT_SSLCERT, transport.client_certificate);
  SetText(curl, CURLOPT_SSLKEY, transport.client_key);
  if (!transport.uses_system_proxy) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  SetText(curl, CURLOPT_PROXY, transport.proxy);
  SetText(curl, CURLOPT_PROXYUSERNAME, transport.proxy_user);
  SetText(curl, CURLOPT_PROXYPASSWORD, transport.proxy_password);
}

void Sign(CURL* curl, const Signing& signing, const std::string& body, Properties& headers) {
  SetText(curl, CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:{}", signing.region, signing.service));
  SetText(curl, CURLOPT_USERNAME, signing.keys.id);
  SetText(curl, CURLOPT_PASSWORD, signing.keys.secret);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const uint8_t*>(body.data()), body.size(),
         reinterpret_cast<uint8_t*>(digest.data()));
  headers["x-amz-content-sha256"] = Lower(ToHex(digest));
  headers["x-amz-security-token"] = signing.keys.session_token;
  // The signature takes the place of a token, which goes where Java's client puts it.
  if (const auto token = headers.extract("authorization")) {
    headers["original-authorization"] = token.mapped();
  }
}

// An empty header is not sent.
std::unique_ptr<curl_slist, void (*)(curl_slist*)> HeaderList(const Properties& headers) {
  curl_slist* list = nullptr;
  for (const auto& [name, value] : headers) {
    if (!value.empty()) list = curl_slist_append(list, fmt::format("{}: {}", name, value).c_str());
  }
  return {list, curl_slist_free_all};
}

Properties ReplyHeaders(CURL* curl) {
  Properties headers;
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    headers.emplace(Lower(header->name), header->value);
  }
  return headers;
}

milliseconds RetryAfter(CURL* curl) {
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  return std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, 86'400));
}

}  // namespace

struct Http::Attempt {
  HttpReply reply;
  bool sent = false;
  bool broke = false;  // the connection, after it was made
  std::optional<milliseconds> retry_after;
  std::exception_ptr cancelled;

  // The spec lets any request be sent again after a 503 that says when.
  bool IsWorthRepeating(bool harmless) const {
    const int status = reply.status;
    if (status == 429 || (status == 503 && retry_after)) return true;
    return harmless &&
           (broke || status == 408 || status == 500 || (status >= 502 && status <= 504));
  }

  bool LeavesDoubt() const {
    return reply.status == 0 ? sent
                             : reply.status == 408 || (reply.status >= 500 && reply.status != 501);
  }
};

Http::Http(Transport transport, std::function<void()> check_cancelled)
    : transport_(std::move(transport)), check_cancelled_(std::move(check_cancelled)) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kStarted != CURLE_OK) {
    throw Error(ErrorCode::kIo, "cannot start libcurl: {}", curl_easy_strerror(kStarted));
  }
}

HttpReply Http::Send(const HttpRequest& request) {
  bool in_doubt = false;
  for (int64_t retries = 0;; ++retries) {
    Attempt attempt = SendOnce(request);
    in_doubt = in_doubt || (!request.harmless && attempt.LeavesDoubt());
    attempt.reply.in_doubt = in_doubt;
    const milliseconds pause{PauseBeforeRetry(retries, kFirstWait.count(), kLongestWait.count())};
    const milliseconds wait = std::max(attempt.retry_after.value_or(milliseconds()), pause);
    try {
      if (attempt.cancelled) std::rethrow_exception(attempt.cancelled);
      if (retries >= transport_.retries || wait > kLongestWait ||
          !attempt.IsWorthRepeating(request.harmless)) {
        return std::move(attempt.reply);
      }
      Sleep(wait.count(), check_cancelled_);
    } catch (const Error& error) {
      if (!in_doubt) throw;
      return {0, "", error.what(), true};
    }
  }
}

Http::Handle Http::TakeHandle() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(curl_easy_init(), curl_easy_cleanup);
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  if (!handle) throw std::bad_alloc();
  return handle;
}

Http::Attempt Http::SendOnce(const HttpRequest& request) {
  Handle handle = TakeHandle();
  CURL* curl = handle.get();
  Configure(curl, transport_);
  SetText(curl, CURLOPT_URL, request.url);
  if (request.method == "POST") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{std::ssize(request.body)});
    SetNumber(curl, CURLOPT_EXPECT_100_TIMEOUT_MS, 1);
  } else if (request.method != "GET") {
    SetText(curl, CURLOPT_CUSTOMREQUEST, request.method);
  }
  // If a connection that was used before gives no reply, libcurl sends the request again unasked.
  SetNumber(curl, CURLOPT_FRESH_CONNECT, request.harmless ? 0 : 1);
  Properties headers = request.headers;
  if (request.signing) Sign(curl, *request.signing, request.body, headers);
  const auto header_list = HeaderList(headers);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, header_list.get());

  Transfer transfer{check_cancelled_, milliseconds(transport_.idle_timeout_ms)};
  transfer.curl = curl;
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, OnData);
  curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, OnConnected);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, OnProgress);
  for (const CURLoption option : {CURLOPT_WRITEDATA, CURLOPT_PREREQDATA, CURLOPT_XFERINFODATA}) {
    curl_easy_setopt(curl, option, &transfer);
  }
  SetNumber(curl, CURLOPT_NOPROGRESS, 0);
  const CURLcode code = curl_easy_perform(curl);

  Attempt attempt{.sent = transfer.connected, .cancelled = transfer.cancelled};
  if (code == CURLE_OK) {
    long status = 0;  // NOLINT: libcurl's type
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    attempt.reply = {static_cast<int>(status), std::move(transfer.body)};
    attempt.reply.headers = ReplyHeaders(curl);
    if (attempt.reply.headers.contains("retry-after")) attempt.retry_after = RetryAfter(curl);
  } else if (transfer.timed_out) {
    attempt.reply.failure =
        fmt::format("nothing came for {} ms, which is {}", transport_.idle_timeout_ms,
                    transport_.idle_timeout_setting);
  } else {
    attempt.reply.failure = detail[0] != '\0' ? detail.data() : curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
      attempt.reply.failure += "; ssl.cabundle can name the authority that signed the certificate";
    }
    attempt.broke = code == CURLE_GOT_NOTHING || code == CURLE_SEND_ERROR ||
                    code == CURLE_RECV_ERROR || code == CURLE_PARTIAL_FILE || code == CURLE_HTTP2 ||
                    code == CURLE_HTTP2_STREAM;
  }
  curl_easy_reset(curl);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(handle));
  return attempt;
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                       c == '-' || c == '.' || c == '_' || c == '~';
    encoded += plain ? std::string(1, c) : '%' + ToHex({&c, 1});
  }
  return encoded;
}

}  // namespace bergy
