#include "upkeep/expire/suspects.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/location.h"
#include "iceberg/io/real_paths.h"

namespace bergy {
namespace {

bool IsLocal(std::string_view location) { return Scheme(NormalForm(location)).empty(); }

Properties Spellings(Properties known, const Properties& given) {
  for (const auto& [names, meaning] : given) {
    for (const std::string& name : Split(names, ','))
      known[Lower(Trim(name))] = Lower(Trim(meaning));
  }
  return known;
}

std::string Meaning(const Properties& spellings, const std::string& name) {
  const auto found = spellings.find(name);
  return found == spellings.end() ? name : found->second;
}

}  // namespace

Suspects::Suspects(const OrphanRequest& request)
    : schemes_(Spellings({{"s3a", "s3"}, {"s3n", "s3"}}, request.equal_schemes)),
      authorities_(Spellings({}, request.equal_authorities)),
      mismatch_(request.mismatch) {}

void Suspects::Add(const std::string& location) { by_name_.emplace(FileName(location), location); }

Suspects::Parts Suspects::Parse(std::string_view location) const {
  Parts parts{Scheme(location)};
  if (parts.scheme.empty() || parts.scheme == "file") {
    parts.path = NormalForm(location);
  } else {
    location.remove_prefix(parts.scheme.size() + 1);
    if (location.starts_with("//")) {
      parts.authority = location.substr(2, location.find('/', 2) - 2);
      location.remove_prefix(2 + parts.authority.size());
    }
    parts.path = location;
  }
  return {Meaning(schemes_, parts.scheme), Meaning(authorities_, Lower(parts.authority)),
          std::filesystem::path(parts.path).lexically_normal()};
}

bool Suspects::Means(const std::string& needed, const std::string& suspect) const {
  if (needed == suspect) return true;
  const Parts ours = Parse(needed);
  const Parts found = Parse(suspect);
  if (ours.path != found.path) {
    // Links give a local file many paths. If the needed one leads nowhere, the table was probably
    // moved, and this is the only copy.
    std::error_code failure;
    return IsLocal(needed) && IsLocal(suspect) &&
           (!std::filesystem::exists(ours.path, failure) ||
            std::filesystem::equivalent(ours.path, found.path, failure) || failure);
  }
  const auto agree = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || a == b;
  };
  if (agree(ours.scheme, found.scheme) && agree(ours.authority, found.authority)) return true;
  if (mismatch_ != OrphanRequest::Mismatch::kError)
    return mismatch_ == OrphanRequest::Mismatch::kIgnore;
  throw Invalid("cannot tell whether {} is {}, which the table needs; nothing was deleted", suspect,
                needed)
      .WithHint(
          "if it is, say so with equal_schemes or equal_authorities; else set "
          "prefix_mismatch_mode");
}

void Suspects::Clear(const std::string& location) {
  for (auto [each, end] = by_name_.equal_range(FileName(location)); each != end;) {
    each = Means(location, each->second) ? by_name_.erase(each) : std::next(each);
  }
}

void Suspects::ClearFolder(const std::string& folder) {
  std::unordered_map<std::string, bool> known;
  std::erase_if(by_name_, [&](const auto& entry) {
    const auto [parent, is_new] = known.try_emplace(ParentOf(entry.second));
    if (is_new) parent->second = IsWithin(parent->first, folder);
    return parent->second;
  });
}

std::vector<std::string> Suspects::Remaining() const {
  std::vector<std::string> locations;
  locations.reserve(by_name_.size());
  for (const auto& [name, location] : by_name_) locations.push_back(location);
  std::ranges::sort(locations);
  locations.erase(std::ranges::unique(locations).begin(), locations.end());
  return locations;
}

}  // namespace bergy
