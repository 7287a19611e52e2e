#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "iceberg/io/file_io.h"
#include "iceberg/spec/type.h"
#include "upkeep/host.h"

// A folder of data files as Hive and Spark lay it out: `day=2026-03-01/part-0.parquet`.
namespace bergy {

// A partition value as text, with its escapes undone. Nothing stands for NULL.
using FolderValue = std::optional<std::string>;

struct FolderFile {
  std::string location;
  std::vector<FolderValue> values;  // one for each key
};

struct HiveFolder {
  std::vector<std::string> keys;
  std::vector<FolderFile> files;  // in order of location, and at least one
};

// The files at any depth that are not hidden, in order of location. Throws kInvalid if the folder
// is a table whose own metadata says which files count.
std::vector<StoredFile> ListDataFiles(const Host& host, FileIO& io, const std::string& location);

// Whether a file's own name says that it holds no rows.
bool IsHiddenFile(const std::string& name);

// Lists a folder, or takes a single file. Hidden and empty files are left out. Throws kInvalid if
// files have different keys, or if the folder is a table whose own metadata says which files count.
HiveFolder ListHiveFolder(const Host& host, FileIO& io, const std::string& location);

// The keys and values in the names of the folders on a file's path.
std::vector<std::pair<std::string, FolderValue>> ParseFolderNames(const std::string& path);

// The value of a user's text, in which Hive's name for NULL means that.
FolderValue ToFolderValue(std::string text);

// Nothing if it is no value of the type.
std::optional<Literal> ParseFolderValue(const FolderValue& value, const Type& type);

// The first of int, long and date that gives every value of a key back as it is spelled, or string.
Type InferKeyType(const HiveFolder& folder, size_t key);

}  // namespace bergy
