#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ingest/files.h"
#include "upkeep/import/hive_folder.h"

// Columns whose values are in a file's path, as in day=2026-03-04/part-0.csv.
namespace bergy::ingest {

inline constexpr const char* kFileNameColumn = "filename";

// The names and texts, but for the columns that the file has within it, which are `own`.
std::vector<std::pair<std::string, FolderValue>> PathTexts(const File& file,
                                                           const std::vector<Field>& own,
                                                           const ReadOptions& options);

// Those as values, by position in `given`, which has them all.
std::map<size_t, Literal> PathValues(const File& file, const std::vector<Field>& own,
                                     const std::vector<Field>& given, const ReadOptions& options);

}  // namespace bergy::ingest
