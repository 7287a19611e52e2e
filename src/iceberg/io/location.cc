#include "iceberg/io/location.h"

#include <cctype>
#include <filesystem>

#include "base/text.h"

namespace bergy {
namespace {

std::string_view WithoutTrailingSlashes(std::string_view location) {
  while (location.size() > 1 && location.ends_with('/')) location.remove_suffix(1);
  return location;
}

bool IsAlphanumericOr(char c, std::string_view others) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.find(c) != std::string::npos;
}

}  // namespace

std::string Scheme(std::string_view location) {
  size_t end = 0;
  while (end < location.size() && IsAlphanumericOr(location[end], "+-.")) ++end;
  return location.substr(end).starts_with(":/") ? Lower(location.substr(0, end)) : "";
}

std::string NormalForm(std::string_view location) {
  const std::string scheme = Scheme(location);
  if (scheme == "file") {
    location.remove_prefix(scheme.size() + 1);
    if (location.starts_with("//")) location.remove_prefix(2);
    if (location.starts_with("localhost/")) location.remove_prefix(location.find('/'));
  }
  location = WithoutTrailingSlashes(location);
  if (scheme == "s3a" || scheme == "s3n") return "s3" + std::string(location.substr(3));
  while (location.starts_with("./")) location.remove_prefix(location.find_first_not_of('/', 1));
  return std::string(location);
}

std::string AbsoluteLocation(std::string_view location) {
  const std::string scheme = Scheme(location);
  if (!scheme.empty() && scheme != "file") return std::string(WithoutTrailingSlashes(location));
  // Links are followed, since `link/..` is not the folder that holds the link.
  const std::filesystem::path path = std::filesystem::current_path() / NormalForm(location);
  const bool climbs = path.string().find("/..") != std::string::npos;
  std::error_code ignored;
  const std::filesystem::path resolved = climbs ? weakly_canonical(path, ignored) : "";
  const std::string normal = (resolved.empty() ? path : resolved).lexically_normal().string();
  return "file://" + std::string(WithoutTrailingSlashes(normal));
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path = WithoutTrailingSlashes(folder);
  if (!path.ends_with('/')) path += '/';
  path += name;
  return path;
}

std::string ParentOf(std::string_view location) {
  const size_t slash = WithoutTrailingSlashes(location).rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(location.substr(0, slash == 0 ? 1 : slash));
}

std::string FileName(std::string_view location) {
  location = WithoutTrailingSlashes(location);
  return std::string(location.substr(location.rfind('/') + 1));
}

std::string EscapeForPath(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (IsAlphanumericOr(c, ".-*_")) {
      escaped += c;
    } else {
      escaped += c == ' ' ? "+" : '%' + ToHex({&c, 1});
    }
  }
  return escaped;
}

}  // namespace bergy
