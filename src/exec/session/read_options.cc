#include "exec/session/read_options.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "spark/types/cast.h"

namespace bergy::exec {
namespace {

constexpr auto kVersionOptions =
    std::to_array<std::string_view>({"snapshot-id", "branch", "tag", "versionasof"});
constexpr auto kReadTuning = std::to_array<std::string_view>(
    {"split-size", "lookback", "file-open-cost", "vectorization-enabled", "batch-size", "locality",
     "aggregate-push-down-enabled"});

int64_t MicrosOf(const std::string& option, const std::string& value, const spark::Zone& zone) {
  const std::optional<int64_t> number = ParseInteger(value);
  const int64_t unit = option == "as-of-timestamp" ? 1'000 : 1'000'000;
  int64_t micros = 0;
  if (number && !__builtin_mul_overflow(*number, unit, &micros)) return micros;
  if (option == "as-of-timestamp")
    throw Invalid("as-of-timestamp must be milliseconds since 1970, not '{}'", value);
  return spark::Cast(value, {spark::Kind::kString}, {spark::Kind::kInstant}, zone).integer();
}

}  // namespace

bool TakeTravelOptions(plan::Read& read, std::optional<int64_t>& time, const spark::Zone& zone) {
  const auto take = [&](const auto& option) {
    const std::string key = Lower(option.first);
    const bool is_time = key == "as-of-timestamp" || key == "timestampasof";
    if (!is_time && std::ranges::count(kVersionOptions, key) == 0)
      return std::ranges::count(kReadTuning, key) > 0;
    if (read.version || time)
      throw Invalid("option {} picks a snapshot, and so does another", option.first);
    if (is_time) {
      time = MicrosOf(key, option.second, zone);
    } else {
      read.version = option.second;
    }
    return true;
  };
  return std::erase_if(read.options, take) > 0;
}

}  // namespace bergy::exec
