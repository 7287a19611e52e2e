#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "iceberg/io/stores/aws_keys.h"
#include "iceberg/io/stores/store_settings.h"

namespace bergy {

// How to reach S3, as plain values, for both of its clients.
struct S3Settings {
  std::optional<Endpoint> endpoint;  // none for AWS's own
  std::string region;                // may be empty if it is to be looked up
  bool looks_up_region = false;
  bool has_bucket_in_host = false;  // even with an endpoint
  std::string proxy;

  bool is_anonymous = false;
  AwsKeys keys;  // empty for the default ones
  std::string role;

  double connect_seconds = 0;
  double request_seconds = 0;
  int64_t retries = 0;
  int64_t shortest_wait_ms = 0;
  int64_t longest_wait_ms = 0;
};

// Throws kInvalid or kUnsupported.
S3Settings ReadS3Settings(const Properties& properties);

// The value of an environment variable, or "".
std::string Variable(const char* name);

}  // namespace bergy
