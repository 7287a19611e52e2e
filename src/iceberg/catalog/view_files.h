#pragma once

#include <string>

#include "iceberg/catalog/view_catalog.h"
#include "iceberg/io/pending_files.h"

// A view's numbered metadata files.
namespace bergy {

ViewState ReadViewFile(FileIO& io, const std::string& location);

// Whether the file is a view's, of any format version. False if it is missing or damaged.
bool IsViewFile(FileIO& io, const std::string& location);

// Writes the version that follows the one at `previous`, which is empty for a new view.
ViewState WriteViewFile(const std::string& previous, ViewMetadata next, PendingFiles& files);

}  // namespace bergy
