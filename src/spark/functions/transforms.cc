// Iceberg's partition transforms, as its Spark catalogs offer them.

#include <array>

#include "iceberg/spec/transform.h"
#include "spark/functions/groups.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

using enum Transform::Kind;

template <Transform::Kind Which>
void SourceType(Binding& call) {
  const std::optional<Type> source = ToTableType(call.types.back());
  if (!source || !CanTransform({Which, 1}, *source)) throw call.Mismatch();
}

template <Transform::Kind Which>
Literal Applied(Call& call) {
  const auto width = static_cast<int32_t>(call.size() > 1 ? call.integer(0) : 1);
  if (width < 1) throw Invalid("a transform's width must be positive, not {}", width);
  const Literal result = Apply({Which, width}, call.values.back(), *ToTableType(call.types.back()));
  return call.result.is_integral() ? Checked(result.integer(), call.result) : result;
}

// The release of Iceberg whose behaviour Bergy follows.
Literal IcebergVersion(Call& /*call*/) { return "1.12.0"; }

constexpr auto kFunctions = std::to_array<Function>({
    {"system.iceberg_version", " -> string", IcebergVersion},
    {"system.bucket", "int, T -> int", Applied<kBucket>, "", SourceType<kBucket>},
    {"system.truncate", "int, T -> T", Applied<kTruncate>, "", SourceType<kTruncate>},
    {"system.years", "T -> int", Applied<kYear>, "", SourceType<kYear>},
    {"system.months", "T -> int", Applied<kMonth>, "", SourceType<kMonth>},
    {"system.days", "T -> date", Applied<kDay>, "", SourceType<kDay>},
    {"system.hours", "T -> int", Applied<kHour>, "", SourceType<kHour>},
});

}  // namespace

std::span<const Function> Transforms() { return kFunctions; }

}  // namespace bergy::spark
