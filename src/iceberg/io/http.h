#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/io/stores/aws_keys.h"
#include "iceberg/spec/ids.h"

namespace bergy {

struct Transport {
  int64_t connect_timeout_ms = 0;
  int64_t idle_timeout_ms = 0;
  std::string idle_timeout_setting = "rest.client.socket-timeout-ms";  // for messages
  int64_t retries = 0;
  bool verifies = true;
  std::string authorities;  // a file or a folder; empty for the usual ones
  std::string client_certificate;
  std::string client_key;
  std::string proxy;
  std::string proxy_user;
  std::string proxy_password;
  bool uses_system_proxy = true;  // that the environment names, if `proxy` is empty
  bool decompresses = true;

  bool operator==(const Transport&) const = default;
};

struct Signing {
  std::string region;
  std::string service;
  AwsKeys keys;  // empty for the default ones
};

struct HttpRequest {
  std::string method;
  std::string url;
  std::string body;
  bool harmless = false;  // to carry out twice
  Properties headers;     // by their names in lower case
  std::optional<Signing> signing;
};

struct HttpReply {
  int status = 0;  // 0 if no whole reply came
  std::string body;
  std::string failure;  // why none came
  // A request that is not harmless may have been carried out, whatever the status says.
  bool in_doubt = false;
  Properties headers;  // by their names in lower case
};

// HTTP over libcurl, with connections that are kept. Thread-safe.
class Http {
 public:
  // `check_cancelled` may be empty.
  Http(Transport transport, std::function<void()> check_cancelled);

  // Waits and sends again for as long as that is safe, may help and is allowed. Redirects are not
  // followed. Throws what `check_cancelled` throws, but never when the request is in doubt.
  HttpReply Send(const HttpRequest& request);

 private:
  struct Attempt;
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Attempt SendOnce(const HttpRequest& request);
  Handle TakeHandle();

  const Transport transport_;
  const std::function<void()> check_cancelled_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

// Escapes all but letters, digits and -._~, for a segment of a path or a value in a query or form.
std::string PercentEncode(std::string_view text);

}  // namespace bergy
