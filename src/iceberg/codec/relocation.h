#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/manifest.h"

// Copies of files with other locations in them. All else stays as its writer left it, what entries
// inherit and fields unknown to Bergy included, so a copy's size depends on no state of the table.
namespace bergy {

// Each entry takes the path, size, referenced data file and bounds of `file_path` of the file at
// its place in `files`. Position deletes lose their split offsets and column sizes.
std::string RelocateManifest(std::string_view bytes, const std::vector<ContentFile>& files);

// Each entry takes the path and length of the manifest at its place in `manifests`.
std::string RelocateManifestList(std::string_view bytes,
                                 const std::vector<ManifestFile>& manifests);

// Passes the data file of each deletion vector through `move`. The vectors keep their offsets.
std::string RelocatePuffin(std::string_view bytes,
                           const std::function<std::string(const std::string&)>& move);

}  // namespace bergy
