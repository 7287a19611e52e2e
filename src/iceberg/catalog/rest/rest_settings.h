#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/io/http.h"
#include "iceberg/spec/ids.h"

// A REST catalog's properties, under PyIceberg's names or Spark's, as values.
namespace bergy::rest {

// OAuth2's grant of a token for a client's credentials.
struct Grant {
  std::string url;
  Properties form;
  std::string authorization;  // the header, if the credentials go there and not in the form

  bool operator==(const Grant&) const = default;
};

struct Login {
  std::string authorization;  // the header to start with; may be empty
  std::optional<Grant> grant;

  bool operator==(const Login&) const = default;
};

struct Settings {
  std::string uri;        // has no slash at its end
  std::string prefix;     // as it goes in a path
  std::string separator;  // of a namespace's levels, not escaped
  std::optional<int64_t> page_size;
  Properties headers;  // by their names in lower case
  Transport transport;
  Login login;
  std::optional<Signing> signing;
  std::vector<std::string> secrets;  // that no message may show
};

// Throws kInvalid or kUnsupported, and shows no secret.
Settings ReadSettings(const Properties& properties);

// The value of the first of these keys that has one, else "".
std::string FirstOf(const Properties& properties, std::initializer_list<const char*> keys);

// Throws kInvalid if the token could not go in a header.
std::string Bearer(std::string_view token);

}  // namespace bergy::rest
