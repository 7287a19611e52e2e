#pragma once

// ContentFile::format, for the formats of rows other than kParquet.
namespace bergy {

inline constexpr const char* kOrc = "ORC";
inline constexpr const char* kAvro = "AVRO";

// The attributes of an ORC type that Iceberg both writes and reads.
inline constexpr const char* kOrcIdKey = "iceberg.id";
inline constexpr const char* kOrcUnitKey = "iceberg.timestamp-unit";

}  // namespace bergy
