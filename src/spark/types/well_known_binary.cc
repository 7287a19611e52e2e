#include "spark/types/well_known_binary.h"

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "base/scanner.h"

namespace bergy::spark {
namespace {

enum Shape : uint8_t { kAny, kPoint, kLine, kPolygon, kCollection = 7 };

constexpr int kDeepestGeometry = 100;

bool TakeGeometry(Scanner& in, uint32_t wanted, int depth) {
  const std::string_view order = in.Take(1);
  if (depth > kDeepestGeometry || order.empty() || static_cast<uint8_t>(order[0]) > 1) return false;
  const auto number = [&]() -> std::optional<uint32_t> {
    if (in.rest.size() < sizeof(uint32_t)) return std::nullopt;
    const auto value = LoadLittleEndian<uint32_t>(in.Take(sizeof(uint32_t)));
    return order[0] == 1 ? value : __builtin_bswap32(value);
  };
  // The thousands say whether points have Z, M or both.
  const uint32_t code = number().value_or(0);
  const uint32_t shape = code % 1000;
  if (code >= 4000 || shape == kAny || shape > kCollection || (wanted != kAny && shape != wanted))
    return false;
  const size_t point_size = (2 + (code / 1000 + 1) / 2) * sizeof(double);
  const auto points = [&](std::optional<uint32_t> count) {
    return count && in.Take(*count * point_size).size() == *count * point_size;
  };
  if (shape == kPoint) return points(1);
  const std::optional<uint32_t> count = number();
  if (!count || shape == kLine) return points(count);
  for (uint32_t i = 0; i < *count; ++i) {
    const uint32_t part = shape == kCollection ? uint32_t{kAny} : shape - kPolygon;
    if (!(shape == kPolygon ? points(number()) : TakeGeometry(in, part, depth + 1))) return false;
  }
  return true;
}

}  // namespace

bool IsWellKnownBinary(std::string_view bytes) {
  Scanner in{bytes};
  return TakeGeometry(in, kAny, 0) && in.done();
}

}  // namespace bergy::spark
