#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "iceberg/spec/ids.h"

namespace bergy {

// What a catalog vends for the locations that start with `prefix`. An empty prefix fits them all.
struct StorageCredential {
  std::string prefix;
  Properties properties;
};

// Whether a property is for OpenStorage, as s3.endpoint is.
bool IsStorageProperty(std::string_view key);

enum class Cloud : uint8_t { kS3, kGcs, kAzure };

// The parts of a location on an object store.
struct ObjectName {
  Cloud cloud = Cloud::kS3;
  std::string bucket;  // or Azure's container
  std::string host;    // Azure's, which starts with the account; it may be empty
  std::string key;     // with no slash at either end

  // As Arrow's file systems want it.
  std::string path() const { return key.empty() ? bucket : bucket + '/' + key; }
};

// Nothing for a local location. Throws kUnsupported for an unknown scheme.
std::optional<ObjectName> ParseObjectName(const std::string& location);

// The properties that are for one cloud, with Hadoop's names for them turned into Iceberg's and
// those that are empty left out.
Properties CloudProperties(Cloud cloud, const Properties& properties);

// `base` overlaid with a vended credential, which replaces the whole of its identity.
Properties WithCredential(Properties base, const Properties& credential);

// When the credential for `name` expires, in milliseconds since 1970.
std::optional<int64_t> ExpiryOf(const Properties& properties, const ObjectName& name);

// A setting may have several names, of which the first that is there counts.
using SettingNames = std::initializer_list<std::string_view>;

// Empty if it is not set.
std::string TextSetting(const Properties& properties, SettingNames names);
std::optional<bool> FlagSetting(const Properties& properties, SettingNames names);
std::optional<double> NumberSetting(const Properties& properties, SettingNames names);

// The first property that turns on one of `features`, each a name or, if it ends in a dot, the
// start of one. Empty if there is none.
std::string FirstEnabled(const Properties& properties, SettingNames features);

// Throws kUnsupported if any of `features` is on.
void RefuseFeatures(const Properties& properties, SettingNames features);

struct Endpoint {
  std::string scheme;
  std::string rest;  // the host, and any port and path
};

// A URL, or a bare host for HTTPS. `setting` is for errors, which never show the URL.
Endpoint ParseEndpoint(std::string_view url, std::string_view setting);

}  // namespace bergy
