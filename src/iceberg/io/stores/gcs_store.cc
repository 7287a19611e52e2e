#include <arrow/filesystem/gcsfs.h>

#include <chrono>

#include "iceberg/io/stores/store.h"

namespace bergy {
namespace {

using arrow::fs::GcsOptions;

GcsOptions WithIdentity(const Properties& properties) {
  if (FlagSetting(properties, {"gcs.no-auth"}) == true) return GcsOptions::Anonymous();
  const std::string token = TextSetting(properties, {"gcs.oauth2.token"});
  // It is for the service to say that a token has expired.
  const auto far_off = std::chrono::system_clock::now() + std::chrono::years(1);
  GcsOptions options =
      token.empty() ? GcsOptions::Defaults() : GcsOptions::FromAccessToken(token, far_off);
  const std::string account = TextSetting(properties, {"gcs.impersonate.service-account"});
  return account.empty() ? options
                         : GcsOptions::FromImpersonatedServiceAccount(options.credentials, account);
}

}  // namespace

Store ConnectGcs(const Properties& properties) {
  RefuseFeatures(properties, {"gcs.encryption-key", "gcs.decryption-key", "gcs.user-project",
                              "gcs.requester-pays", "gcs.impersonate.delegates"});
  GcsOptions options = WithIdentity(properties);
  if (const std::string url = TextSetting(properties, {"gcs.service.host"}); !url.empty()) {
    const Endpoint endpoint = ParseEndpoint(url, "gcs.service.host");
    options.scheme = endpoint.scheme;
    options.endpoint_override = endpoint.rest;
  }
  if (std::string project = TextSetting(properties, {"gcs.project-id"}); !project.empty()) {
    options.project_id = std::move(project);
  }
  options.retry_limit_seconds = 30;
  ArrowFiles files = Take(arrow::fs::GcsFileSystem::Make(options, ArrowThreads()));
  return {.files = [files = std::move(files)] { return files; },
          .endpoint = options.endpoint_override,
          .takes_sizes = false,
          .access_hint = "check gcs.service.host and the credentials, such as gcs.oauth2.token"};
}

}  // namespace bergy
