#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/rest/rest_settings.h"

namespace bergy::rest {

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

}  // namespace bergy::rest
