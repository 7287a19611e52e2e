#include <arrow/filesystem/s3fs.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>

#include "base/error.h"
#include "base/random.h"
#include "iceberg/io/stores/aws_keys.h"
#include "iceberg/io/stores/store.h"

namespace bergy {
namespace {

using arrow::fs::S3Options;

// Tries again whatever the SDK thinks may pass, after a random part of a time that doubles.
class Retries final : public arrow::fs::S3RetryStrategy {
 public:
  explicit Retries(const Properties& properties)
      : most_(NumberSetting(properties, {"s3.retry.num-retries"}).value_or(6)),
        shortest_ms_(NumberSetting(properties, {"s3.retry.min-wait-ms"}).value_or(100)),
        longest_ms_(NumberSetting(properties, {"s3.retry.max-wait-ms"}).value_or(20'000)) {}

  bool ShouldRetry(const AWSErrorDetail& error, int64_t retries) override {
    return error.should_retry && static_cast<double>(retries) < most_;
  }

  int64_t CalculateDelayBeforeNextRetry(const AWSErrorDetail& /*error*/, int64_t retries) override {
    const double doubled =
        std::ldexp(shortest_ms_, static_cast<int>(std::min<int64_t>(retries, 30)));
    const auto half = static_cast<int64_t>(std::min(doubled, longest_ms_) / 2);
    return half + RandomPositiveLong() % (half + 1);
  }

 private:
  double most_;
  double shortest_ms_;
  double longest_ms_;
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

std::string SettingOrVariable(const Properties& properties, SettingNames names,
                              std::initializer_list<const char*> variables) {
  std::string value = TextSetting(properties, names);
  for (const char* variable : variables) {
    if (const char* text = std::getenv(variable); value.empty() && text != nullptr) value = text;
  }
  return value;
}

void SetAddress(S3Options& options, const std::string& bucket, const Properties& properties) {
  options.region = SettingOrVariable(properties, {"s3.region", "client.region"},
                                     {"AWS_REGION", "AWS_DEFAULT_REGION"});
  const std::string url =
      SettingOrVariable(properties, {"s3.endpoint"}, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (!url.empty()) {
    const Endpoint endpoint = ParseEndpoint(url, "s3.endpoint");
    const bool is_secure = url.find("://") != std::string::npos ||
                           FlagSetting(properties, {"fs.s3a.connection.ssl.enabled"}) != false;
    options.scheme = is_secure ? endpoint.scheme : "http";
    options.endpoint_override = endpoint.rest;
    if (options.region.empty()) options.region = "us-east-1";
  } else if (options.region.empty() ||
             FlagSetting(properties, {"s3.resolve-region", "s3.cross-region-access-enabled"}) ==
                 true) {
    options.region = arrow::fs::ResolveS3BucketRegion(bucket).ValueOr(options.region);
  }
  options.force_virtual_addressing =
      FlagSetting(properties, {"s3.force-virtual-addressing"}) == true ||
      FlagSetting(properties, {"s3.path-style-access"}) == false;
  if (const std::string proxy = TextSetting(properties, {"s3.proxy-uri"}); !proxy.empty()) {
    auto parsed = arrow::fs::S3ProxyOptions::FromUri(proxy);
    if (!parsed.ok()) throw Invalid("s3.proxy-uri must be a URL");
    options.proxy_options = *parsed;
  }
}

// Sets the keys whose properties start with `prefix`, and returns whether there are any.
bool SetKeys(S3Options& options, const Properties& properties, const std::string& prefix) {
  const std::string id = TextSetting(properties, {prefix + "access-key-id"});
  const std::string secret = TextSetting(properties, {prefix + "secret-access-key"});
  if (id.empty() != secret.empty()) {
    throw Invalid("{0}access-key-id and {0}secret-access-key must be set together", prefix);
  }
  if (id.empty()) return false;
  options.ConfigureAccessKey(id, secret, TextSetting(properties, {prefix + "session-token"}));
  return true;
}

void SetIdentity(S3Options& options, const Properties& properties) {
  if (FlagSetting(properties, {"s3.anonymous"}) == true) {
    options.ConfigureAnonymousCredentials();
    return;
  }
  const std::string role =
      TextSetting(properties, {"s3.role-arn", "client.role-arn", "client.assume-role.arn"});
  if (SetKeys(options, properties, "s3.") || SetKeys(options, properties, "client.")) {
    if (role.empty()) return;
    throw Unsupported("a role cannot be assumed with keys that are given as properties")
        .WithHint("give the keys as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  // The standard chain would act as someone else than these ask for.
  RefuseFeatures(properties, {"s3.remote-signing-enabled", "s3.signer", "s3.profile-name",
                              "client.profile-name", "client.credentials-provider"});
  if (role.empty()) {
    options.ConfigureDefaultCredentials();
    return;
  }
  options.ConfigureAssumeRoleCredentials(
      role,
      TextSetting(properties, {"s3.role-session-name", "client.role-session-name",
                               "client.assume-role.session-name"}),
      TextSetting(properties, {"client.assume-role.external-id"}));
}

}  // namespace

AwsKeys DefaultAwsKeys() {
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

Store ConnectS3(const ObjectName& name, const Properties& properties,
                const arrow::io::IOContext& context) {
  RefuseFeatures(properties, {"s3.access-points.", "s3.access-grants.enabled", "fs.s3a.bucket."});
  SdkUse sdk;
  S3Options options;
  SetIdentity(options, properties);
  SetAddress(options, name.bucket, properties);
  options.connect_timeout = NumberSetting(properties, {"s3.connect-timeout"}).value_or(10);
  options.request_timeout = NumberSetting(properties, {"s3.request-timeout"}).value_or(30);
  options.retry_strategy = std::make_shared<Retries>(properties);
  options.allow_delayed_open = true;  // so a small file takes one request
  if (const std::string acl = TextSetting(properties, {"s3.acl"}); !acl.empty()) {
    options.default_metadata = arrow::key_value_metadata({"ACL"}, {acl});
  }
  auto files = Take(arrow::fs::S3FileSystem::Make(options, context));
  sdk.made_client = true;
  return {
      .files = std::move(files),
      .endpoint = options.endpoint_override,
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
