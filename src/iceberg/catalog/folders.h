#pragma once

#include <string>
#include <vector>

#include "iceberg/io/file_io.h"

// Folders, for a catalog that is made of them. A local one may be empty. On an object store one
// exists while a file is under it, and finding those within it takes a listing of all their files.
namespace bergy {

bool FolderExists(FileIO& io, const std::string& folder);

// False for any location on an object store.
bool IsLocalFile(const std::string& location);

// Whether two locations are one folder, by their spelling or through links.
bool IsSameFolder(const std::string& a, const std::string& b);

// The names of the folders directly in `folder`, in order.
std::vector<std::string> ListFolders(FileIO& io, const std::string& folder);

// Returns false, and changes nothing, if it holds a file or a folder.
bool DeleteEmptyFolder(FileIO& io, const std::string& folder);

// Deletes it with all that is in it. Links are not followed.
void DeleteFolder(FileIO& io, const std::string& folder);

}  // namespace bergy
