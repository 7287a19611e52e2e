// Iceberg's partition transforms, as its Spark catalogs offer them.

#include <array>

#include "iceberg/spec/transform.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/rounding.h"

namespace bergy::spark {
namespace {

using enum Transform::Kind;

template <Transform::Kind Which>
void SourceType(Binding& call) {
  const std::optional<Type> source = ToTableType(call.types.back());
  if (!source || !CanTransform({Which, 1}, *source)) throw call.Mismatch();
}

struct Source {
  explicit Source(Call& call) : type(*ToTableType(call.types.back())) {}

  Type type;
};

Transform WithWidth(Transform::Kind kind, int32_t width) {
  if (width < 1) throw Invalid("a transform's width must be positive, not {}", width);
  return {kind, width};
}

int32_t Bucket(int32_t count, const Literal& value, const Source& source) {
  return static_cast<int32_t>(Apply(WithWidth(kBucket, count), value, source.type).integer());
}

Literal Truncated(int32_t width, const Literal& value, const Source& source, Call& call) {
  Literal result = Apply(WithWidth(kTruncate, width), value, source.type);
  if (call.result.is_integral()) Fitting(result.integer(), call.result);
  return result;
}

template <Transform::Kind Which>
int64_t TimeUnits(int64_t time, const Source& source, Call& call) {
  const int64_t count = Apply({Which, 1}, time, source.type).integer();
  return Which == kDay ? count : static_cast<int64_t>(Fitting(count, call.result));
}

// The release of Iceberg whose behaviour Bergy follows.
Literal IcebergVersion(Call& /*call*/) { return "1.12.0"; }

constexpr auto kTransforms = std::to_array<Function>({
    {"system.iceberg_version", " -> string", IcebergVersion},
    Typed<Bucket>("system.bucket", "int, T -> int", {.refine = SourceType<kBucket>}),
    Typed<Truncated>("system.truncate", "int, T -> T", {.refine = SourceType<kTruncate>}),
    Typed<TimeUnits<kYear>>("system.years", "T -> int", {.refine = SourceType<kYear>}),
    Typed<TimeUnits<kMonth>>("system.months", "T -> int", {.refine = SourceType<kMonth>}),
    Typed<TimeUnits<kDay>>("system.days", "T -> date", {.refine = SourceType<kDay>}),
    Typed<TimeUnits<kHour>>("system.hours", "T -> int", {.refine = SourceType<kHour>}),
});

}  // namespace

std::span<const Function> Transforms() { return kTransforms; }

}  // namespace bergy::spark
