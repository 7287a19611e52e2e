#include "frontends/connect/decode/holdings.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace bergy::connect {

Artifacts::~Artifacts() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

void Artifacts::Add(const std::string& name, std::string bytes) {
  const std::scoped_lock lock(mutex_);
  if (name.starts_with("cache/")) {
    cached_[name] = std::make_shared<std::string>(std::move(bytes));
    return;
  }
  const std::filesystem::path path(name);
  if (name.find('\0') != std::string::npos || std::ranges::count(path, "..") > 0 ||
      !path.has_filename())
    throw Invalid("an artifact cannot be called {}", name);
  if (!name.starts_with("pyfiles/") && !name.starts_with("files/"))
    throw Unsupported("artifact {} is not supported: only files and Python code are", name);
  if (folder_.empty()) {
    std::string pattern = std::filesystem::temp_directory_path() / "bergy-artifacts-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
      throw Error(ErrorCode::kIo, "cannot make {}: {}", pattern, std::strerror(errno));
    folder_ = pattern;
  }
  std::filesystem::create_directories(folder_ / path.parent_path());
  if (!(std::ofstream(folder_ / path, std::ios::binary) << bytes << std::flush))
    throw Error(ErrorCode::kIo, "cannot write artifact {} in {}", name, folder_.string());
}

std::shared_ptr<const std::string> Artifacts::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = cached_.find(name);
  return found == cached_.end() ? nullptr : found->second;
}

std::filesystem::path Artifacts::folder() const {
  const std::scoped_lock lock(mutex_);
  return folder_;
}

// Two processes that share a session may give the same id to different DataFrames.
CachedFrame* Holdings::FindCached(const proto::Relation& relation) {
  const auto found = cached.find(relation.common().plan_id());
  // UNCACHE TABLE has named a view of it.
  if (found != cached.end() && !found->second.rows->is_wanted) {
    cached.erase(found);
    return nullptr;
  }
  const bool is_it = found != cached.end() && google::protobuf::util::MessageDifferencer::Equals(
                                                  found->second.relation, relation);
  return is_it ? &found->second : nullptr;
}

void Holdings::Refresh(const std::set<std::string>& changed) {
  if (changed.empty()) return;
  const auto is_changed = [&](const std::string& source) {
    return std::ranges::any_of(changed, [&](const std::string& each) {
      return source.starts_with(each) || each.starts_with(source);
    });
  };
  for (auto& [id, frame] : cached) {
    if (std::ranges::any_of(frame.rows->sources, is_changed)) frame.rows->rows.reset();
  }
}

void Holdings::ClearCache() {
  for (auto& [id, frame] : cached) *frame.rows = {.is_wanted = false};
  cached.clear();
}

}  // namespace bergy::connect
