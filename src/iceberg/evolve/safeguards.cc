#include "iceberg/evolve/safeguards.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace bergy {
namespace {

// How the names start: Iceberg's, Parquet's, ORC's, and those of the stores' clients.
constexpr auto kEncryption = std::to_array<std::string_view>(
    {"encryption.key-id", "encryption.table.key.id", "parquet.encryption.",
     "parquet.crypto.factory.class", "orc.encrypt", "orc.mask", "s3.sse.key", "gcs.encryption-key",
     "gcs.kms-key-name"});

}  // namespace

void RequireStandardStorage(const Properties& properties) {
  for (const auto& [key, own] :
       {std::pair("io-impl", "org.apache.iceberg."), std::pair("py-io-impl", "pyiceberg.io.")}) {
    const auto found = properties.find(key);
    if (found == properties.end() || found->second.empty() || found->second.starts_with(own))
      continue;
    throw Unsupported("{} names {}, which Bergy cannot run, and which may store files otherwise",
                      key, found->second)
        .WithHint(fmt::format("if it keeps plain files at their locations, set {} to ''", key));
  }
}

void RequireStandardLocations(const Properties& properties) {
  RequireStandardStorage(properties);
  for (const char* key : {"write.location-provider.impl", "write.py-location-provider.impl"}) {
    const auto found = properties.find(key);
    if (found == properties.end() || found->second.empty()) continue;
    throw Unsupported("cannot write to the table: its property {} names {}, which Bergy cannot run",
                      key, found->second)
        .WithHint("UNSET it, and say where files go with write.data.path");
  }
}

void RequireUnencrypted(const Properties& properties) {
  for (const auto& [key, value] : properties) {
    const bool asks =
        key == "s3.sse.type"
            ? value != "none"
            : std::ranges::any_of(kEncryption, [&](auto start) { return key.starts_with(start); });
    if (asks) throw Unsupported("encrypted tables are not supported, and it has property {}", key);
  }
}

void RequireSettable(const Properties& properties) {
  RequireUnencrypted(properties);
  for (const char* key : {"write.object-storage.path", "write.folder-storage.path"}) {
    if (!properties.contains(key)) continue;
    throw Unsupported("table property {} is deprecated, and Spark cannot write with it", key)
        .WithHint("set write.data.path instead");
  }
}

}  // namespace bergy
