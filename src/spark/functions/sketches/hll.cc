// HyperLogLog sketches of distinct values, in the format of Apache DataSketches.

#include <DataSketches/hll.hpp>
#include <algorithm>
#include <array>
#include <cmath>

#include "spark/functions/groups.h"
#include "spark/functions/sketches/sketches.h"

namespace bergy::spark {
namespace {

namespace layout = datasketches::hll_constants;
using datasketches::hll_sketch;
using datasketches::hll_union;

constexpr SketchKind kHll{"HLL", "HLL_INVALID_INPUT_SKETCH_BUFFER"};
constexpr uint8_t kUsualHllSize = 12;  // a size is the logarithm of the number of registers

// A sketch of few values lists them, in a table that may have empty cells.
void CheckList(std::string_view bytes, size_t start, uint32_t count, size_t room) {
  const bool is_compact = (NumberAt(bytes, layout::FLAGS_BYTE) & layout::COMPACT_FLAG_MASK) != 0;
  Expect(count < room);
  size_t used = 0;
  for (size_t i = 0; i < (is_compact ? count : room); ++i)
    used += NumberAt<uint32_t>(bytes, start + i * sizeof(uint32_t)) != 0 ? 1 : 0;
  Expect(used == count);
}

// Registers of four bits have their large values in a table at the end.
void CheckRegisters(std::string_view bytes, int size) {
  const int type = NumberAt(bytes, layout::MODE_BYTE) >> 2 & 3;
  const auto large = NumberAt<uint32_t>(bytes, layout::AUX_COUNT_INT);
  const size_t count = size_t{1} << size;
  size_t marked = 0;
  if (type == datasketches::HLL_4) {
    for (const uint8_t pair : Part(bytes, layout::HLL_BYTE_ARR_START, count / 2))
      marked += (pair >> 4 == layout::AUX_TOKEN ? 1 : 0) + (pair % 16 == layout::AUX_TOKEN ? 1 : 0);
  } else if (type == datasketches::HLL_8) {
    Expect(std::ranges::all_of(Part(bytes, layout::HLL_BYTE_ARR_START, count),
                               [](uint8_t value) { return value < 64; }));
  }
  Expect(large == marked && NumberAt(bytes, layout::LG_ARR_BYTE) <= size + 1 &&
         NumberAt(bytes, layout::HLL_CUR_MIN_BYTE) < 64 - layout::AUX_TOKEN &&
         NumberAt<uint32_t>(bytes, layout::CUR_MIN_COUNT_INT) <= count);
}

hll_sketch ReadHll(std::string_view bytes) {
  const int size = NumberAt(bytes, layout::LG_K_BYTE);
  const int table = NumberAt(bytes, layout::LG_ARR_BYTE);
  const int preamble = NumberAt(bytes, layout::PREAMBLE_INTS_BYTE);
  Expect(size >= layout::MIN_LOG_K && size <= layout::MAX_LOG_K, "it has no such size");
  if (preamble == layout::LIST_PREINTS) {
    CheckList(bytes, layout::LIST_INT_ARR_START, NumberAt(bytes, layout::LIST_COUNT_BYTE),
              size_t{1} << layout::LG_INIT_LIST_SIZE);
  } else if (preamble == layout::HASH_SET_PREINTS) {
    Expect(table >= layout::LG_INIT_SET_SIZE && table <= size);
    CheckList(bytes, layout::HASH_SET_INT_ARR_START,
              NumberAt<uint32_t>(bytes, layout::HASH_SET_COUNT_INT), size_t{1} << table);
  } else {
    CheckRegisters(bytes, size);
  }
  // The library reads whole words in place, and a string's own memory is aligned for those.
  const std::string aligned(bytes);
  return hll_sketch::deserialize(aligned.data(), aligned.size());
}

// Once the library has shrunk a union, it takes that for empty until it is asked for an estimate.
void Unite(hll_union& all, const hll_sketch& more) {
  all.update(more);
  if (all.is_empty()) all.get_estimate();
}

std::string WrittenHll(const hll_union& all) {
  return AsBytes(all.get_result(datasketches::HLL_8).serialize_updatable());
}

template <typename Value>
class HllOfValues {
 public:
  static void Bind(Binding& call) {
    if (call.types.size() > 1 && !call.Constant(1))
      throw Invalid("the size of an HLL sketch must be a constant").As("HLL_K_MUST_BE_CONSTANT");
    Bounded(call, 1, layout::MIN_LOG_K, layout::MAX_LOG_K, kUsualHllSize, "HLL_INVALID_LG_K");
  }

  explicit HllOfValues(const Call& call) : all_(call.integer(1, kUsualHllSize)) {}

  void Add(Value value) {
    if constexpr (std::is_integral_v<Value>) {
      all_.update(value);
    } else if (!value.empty()) {
      all_.update(value.data(), value.size());
    }
  }

  void Merge(const HllOfValues& other) { Unite(all_, other.all_.get_result(datasketches::HLL_8)); }
  std::string Result(const Call& /*call*/) const { return WrittenHll(all_); }

 private:
  hll_union all_;
};

void RequireSameSize(int a, int b) {
  if (a == b) return;
  throw Invalid("the HLL sketches have different sizes, {} and {}", a, b)
      .WithHint("a last argument of true allows that, and keeps the smaller")
      .As("HLL_UNION_DIFFERENT_LG_K");
}

class OfSketches {
 public:
  static void Bind(Binding& call) {
    if (call.types.size() > 1) call.RequiredConstant(1);
  }

  explicit OfSketches(const Call& call)
      : mixes_(call.size() > 1 && call.values[1] == Literal(true)) {}

  void Add(std::string_view bytes) {
    Distrusting(kHll, [&] { Take(ReadHll(bytes)); });
  }

  void Merge(const OfSketches& other) {
    if (other.all_) Distrusting(kHll, [&] { Take(other.all_->get_result(datasketches::HLL_8)); });
  }

  std::string Result(const Call& /*call*/) const {
    return Distrusting(kHll, [&] { return WrittenHll(all_ ? *all_ : hll_union(kUsualHllSize)); });
  }

 private:
  void Take(const hll_sketch& sketch) {
    if (!all_) all_.emplace(sketch.get_lg_config_k());
    if (!mixes_) RequireSameSize(all_->get_lg_config_k(), sketch.get_lg_config_k());
    Unite(*all_, sketch);
  }

  bool mixes_;
  std::optional<hll_union> all_;
};

std::string UniteHll(std::string_view a, std::string_view b, std::optional<bool> mixes) {
  return Distrusting(kHll, [&] {
    const hll_sketch first = ReadHll(a);
    const hll_sketch second = ReadHll(b);
    if (!mixes.value_or(false)) RequireSameSize(first.get_lg_config_k(), second.get_lg_config_k());
    hll_union all(std::min(first.get_lg_config_k(), second.get_lg_config_k()));
    Unite(all, first);
    Unite(all, second);
    return WrittenHll(all);
  });
}

int64_t EstimateHll(std::string_view bytes) {
  return Distrusting(kHll, [&] {
    const double estimate = ReadHll(bytes).get_estimate();
    Expect(estimate >= 0 && estimate < 0x1p63);
    return std::llround(estimate);
  });
}

// clang-format off
constexpr auto kHllSketches = std::to_array<Function>({
    Accumulated<HllOfValues<int64_t>>("hll_sketch_agg", "int!, int!? -> binary; bigint!, int!? -> binary"),
    Accumulated<HllOfValues<std::string_view>>("hll_sketch_agg", "S!, int!? -> binary"),
    Accumulated<OfSketches>("hll_union_agg", "binary!, boolean!? -> binary"),
    Typed<UniteHll>("hll_union", "binary!, binary!, boolean!? -> binary"),
    Typed<EstimateHll>("hll_sketch_estimate", "binary! -> bigint"),
});
// clang-format on

}  // namespace

std::span<const Function> HllSketches() { return kHllSketches; }

}  // namespace bergy::spark
