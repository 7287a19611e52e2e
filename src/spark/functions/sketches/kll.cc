// KLL sketches of quantiles, in the format of Apache DataSketches. That does not record the type of
// the values, so each function has the type in its name.

#include <DataSketches/kll_sketch.hpp>
#include <array>
#include <cmath>

#include "spark/functions/groups.h"
#include "spark/functions/sketches/sketches.h"

namespace bergy::spark {
namespace {

using datasketches::kll_sketch;

constexpr SketchKind kKll{"KLL", "KLL_INVALID_INPUT_SKETCH_BUFFER"};
constexpr uint16_t kUsualKllSize = datasketches::kll_constants::DEFAULT_K;
constexpr uint8_t kLeastSize = 8;  // of a sketch, and of each of its levels

// The levels lie side by side, and end at the sketch's capacity. A value stands for twice as many
// rows as one of the level before.
void CheckLevels(std::string_view bytes) {
  constexpr size_t kStartsOffset = 20;
  constexpr int kMostLevels = 60;
  const uint8_t levels = NumberAt(bytes, 18);
  Expect(levels > 0 && levels <= kMostLevels && NumberAt<uint16_t>(bytes, 16) >= kLeastSize);
  uint32_t end = datasketches::kll_helper::compute_total_capacity(NumberAt<uint16_t>(bytes, 4),
                                                                  kLeastSize, levels);
  Int128 rows = 0;
  for (size_t level = levels; level-- > 0;) {
    const auto start = NumberAt<uint32_t>(bytes, kStartsOffset + level * sizeof(uint32_t));
    Expect(start <= end);
    rows += Int128{end - start} << level;
    end = start;
  }
  Expect(rows > 0 && rows == NumberAt<int64_t>(bytes, 8));
}

// One that came as bytes.
template <typename T>
struct Sketch : kll_sketch<T> {
  explicit Sketch(std::string_view bytes)
      : kll_sketch<T>(Distrusting(kKll, [&] { return Read(bytes); })) {}

  static kll_sketch<T> Read(std::string_view bytes) {
    constexpr int kHasNoLevels = 0b101;  // the flags of no value, and of just one
    Expect(NumberAt<uint16_t>(bytes, 4) >= kLeastSize, "it has no such size");
    if ((NumberAt(bytes, 3) & kHasNoLevels) == 0) CheckLevels(bytes);
    auto sketch = kll_sketch<T>::deserialize(bytes.data(), bytes.size());
    // Sorting needs values that have an order.
    if (!sketch.is_empty()) {
      for (const auto& [value, weight] : sketch) Expect(!std::isnan(value));
    }
    return sketch;
  }

  const Sketch& Filled() const {
    if (!this->is_empty()) return *this;
    throw Invalid("the KLL sketch has no values").As(kKll.condition);
  }
};

template <typename T>
void MergeInto(kll_sketch<T>& all, const kll_sketch<T>& more) {
  constexpr uint64_t kMostRows = uint64_t{1} << 58;
  Distrusting(kKll, [&] {
    Expect(all.get_n() + more.get_n() <= kMostRows, "it counts too many rows");
    all.merge(more);
  });
}

// Of values, or else of other sketches. Those keep their size unless the call gives one.
template <typename T, typename Input = T>
class OfAll {
 public:
  static void Bind(Binding& call) {
    if (call.types.size() > 1 && call.RequiredConstant(1).is_null())
      throw Invalid("the size of a KLL sketch cannot be NULL")
          .As("DATATYPE_MISMATCH.UNEXPECTED_NULL");
    Bounded(call, 1, kLeastSize, UINT16_MAX, kUsualKllSize,
            "DATATYPE_MISMATCH.TYPE_CHECK_FAILURE_WITH_HINT");
  }

  explicit OfAll(const Call& call) {
    if (std::is_same_v<T, Input> || call.size() > 1) all_.emplace(call.integer(1, kUsualKllSize));
  }

  void Add(Input input) {
    if constexpr (std::is_same_v<T, Input>) {
      all_->update(input);
    } else {
      Take(Sketch<T>(input));
    }
  }

  void Merge(const OfAll& other) {
    if (other.all_) Take(*other.all_);
  }

  std::string Result(const Call& /*call*/) const {
    return AsBytes(all_ ? all_->serialize() : kll_sketch<T>().serialize());
  }

 private:
  void Take(const kll_sketch<T>& sketch) {
    if (!all_) all_.emplace(sketch.get_k());
    MergeInto(*all_, sketch);
  }

  std::optional<kll_sketch<T>> all_;
};

template <typename T>
std::string Merge(std::string_view a, std::string_view b) {
  Sketch<T> all(a);
  MergeInto<T>(all, Sketch<T>(b));
  return AsBytes(all.serialize());
}

template <typename T>
int64_t Rows(const Sketch<T>& sketch) {
  return static_cast<int64_t>(sketch.get_n());
}

// Of one value, or of each item of an array.
template <typename Answer>
Literal OfEach(const Literal& asked, const Answer& answer) {
  if (asked.If<Literal::List>() == nullptr) return answer(asked);
  Literal::List answers;
  for (const Literal& each : asked.list())
    answers.push_back(each.is_null() ? Literal() : answer(each));
  return Literal(std::move(answers));
}

template <typename T>
Literal Quantile(const Sketch<T>& sketch, const Literal& ranks) {
  return OfEach(ranks, [&](const Literal& rank) -> Literal {
    // The ends are known exactly, though they may not be among the values that are kept.
    if (rank.real() == 0) return sketch.Filled().get_min_item();
    if (rank.real() == 1) return sketch.Filled().get_max_item();
    if (rank.real() > 0 && rank.real() < 1) return sketch.Filled().get_quantile(rank.real());
    throw Invalid("a rank must be from 0 to 1").As("KLL_SKETCH_INVALID_QUANTILE_RANGE");
  });
}

template <typename T>
Literal Rank(const Sketch<T>& sketch, const Literal& values) {
  return OfEach(values, [&](const Literal& value) -> Literal {
    if constexpr (std::is_integral_v<T>) return sketch.Filled().get_rank(value.integer());
    return sketch.Filled().get_rank(static_cast<T>(value.real()));
  });
}

// With the heading that Spark gives, and the lines that do not describe Java's memory.
template <typename T>
std::string Describe(const Sketch<T>& sketch) {
  constexpr bool kIsFloat = std::is_same_v<T, float>;
  std::string text = fmt::format("\n### KllKll{}Sketch Summary:\n", std::is_integral_v<T> ? "Longs"
                                                                    : kIsFloat ? "Floats"
                                                                               : "Doubles");
  const auto add = [&](std::string_view name, const auto& value) {
    text += fmt::format("   {:23}: {}\n", name, value);
  };
  const auto shown = [&](T value) {
    return std::is_integral_v<T> ? std::to_string(value) : FormatReal(value, kIsFloat);
  };
  add("K", sketch.get_k());
  add("N", sketch.get_n());
  add("Epsilon", fmt::format("{:.3f}%", sketch.get_normalized_rank_error(false) * 100));
  add("Epsilon PMF", fmt::format("{:.3f}%", sketch.get_normalized_rank_error(true) * 100));
  add("Empty", sketch.is_empty());
  add("Estimation Mode", sketch.is_estimation_mode());
  add("Retained Items", sketch.get_num_retained());
  add("Compact Storage Bytes", sketch.get_serialized_size_bytes());
  if (!sketch.is_empty()) {
    add("Min Item", shown(sketch.get_min_item()));
    add("Max Item", shown(sketch.get_max_item()));
  }
  return text + "### End sketch summary\n";
}

void ConstantQuestion(Binding& call) { call.RequiredConstant(1); }

constexpr Function kAsks{.refine = ConstantQuestion};

// clang-format off
constexpr auto kKllSketches = std::to_array<Function>({
    Accumulated<OfAll<int64_t>>("kll_sketch_agg_bigint", "I!, int!? -> binary"),
    Accumulated<OfAll<float>>("kll_sketch_agg_float", "float!, int!? -> binary"),
    Accumulated<OfAll<double>>("kll_sketch_agg_double", "float!, int!? -> binary; double!, int!? -> binary"),
    Accumulated<OfAll<int64_t, std::string_view>>("kll_merge_agg_bigint", "binary!, int!? -> binary"),
    Accumulated<OfAll<float, std::string_view>>("kll_merge_agg_float", "binary!, int!? -> binary"),
    Accumulated<OfAll<double, std::string_view>>("kll_merge_agg_double", "binary!, int!? -> binary"),
    Typed<Merge<int64_t>>("kll_sketch_merge_bigint", "binary, binary -> binary"),
    Typed<Merge<float>>("kll_sketch_merge_float", "binary, binary -> binary"),
    Typed<Merge<double>>("kll_sketch_merge_double", "binary, binary -> binary"),
    Typed<Rows<int64_t>>("kll_sketch_get_n_bigint", "binary -> bigint"),
    Typed<Rows<float>>("kll_sketch_get_n_float", "binary -> bigint"),
    Typed<Rows<double>>("kll_sketch_get_n_double", "binary -> bigint"),
    Typed<Quantile<int64_t>>("kll_sketch_get_quantile_bigint", "binary, double -> bigint; binary, array<double> -> array<bigint>", kAsks),
    Typed<Quantile<float>>("kll_sketch_get_quantile_float", "binary, double -> float; binary, array<double> -> array<float>", kAsks),
    Typed<Quantile<double>>("kll_sketch_get_quantile_double", "binary, double -> double; binary, array<double> -> array<double>", kAsks),
    Typed<Rank<int64_t>>("kll_sketch_get_rank_bigint", "binary, bigint -> double; binary, array<bigint> -> array<double>", kAsks),
    Typed<Rank<float>>("kll_sketch_get_rank_float", "binary, float -> double; binary, array<float> -> array<double>", kAsks),
    Typed<Rank<double>>("kll_sketch_get_rank_double", "binary, double -> double; binary, array<double> -> array<double>", kAsks),
    Typed<Describe<int64_t>>("kll_sketch_to_string_bigint", "binary -> string"),
    Typed<Describe<float>>("kll_sketch_to_string_float", "binary -> string"),
    Typed<Describe<double>>("kll_sketch_to_string_double", "binary -> string"),
});
// clang-format on

}  // namespace

std::span<const Function> KllSketches() { return kKllSketches; }

}  // namespace bergy::spark
