#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/io/stores/store_settings.h"

namespace bergy {

// Chooses the properties with which to reach a location, and keeps those that a catalog vended
// fresh: a set is renewed once half the time that it had left on arrival has passed. Thread-safe.
class Credentials {
 public:
  using Renew = std::function<std::vector<StorageCredential>()>;
  using Clock = std::function<int64_t()>;  // milliseconds since 1970

  Credentials(Properties properties, std::vector<StorageCredential> vended, Renew renew, Clock now);

  // Those of the location's cloud. If renewal fails, they are the old ones for as long as they
  // last.
  Properties For(const std::string& location, const ObjectName& name);

  // Others to try after a request has failed with `used`, if the catalog has others.
  std::optional<Properties> Instead(const Properties& used, const std::string& location,
                                    const ObjectName& name);

  // Says that those failed too, so that the next failures do not each ask the catalog again.
  void NoteNoBetter();

 private:
  Properties Choose(const std::string& location, Cloud cloud) const;
  bool MayAsk() const;
  void Ask();

  const Properties properties_;
  const Renew renew_;
  const Clock now_;

  std::mutex mutex_;
  std::vector<StorageCredential> vended_;
  int64_t received_ms_;
  std::optional<int64_t> asked_in_vain_ms_;
};

}  // namespace bergy
