#include "upkeep/import/hive_folder.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "base/utf8_check.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"
#include "upkeep/import/parquet_footer.h"

namespace bergy {
namespace {

using enum Type::Kind;

// Unlike in a URL, `+` is itself, and so is a `%` without two hex digits.
std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte =
        text[i] == '%' && i + 2 < text.size() ? FromHex(text.substr(i + 1, 2)) : std::nullopt;
    plain += byte ? byte->front() : text[i];
    if (byte) i += 2;
  }
  return plain;
}

bool IsHidden(const std::vector<std::string>& path) {
  const auto hides = [&](const std::string& name) {
    const bool is_partition = &name != &path.back() && name.find('=') != std::string::npos;
    return name.starts_with('.') || (name.starts_with('_') && !is_partition);
  };
  return std::ranges::any_of(path, hides) || path.back().ends_with("._COPYING_");
}

// The files of such tables include ones whose rows were deleted, or never committed.
void RefuseOtherTables(const std::string& location, const std::vector<std::string>& path) {
  const auto has = [&](const char* name) { return std::ranges::count(path, name) > 0; };
  const char* kind = has("_delta_log")                                ? "a Delta Lake table"
                     : has(".hoodie")                                 ? "a Hudi table"
                     : has("_spark_metadata")                         ? "a Spark stream's output"
                     : has("metadata") && IsMetadataFile(path.back()) ? "an Iceberg table"
                                                                      : nullptr;
  if (kind == nullptr) return;
  throw Invalid(
      "cannot read the files in {}: it holds {}, and only its metadata says which rows are live",
      location, kind)
      .WithHint(has("metadata") ? "register_table brings in an Iceberg table" : "");
}

bool Exists(FileIO& io, const std::string& location) {
  if (std::error_code ignored; std::filesystem::is_directory(NormalForm(location), ignored))
    return false;
  try {
    return io.Open(location)->size() > 0;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    return false;
  }
}

Literal ParseNumber(const std::string& text, const Type& type) {
  if (type.kind == kDecimal) return ParseDecimal(text, type.width, type.scale);
  if (!type.is_floating()) {
    const std::optional<int64_t> number = ParseInteger(text);
    return number && (type.kind == kLong || std::in_range<int32_t>(*number)) ? number : Literal();
  }
  const std::optional<double> number = ParseDouble(text);
  if (!number || type.kind == kDouble) return number;
  const auto narrow = static_cast<float>(*number);
  return std::isinf(narrow) == std::isinf(*number) ? double{narrow} : Literal();
}

Literal ParseText(const std::string& text, const Type& type) {
  switch (type.kind) {
    case kBoolean:
      return Lower(text) == "true" || Lower(text) == "false" ? Literal(Lower(text) == "true")
                                                             : Literal();
    case kDate:
      return ParseDate(text);
    case kTime:
      return ParseTime(text);
    case kTimestamp:
    case kTimestampTz: {
      // Nothing says which time zone the writer was in, unless the text does.
      const bool has_zone = text.find_first_of("Z+-", text.find_first_of("T ")) != text.npos;
      return has_zone == (type.kind == kTimestampTz) ? ParseTimestamp(text) : Literal();
    }
    case kString:
      return IsUtf8(text) ? text : Literal();
    case kUuid:
      return FromBytes(FromHex(Join(Split(text, '-'), "")).value_or(""), type);
    case kFixed:
      return std::ssize(text) == type.width ? text : Literal();
    case kBinary:
      return text;
    default:
      return type.needs_v3() ? Literal() : ParseNumber(text, type);
  }
}

// The links to folders that lie at any depth in a local folder, by their paths within it.
std::set<std::string> FolderLinksIn(const std::filesystem::path& folder) {
  std::set<std::string> links;
  std::error_code failure;  // a walk of the folder reports it
  for (std::filesystem::recursive_directory_iterator entry(folder, failure), end; entry != end;
       entry.increment(failure)) {
    if (entry->is_symlink(failure) && entry->is_directory(failure))
      links.insert(entry->path().lexically_relative(folder));
  }
  return links;
}

// A folder and the links that lead out of it, which a walk does not follow. No file is in two.
std::vector<std::string> WithLinkedFolders(const std::string& location) {
  std::vector<std::string> folders = {location};
  if (!Scheme(NormalForm(location)).empty()) return folders;
  const auto is_shown = [](const std::optional<std::string>& path) {
    return path && !IsHidden(Split(*path + "/file", '/'));
  };
  std::vector<std::string> targets = {RealLocation(location)};
  for (size_t i = 0; i < folders.size(); ++i) {
    for (const std::string& name : FolderLinksIn(NormalForm(folders[i]))) {
      const std::string link = JoinPath(folders[i], name);
      const std::string target = RealLocation(link);
      const auto holds_it = [&](const auto& other) { return is_shown(PathWithin(target, other)); };
      const auto is_in_it = [&](const auto& other) { return is_shown(PathWithin(other, target)); };
      if (!is_shown(name) || std::ranges::any_of(targets, holds_it)) continue;
      if (std::ranges::any_of(targets, is_in_it))
        throw Invalid("cannot read the files in {}: link {} would give some twice", location, link);
      folders.push_back(link);
      targets.push_back(target);
    }
  }
  return folders;
}

}  // namespace

bool IsHiddenFile(const std::string& name) { return IsHidden({name}); }

std::vector<StoredFile> ListDataFiles(const Host& host, FileIO& io, const std::string& location) {
  std::vector<StoredFile> files;
  const size_t prefix = JoinPath(location, "").size();
  int64_t seen = 0;
  const auto note = [&](const StoredFile& file) {
    host.Report("Listing files", ++seen);
    const std::vector<std::string> path = Split(file.location.substr(prefix), '/');
    RefuseOtherTables(location, path);
    if (!IsHidden(path)) files.push_back(file);
  };
  for (const std::string& each : WithLinkedFolders(location)) io.Walk(each, note);
  std::ranges::sort(files, {}, &StoredFile::location);
  return files;
}

HiveFolder ListHiveFolder(const Host& host, FileIO& io, const std::string& location) {
  const size_t prefix = JoinPath(location, "").size();
  std::vector<std::string> paths;
  for (StoredFile& file : ListDataFiles(host, io, location)) {
    if (file.size > 0) paths.push_back(std::move(file.location));
  }
  if (paths.empty()) {
    if (location.ends_with(".parquet") && Exists(io, location)) {
      return {{}, {{location}}};
    }
    throw NotFound("there are no data files in {}", location);
  }

  HiveFolder folder;
  for (std::string& path : paths) {
    if (!IsUtf8(path)) throw Invalid("cannot read {}: its name is not UTF-8", path);
    std::vector<std::string> keys;
    FolderFile& file = folder.files.emplace_back(std::move(path));
    for (auto& [key, value] : ParseFolderNames(file.location.substr(prefix))) {
      keys.push_back(std::move(key));
      file.values.push_back(std::move(value));
    }
    if (folder.files.size() == 1) folder.keys = keys;
    if (!std::ranges::equal(keys, folder.keys, EqualsIgnoreCase)) {
      throw Invalid("cannot read the files in {}: {} is partitioned by ({}), but {} by ({})",
                    location, folder.files[0].location, Join(folder.keys, ", "), file.location,
                    Join(keys, ", "));
    }
  }
  return folder;
}

std::vector<std::pair<std::string, FolderValue>> ParseFolderNames(const std::string& path) {
  std::vector<std::pair<std::string, FolderValue>> pairs;
  const std::vector<std::string> names = Split(path, '/');
  for (size_t i = 0; i + 1 < names.size(); ++i) {
    const size_t equals = names[i].find('=');
    if (equals == std::string::npos || equals == 0) continue;
    pairs.emplace_back(Unescape(names[i].substr(0, equals)),
                       ToFolderValue(Unescape(names[i].substr(equals + 1))));
  }
  return pairs;
}

FolderValue ToFolderValue(std::string text) {
  return text == "__HIVE_DEFAULT_PARTITION__" ? FolderValue() : std::move(text);
}

std::optional<Literal> ParseFolderValue(const FolderValue& value, const Type& type) {
  if (!value) return Literal();
  Literal parsed = ParseText(*value, type);
  if (parsed.is_null()) return std::nullopt;
  return parsed;
}

Type InferKeyType(const HiveFolder& folder, size_t key) {
  const auto has_value = [&](const FolderFile& file) { return file.values[key].has_value(); };
  if (std::ranges::none_of(folder.files, has_value)) return {kString};
  for (const Type::Kind kind : {kInt, kLong, kDate}) {
    const auto fits = [&](const FolderFile& file) {
      const FolderValue& text = file.values[key];
      const std::optional<Literal> value = ParseFolderValue(text, {kind});
      return !text || (value && ToText(*value, {kind}) == *text);
    };
    if (std::ranges::all_of(folder.files, fits)) return {kind};
  }
  return {kString};
}

}  // namespace bergy
