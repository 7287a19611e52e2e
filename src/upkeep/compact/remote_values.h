#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "upkeep/compact/rewrite.h"

// What passes between a driver and its workers.
namespace bergy {

// Some of the files that a query of one table reads.
struct ScanShare {
  std::string table_uuid;
  std::optional<SnapshotId> snapshot_id;
  int32_t schema_id = 0;
  std::vector<std::string> columns;
  std::optional<std::string> condition;
  std::string time_zone;
  int64_t now = 0;  // in microseconds
  std::vector<ScanTask> tasks;
};

// Data files that are in no snapshot yet.
struct WrittenShare {
  std::string table_uuid;
  int32_t schema_id = 0;
  std::vector<ContentFile> files;
};

// Bytes for another process that runs the same release. The parsers throw kCorrupt.
std::string Serialize(const ScanShare& share);
std::string Serialize(const WrittenShare& share);
std::string Serialize(const RewriteGroup& group);
std::string Serialize(const RewrittenGroup& group);
ScanShare ParseScanShare(std::string_view bytes);
WrittenShare ParseWrittenShare(std::string_view bytes);
RewriteGroup ParseRewriteGroup(std::string_view bytes);
RewrittenGroup ParseRewrittenGroup(std::string_view bytes);

}  // namespace bergy
