#include <arrow/filesystem/s3fs.h>
#include <arrow/util/key_value_metadata.h>

#include <cstdlib>
#include <mutex>

#include "base/error.h"
#include "base/pause.h"
#include "iceberg/io/stores/aws_keys.h"
#include "iceberg/io/stores/s3_reader.h"
#include "iceberg/io/stores/s3_settings.h"
#include "iceberg/io/stores/store.h"

namespace bergy {
namespace {

using arrow::fs::S3Options;

// Tries again whatever the SDK thinks may pass, after a random part of a time that doubles.
class Retries final : public arrow::fs::S3RetryStrategy {
 public:
  explicit Retries(S3Settings settings) : settings_(std::move(settings)) {}

  bool ShouldRetry(const AWSErrorDetail& error, int64_t retries) override {
    return error.should_retry && retries < settings_.retries;
  }

  int64_t CalculateDelayBeforeNextRetry(const AWSErrorDetail& /*error*/, int64_t retries) override {
    return PauseBeforeRetry(retries, settings_.shortest_wait_ms, settings_.longest_wait_ms);
  }

 private:
  S3Settings settings_;
};

// Holds AWS's SDK while something is made with it, and starts it unless the host has.
//
// Ending the SDK needs static objects that come with what is made, and at exit what came last goes
// first. So its end is arranged only afterwards, and again until there has been a client.
class SdkUse {
 public:
  SdkUse() : lock_(State().mutex) {
    if (arrow::fs::IsS3Initialized()) return;
    Check(arrow::fs::InitializeS3({.log_level = arrow::fs::S3LogLevel::Off}));
    State().must_arrange_end = true;
  }
  SdkUse(const SdkUse&) = delete;
  SdkUse& operator=(const SdkUse&) = delete;

  ~SdkUse() {
    if (State().must_arrange_end) (void)std::atexit([] { (void)arrow::fs::EnsureS3Finalized(); });
    if (made_client) State().must_arrange_end = false;
  }

  bool made_client = false;

 private:
  struct Shared {
    std::mutex mutex;
    bool must_arrange_end = false;
  };

  static Shared& State() {
    static Shared state;
    return state;
  }

  std::scoped_lock<std::mutex> lock_;
};

void SetAddress(S3Options& options, const S3Settings& settings) {
  options.region = settings.region;
  if (settings.endpoint) {
    options.scheme = settings.endpoint->scheme;
    options.endpoint_override = settings.endpoint->rest;
  }
  options.force_virtual_addressing = settings.has_bucket_in_host;
  if (!settings.proxy.empty()) {
    auto parsed = arrow::fs::S3ProxyOptions::FromUri(settings.proxy);
    if (!parsed.ok()) throw Invalid("s3.proxy-uri must be a URL");
    options.proxy_options = *parsed;
  }
}

void SetIdentity(S3Options& options, const S3Settings& settings, const Properties& properties) {
  if (settings.is_anonymous) {
    options.ConfigureAnonymousCredentials();
  } else if (const AwsKeys& keys = settings.keys; !keys.id.empty()) {
    options.ConfigureAccessKey(keys.id, keys.secret, keys.session_token);
  } else if (settings.role.empty()) {
    options.ConfigureDefaultCredentials();
  } else {
    options.ConfigureAssumeRoleCredentials(
        settings.role,
        TextSetting(properties, {"s3.role-session-name", "client.role-session-name",
                                 "client.assume-role.session-name"}),
        TextSetting(properties, {"client.assume-role.external-id"}));
  }
}

ArrowFiles NewClient(const S3Settings& settings, const Properties& properties) {
  SdkUse sdk;
  S3Options options;
  SetIdentity(options, settings, properties);
  SetAddress(options, settings);
  options.connect_timeout = settings.connect_seconds;
  options.request_timeout = settings.request_seconds;
  options.retry_strategy = std::make_shared<Retries>(settings);
  options.allow_delayed_open = true;  // so a small file takes one request
  if (const std::string acl = TextSetting(properties, {"s3.acl"}); !acl.empty()) {
    options.default_metadata = arrow::key_value_metadata({"ACL"}, {acl});
  }
  ArrowFiles files = Take(arrow::fs::S3FileSystem::Make(options, ArrowThreads()));
  sdk.made_client = true;
  return files;
}

struct Client {
  std::mutex mutex;
  ArrowFiles files;  // null until it is needed
};

}  // namespace

AwsKeys DefaultAwsKeys() {
  // These come first in the chain, and need no SDK.
  AwsKeys given{Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"),
                Variable("AWS_SESSION_TOKEN")};
  if (!given.id.empty() && !given.secret.empty()) return given;
  // Never destroyed, since at exit the SDK may have gone first. It renews its keys by itself.
  static const S3Options& chain = *[] {
    const SdkUse sdk;
    return new S3Options(S3Options::Defaults());
  }();
  while (true) {
    AwsKeys keys{chain.GetAccessKey(), chain.GetSecretKey(), chain.GetSessionToken()};
    if (keys.id == chain.GetAccessKey()) return keys;  // or else they were renewed midway
  }
}

Store ConnectS3(const ObjectName& name, const Properties& properties) {
  S3Settings settings = ReadS3Settings(properties);
  if (settings.looks_up_region) {
    const SdkUse sdk;
    settings.region = arrow::fs::ResolveS3BucketRegion(name.bucket).ValueOr(settings.region);
  }
  const auto files = [settings, properties, client = std::make_shared<Client>()] {
    const std::scoped_lock lock(client->mutex);
    if (!client->files) client->files = NewClient(settings, properties);
    return client->files;
  };
  return {
      .files = files,
      .reader = S3Reader::For(name.bucket, settings),
      .endpoint = settings.endpoint ? settings.endpoint->rest : "",
      .bars_writes = FirstEnabled(
          properties, {"s3.sse.type", "s3.server-side-encryption", "s3.sse-kms-key-id",
                       "fs.s3a.encryption.algorithm", "fs.s3a.server-side-encryption-algorithm",
                       "s3.write.tags.", "s3.write.storage-class", "s3.write.table-tag-enabled",
                       "s3.write.namespace-tag-enabled"}),
      .bars_deletes = FlagSetting(properties, {"s3.delete-enabled"}) == false
                          ? "s3.delete-enabled"
                          : FirstEnabled(properties, {"s3.delete.tags."}),
      .access_hint = "check s3.endpoint, s3.region and the credentials, such as s3.access-key-id",
  };
}

}  // namespace bergy
