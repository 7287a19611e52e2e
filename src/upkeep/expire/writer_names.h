#pragma once

#include <string>

#include "iceberg/commit/neighbours.h"

// Telling the files that Iceberg's writers make from a person's own. A doubt means a person's.
namespace bergy {

// Whether a data or delete file is named as Bergy, Iceberg's Java library or PyIceberg name theirs.
bool HasWriterName(const std::string& location);

// Whether a file has a name that such a writer gives, and lies just where it would put the file.
bool IsWriterFile(const std::string& location, const TableFolders& folders);

}  // namespace bergy
