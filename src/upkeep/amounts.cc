#include "upkeep/amounts.h"

#include <fmt/format.h>

#include <array>

namespace bergy {

std::string Bytes(int64_t bytes) {
  constexpr auto kUnits = std::to_array({"B", "KB", "MB", "GB", "TB", "PB", "EB"});
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, unit > 0 && amount < 10 ? 1 : 0, kUnits[unit]);
}

}  // namespace bergy
