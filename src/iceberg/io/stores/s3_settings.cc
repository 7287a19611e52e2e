#include "iceberg/io/stores/s3_settings.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"

namespace bergy {
namespace {

std::string SettingOrVariable(const Properties& properties, SettingNames names,
                              std::initializer_list<const char*> variables) {
  std::string value = TextSetting(properties, names);
  for (const char* variable : variables) {
    if (value.empty()) value = Variable(variable);
  }
  return value;
}

void ReadAddress(S3Settings& settings, const Properties& properties) {
  settings.region = SettingOrVariable(properties, {"s3.region", "client.region"},
                                      {"AWS_REGION", "AWS_DEFAULT_REGION"});
  const std::string url =
      SettingOrVariable(properties, {"s3.endpoint"}, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (!url.empty()) {
    Endpoint& endpoint = settings.endpoint.emplace(ParseEndpoint(url, "s3.endpoint"));
    if (url.find("://") == std::string::npos &&
        FlagSetting(properties, {"fs.s3a.connection.ssl.enabled"}) == false) {
      endpoint.scheme = "http";
    }
    if (settings.region.empty()) settings.region = "us-east-1";
  } else {
    settings.looks_up_region =
        settings.region.empty() ||
        FlagSetting(properties, {"s3.resolve-region", "s3.cross-region-access-enabled"}) == true;
  }
  settings.has_bucket_in_host = FlagSetting(properties, {"s3.force-virtual-addressing"}) == true ||
                                FlagSetting(properties, {"s3.path-style-access"}) == false;
  settings.proxy = TextSetting(properties, {"s3.proxy-uri"});
}

// Those whose properties start with `prefix`, which are empty if there are none.
AwsKeys ReadKeys(const Properties& properties, const std::string& prefix) {
  AwsKeys keys{TextSetting(properties, {prefix + "access-key-id"}),
               TextSetting(properties, {prefix + "secret-access-key"}),
               TextSetting(properties, {prefix + "session-token"})};
  if (keys.id.empty() != keys.secret.empty()) {
    throw Invalid("{0}access-key-id and {0}secret-access-key must be set together", prefix);
  }
  return keys;
}

void ReadIdentity(S3Settings& settings, const Properties& properties) {
  settings.is_anonymous = FlagSetting(properties, {"s3.anonymous"}) == true;
  if (settings.is_anonymous) return;
  settings.role =
      TextSetting(properties, {"s3.role-arn", "client.role-arn", "client.assume-role.arn"});
  settings.keys = ReadKeys(properties, "s3.");
  if (settings.keys.id.empty()) settings.keys = ReadKeys(properties, "client.");
  if (settings.keys.id.empty()) {
    // The standard chain would act as someone else than these ask for.
    RefuseFeatures(properties, {"s3.remote-signing-enabled", "s3.signer", "s3.profile-name",
                                "client.profile-name", "client.credentials-provider"});
  } else if (!settings.role.empty()) {
    throw Unsupported("a role cannot be assumed with keys that are given as properties")
        .WithHint("give the keys as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
}

}  // namespace

std::string Variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

S3Settings ReadS3Settings(const Properties& properties) {
  RefuseFeatures(properties, {"s3.access-points.", "s3.access-grants.enabled", "fs.s3a.bucket."});
  S3Settings settings;
  ReadIdentity(settings, properties);
  ReadAddress(settings, properties);
  const auto number = [&](std::string_view name, double usual) {
    return std::clamp(NumberSetting(properties, {name}).value_or(usual), 0.0, 1e9);
  };
  settings.connect_seconds = number("s3.connect-timeout", 10);
  settings.request_seconds = number("s3.request-timeout", 30);
  settings.retries = static_cast<int64_t>(number("s3.retry.num-retries", 6));
  settings.shortest_wait_ms = static_cast<int64_t>(number("s3.retry.min-wait-ms", 100));
  settings.longest_wait_ms = static_cast<int64_t>(number("s3.retry.max-wait-ms", 20'000));
  return settings;
}

}  // namespace bergy
