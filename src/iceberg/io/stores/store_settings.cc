#include "iceberg/io/stores/store_settings.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

template <typename Value>
using Named = std::pair<std::string_view, Value>;

constexpr auto kSchemes = std::to_array<Named<Cloud>>({
    {"s3", Cloud::kS3},
    {"s3a", Cloud::kS3},
    {"s3n", Cloud::kS3},
    {"gs", Cloud::kGcs},
    {"abfss", Cloud::kAzure},
    {"abfs", Cloud::kAzure},
    {"wasbs", Cloud::kAzure},
    {"wasb", Cloud::kAzure},
});

constexpr auto kPrefixes = std::to_array<Named<Cloud>>({
    {"s3.", Cloud::kS3},
    {"client.", Cloud::kS3},
    {"fs.s3a.", Cloud::kS3},
    {"gcs.", Cloud::kGcs},
    {"adls.", Cloud::kAzure},
    {"fs.azure.account.key.", Cloud::kAzure},
});

constexpr auto kHadoopNames = std::to_array<Named<std::string_view>>({
    {"fs.s3a.endpoint", "s3.endpoint"},
    {"fs.s3a.endpoint.region", "s3.region"},
    {"fs.s3a.path.style.access", "s3.path-style-access"},
    {"fs.s3a.access.key", "s3.access-key-id"},
    {"fs.s3a.secret.key", "s3.secret-access-key"},
    {"fs.s3a.session.token", "s3.session-token"},
    {"fs.s3a.assumed.role.arn", "s3.role-arn"},
});

// Spark passes a property on to Hadoop if its name starts so.
std::string_view WithoutHadoopPrefix(std::string_view key) {
  for (const std::string_view prefix : {"spark.hadoop.", "hadoop."}) {
    if (key.starts_with(prefix)) return key.substr(prefix.size());
  }
  return key;
}

std::optional<Cloud> CloudOf(std::string_view key) {
  for (const auto& [prefix, cloud] : kPrefixes) {
    if (WithoutHadoopPrefix(key).starts_with(prefix)) return cloud;
  }
  return std::nullopt;
}

// Whether a property says who makes the requests.
bool IsIdentity(std::string_view key) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"access-key", "token", "role", "anon", "no-auth", "impersonate", "account-key",
       "account.key", "client-id", "client-secret", "tenant-id", "credential", "profile-name"});
  return std::ranges::any_of(kWords, [&](auto word) { return key.find(word) != key.npos; });
}

const Properties::value_type* FindSetting(const Properties& properties, SettingNames names) {
  for (const std::string_view name : names) {
    if (const auto found = properties.find(name); found != properties.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

bool IsStorageProperty(std::string_view key) { return CloudOf(key).has_value(); }

std::optional<ObjectName> ParseObjectName(const std::string& location) {
  const std::string scheme = Scheme(location);
  if (scheme.empty() || scheme == "file") return std::nullopt;
  std::string_view rest = std::string_view(location).substr(scheme.size() + 1);
  const bool has_authority = rest.starts_with("//");
  rest.remove_prefix(has_authority ? 2 : 1);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  // A secret key may itself hold a slash.
  if (authority.find(':') != authority.npos && rest.find('@') != rest.npos) {
    throw Invalid("a location cannot hold a password").WithHint("give credentials as properties");
  }
  const auto* const known = std::ranges::find(kSchemes, scheme, &Named<Cloud>::first);
  if (known == kSchemes.end()) {
    throw Unsupported("cannot reach {}: {} storage is not supported", location, scheme)
        .WithHint("a location is a local path, or starts with s3://, gs:// or abfss://");
  }
  ObjectName name{known->second, std::string(authority)};
  if (const size_t at = authority.find('@'); at != authority.npos && name.cloud == Cloud::kAzure) {
    name.bucket = authority.substr(0, at);
    name.host = authority.substr(at + 1);
  }
  if (!has_authority || name.bucket.empty()) throw Invalid("{} names no bucket", location);
  while (rest.ends_with('/')) rest.remove_suffix(1);
  name.key = rest.substr(std::min(authority.size() + 1, rest.size()));
  if (rest.find("//") != rest.npos) {
    throw Unsupported("cannot reach {}: two slashes in a row are not supported", location);
  }
  if (rest.find('\0') != rest.npos) throw Invalid("a path cannot hold a NUL byte");
  // HTTP clients would resolve these, and reach another object.
  for (const std::string& part : Split(rest, '/')) {
    if (part == "." || part == "..") throw Invalid("{} has a folder named {}", location, part);
  }
  return name;
}

Properties CloudProperties(Cloud cloud, const Properties& properties) {
  Properties own;
  for (const auto& [key, value] : properties) {
    if (!value.empty() && CloudOf(key) == cloud) own.emplace(WithoutHadoopPrefix(key), value);
  }
  for (const auto& [hadoop, iceberg] : kHadoopNames) {
    if (const auto node = own.extract(std::string(hadoop))) own.emplace(iceberg, node.mapped());
  }
  return own;
}

Properties WithCredential(Properties base, const Properties& credential) {
  const auto is_identity = [](const auto& entry) { return IsIdentity(entry.first); };
  if (std::ranges::any_of(credential, is_identity)) std::erase_if(base, is_identity);
  for (const auto& [key, value] : credential) base[key] = value;
  return base;
}

std::optional<int64_t> ExpiryOf(const Properties& properties, const ObjectName& name) {
  const std::string azure = "adls.sas-token-expires-at-ms.";
  return ParseInteger(TextSetting(
      properties, {"s3.session-token-expires-at-ms", "gcs.oauth2.token-expires-at",
                   azure + name.host, azure + name.host.substr(0, name.host.find('.'))}));
}

std::string TextSetting(const Properties& properties, SettingNames names) {
  const auto* found = FindSetting(properties, names);
  return found == nullptr ? "" : found->second;
}

std::optional<bool> FlagSetting(const Properties& properties, SettingNames names) {
  const auto* found = FindSetting(properties, names);
  if (found == nullptr) return std::nullopt;
  const std::string value = Lower(found->second);
  if (value != "true" && value != "false") {
    throw Invalid("{} must be true or false", found->first);
  }
  return value == "true";
}

std::optional<double> NumberSetting(const Properties& properties, SettingNames names) {
  constexpr double kLargest = 1e6;
  const auto* found = FindSetting(properties, names);
  if (found == nullptr) return std::nullopt;
  const std::optional<double> number = ParseDouble(found->second);
  if (!number || std::isnan(*number) || *number < 0 || *number > kLargest) {
    throw Invalid("{} must be a number from 0 to {}", found->first, kLargest);
  }
  return number;
}

std::string FirstEnabled(const Properties& properties, SettingNames features) {
  for (const auto& [key, value] : properties) {
    if (EqualsIgnoreCase(value, "false") || EqualsIgnoreCase(value, "none")) continue;
    for (const std::string_view feature : features) {
      if (feature.ends_with('.') ? key.starts_with(feature) : key == feature) return key;
    }
  }
  return "";
}

void RefuseFeatures(const Properties& properties, SettingNames features) {
  if (const std::string key = FirstEnabled(properties, features); !key.empty()) {
    throw Unsupported("property {} is not supported", key);
  }
}

Endpoint ParseEndpoint(std::string_view url, std::string_view setting) {
  Endpoint endpoint{"https"};
  if (const size_t end = url.find("://"); end != url.npos) {
    endpoint.scheme = Lower(url.substr(0, end));
    url.remove_prefix(end + 3);
  }
  while (url.ends_with('/')) url.remove_suffix(1);
  if ((endpoint.scheme != "http" && endpoint.scheme != "https") || url.empty() ||
      url.find_first_of("@?# ") != url.npos) {
    throw Invalid("{} must be an http:// or https:// URL, with no user or query", setting);
  }
  endpoint.rest = url;
  return endpoint;
}

}  // namespace bergy
