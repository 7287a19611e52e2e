#pragma once

#include <string>

namespace bergy {

struct AwsKeys {
  std::string id;
  std::string secret;
  std::string session_token;
};

// The current keys of AWS's default chain, which are empty if it has none. May start AWS's SDK.
AwsKeys DefaultAwsKeys();

}  // namespace bergy
