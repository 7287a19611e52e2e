#pragma once

#include <string>
#include <string_view>

// Locations are text. Nothing here touches storage or decodes escapes.
namespace bergy {

// Such as "s3", in lower case; empty for a plain path.
std::string Scheme(std::string_view location);

// The same text for the different spellings of one place: no `file:`, `s3` for `s3a` and `s3n`,
// and no leading `./` or trailing slash. A local location becomes its path.
std::string NormalForm(std::string_view location);

// A local location, which may be relative, as an absolute `file://` one. Others keep their form.
std::string AbsoluteLocation(std::string_view location);

std::string JoinPath(std::string_view folder, std::string_view name);
std::string ParentOf(std::string_view location);
std::string FileName(std::string_view location);

// `text` as part of a folder's name, escaped as Iceberg's Java library does for partitions.
std::string EscapeForPath(std::string_view text);

}  // namespace bergy
