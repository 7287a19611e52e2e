#pragma once

#include <cstdint>
#include <string>

#include "iceberg/catalog/registry.h"

namespace bergy::cli {

struct ServeOptions {
  std::string warehouse;  // if empty, the environment's or the default
  std::string catalog = kDefaultCatalog;
  std::string host = "127.0.0.1";
  uint16_t port = 8181;
  std::string token;  // if empty, the environment's, if it has one
  bool read_only = false;
};

// `bergy serve`. Returns the exit status.
int RunServe(const ServeOptions& options);

}  // namespace bergy::cli
