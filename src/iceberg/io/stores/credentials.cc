#include "iceberg/io/stores/credentials.h"

#include <algorithm>

#include "base/error.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

// How long to leave a catalog alone that has failed, or had nothing new.
constexpr int64_t kPauseMs = 1000;

// Unlike NormalForm it keeps a last slash, which tells s3://b/t/ from s3://b/t2.
std::string WithOneScheme(const std::string& location) {
  const std::string scheme = Scheme(location);
  return scheme == "s3a" || scheme == "s3n" ? "s3" + location.substr(scheme.size()) : location;
}

bool AreSame(const std::vector<StorageCredential>& a, const std::vector<StorageCredential>& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.prefix == y.prefix && x.properties == y.properties;
  });
}

}  // namespace

Credentials::Credentials(Properties properties, std::vector<StorageCredential> vended, Renew renew,
                         Clock now)
    : properties_(std::move(properties)),
      renew_(std::move(renew)),
      now_(std::move(now)),
      vended_(std::move(vended)),
      received_ms_(now_()) {}

Properties Credentials::Choose(const std::string& location, Cloud cloud) const {
  const std::string wanted = WithOneScheme(location);
  std::optional<size_t> longest;
  Properties best;
  for (const StorageCredential& credential : vended_) {
    const std::string prefix = WithOneScheme(credential.prefix);
    if (!wanted.starts_with(prefix) || longest >= prefix.size()) continue;
    longest = prefix.size();
    best = CloudProperties(cloud, credential.properties);
  }
  return WithCredential(CloudProperties(cloud, properties_), best);
}

bool Credentials::MayAsk() const {
  return renew_ && (!asked_in_vain_ms_ || now_() - *asked_in_vain_ms_ >= kPauseMs);
}

void Credentials::Ask() {
  std::vector<StorageCredential> fresh;
  try {
    fresh = renew_();
  } catch (const Error& error) {
    asked_in_vain_ms_ = now_();
    // Whatever the catalog said, a caller must not take it for news of a file.
    throw Error(error.code() == ErrorCode::kCancelled ? error.code() : ErrorCode::kIo,
                "the catalog did not renew the storage credentials: {}", error.what());
  }
  received_ms_ = now_();
  if (fresh.empty() || AreSame(fresh, vended_)) {
    asked_in_vain_ms_ = received_ms_;
  } else {
    vended_ = std::move(fresh);
  }
}

Properties Credentials::For(const std::string& location, const ObjectName& name) {
  const std::scoped_lock lock(mutex_);
  Properties chosen = Choose(location, name.cloud);
  const std::optional<int64_t> expiry = ExpiryOf(chosen, name);
  if (!expiry || now_() < received_ms_ / 2 + *expiry / 2 || !MayAsk()) return chosen;
  try {
    Ask();
  } catch (const Error& error) {
    if (now_() >= *expiry || error.code() == ErrorCode::kCancelled) throw;
  }
  return Choose(location, name.cloud);
}

std::optional<Properties> Credentials::Instead(const Properties& used, const std::string& location,
                                               const ObjectName& name) {
  const std::scoped_lock lock(mutex_);
  if (Choose(location, name.cloud) == used && MayAsk()) {
    try {
      Ask();
    } catch (const Error& error) {
      // The store's own complaint is the one to report.
      if (error.code() == ErrorCode::kCancelled) throw;
    }
  }
  Properties chosen = Choose(location, name.cloud);
  return chosen == used ? std::nullopt : std::optional(std::move(chosen));
}

void Credentials::NoteNoBetter() {
  const std::scoped_lock lock(mutex_);
  asked_in_vain_ms_ = now_();
}

}  // namespace bergy
