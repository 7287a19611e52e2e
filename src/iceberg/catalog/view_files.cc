#include "iceberg/catalog/view_files.h"

#include "base/error.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/view_json.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy {

ViewState ReadViewFile(FileIO& io, const std::string& location) {
  const std::string bytes = io.ReadFile(location);
  return {location, Within("cannot read view metadata " + location,
                           [&] { return ParseViewMetadata(bytes); })};
}

bool IsViewFile(FileIO& io, const std::string& location) {
  try {
    ReadViewFile(io, location);
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kUnsupported) return true;
    if (error.code() != ErrorCode::kCorrupt && error.code() != ErrorCode::kNotFound) throw;
    return false;
  }
}

ViewState WriteViewFile(const std::string& previous, ViewMetadata next, PendingFiles& files) {
  const std::string folder = FindText(next.properties, property::kMetadataPath)
                                 .value_or(JoinPath(next.location, "metadata"));
  const bool gzip = WantsGzip(next);
  const std::string location =
      JoinPath(folder, NextMetadataStem(previous) + (gzip ? ".gz" : "") + ".metadata.json");
  const std::string json = ViewMetadataToJson(next);
  files.WriteFile(location, gzip ? Compress(Codec::kGzip, json) : json);
  return {location, std::move(next)};
}

}  // namespace bergy
