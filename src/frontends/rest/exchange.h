#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "iceberg/spec/ids.h"

// HTTP's requests and replies as plain values.
namespace bergy::server {

struct Request {
  std::string method;
  std::string path;    // still escaped
  Properties query;    // no longer escaped
  Properties headers;  // by their names in lower case
  std::string_view body;
};

struct Reply {
  int status = 204;
  std::string body;     // JSON, if there is any
  std::string problem;  // for the log
};

// An error that has a status and a type of its own in the REST catalog spec.
class Refusal : public Error {
 public:
  template <typename... Args>
  Refusal(int status, const char* type, fmt::format_string<Args...> format, Args&&... args)
      : Error(ErrorCode::kInvalid, format, std::forward<Args>(args)...),
        status_(status),
        type_(type) {}

  int status() const { return status_; }
  const char* type() const { return type_; }

 private:
  int status_;
  const char* type_;
};

inline constexpr const char* kBadRequest = "BadRequestException";
inline constexpr const char* kForbidden = "ForbiddenException";

// The reply for an exception, with the spec's error body.
Reply ReplyTo(const std::exception& failure);

// Runs `work`, which reads only what the client sent or named. So whatever it finds to be damaged
// or missing is the client's mistake, and not a failure of the server.
template <typename Work>
decltype(auto) BlamingClient(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt && error.code() != ErrorCode::kNotFound) throw;
    throw Invalid("{}", error.what());
  }
}

std::optional<std::string> Lookup(const Properties& values, std::string_view key);

// A segment of a path, with its escapes undone. Java sends a space as `+`.
std::string Unescape(std::string_view segment);

}  // namespace bergy::server
