// Theta sketches of distinct values, in the format of Apache DataSketches.

#include <DataSketches/theta_a_not_b.hpp>
#include <DataSketches/theta_intersection.hpp>
#include <DataSketches/theta_union.hpp>
#include <algorithm>
#include <array>
#include <cmath>

#include "spark/functions/groups.h"
#include "spark/functions/sketches/sketches.h"

namespace bergy::spark {
namespace {

using datasketches::compact_theta_sketch;
using datasketches::theta_intersection;
using datasketches::theta_union;
using datasketches::update_theta_sketch;
namespace limits = datasketches::theta_constants;

constexpr SketchKind kTheta{"theta", "THETA_INVALID_INPUT_SKETCH_BUFFER"};
constexpr int64_t kUsualThetaSize = 12;  // a size is the logarithm of the number of hashes to keep

// Version 4 keeps only the gaps between its hashes, in as few bits as hold the widest. This gives
// the same in version 3, since the library misreads gaps of 33 and of 35 bits.
std::string Unpacked(std::string_view bytes) {
  const size_t width = NumberAt(bytes, 3);
  const size_t digits = NumberAt(bytes, 4);
  const bool has_theta = NumberAt(bytes, 0) > 1;
  const size_t start = has_theta ? 16 : 8;
  Expect(width > 0 && width < 64 && digits <= 4);
  uint64_t count = 0;
  for (size_t i = 0; i < digits; ++i) count |= uint64_t{NumberAt(bytes, start + i)} << (8 * i);
  const std::string_view gaps = Part(bytes, start + digits, (count * width + 7) / 8);
  std::string plain =
      std::string{3, 3, bytes[2], 0, 0} + std::string(Part(bytes, 5, 3)) +
      LittleEndianBytes(count) +
      LittleEndianBytes(has_theta ? NumberAt<uint64_t>(bytes, 8) : limits::MAX_THETA);
  uint64_t hash = 0;
  for (size_t bit = 0; bit < count * width;) {
    for (size_t place = width; place-- > 0; ++bit)
      hash += uint64_t{static_cast<uint8_t>(gaps[bit / 8]) >> (7 - bit % 8) & 1U} << place;
    plain += LittleEndianBytes(hash);
  }
  return plain;
}

compact_theta_sketch ReadTheta(std::string_view bytes) {
  constexpr size_t kLongestPreamble = 24;
  std::string plain = NumberAt(bytes, 1) == 4 ? Unpacked(bytes) : std::string(bytes);
  const size_t size = plain.size();
  // The library reads whole words in place, and some of the preamble before it looks at the size.
  plain.resize(size + kLongestPreamble);
  compact_theta_sketch sketch = compact_theta_sketch::deserialize(plain.data(), size);
  Expect(sketch.get_theta64() > 0 && sketch.get_theta64() <= limits::MAX_THETA);
  uint64_t floor = 0;
  for (const uint64_t hash : sketch) {
    Expect(hash > floor && hash < sketch.get_theta64());
    if (sketch.is_ordered()) floor = hash;
  }
  return sketch;
}

std::string WrittenTheta(const compact_theta_sketch& sketch) {
  return AsBytes(sketch.serialize_compressed());
}

// Spark has one size below the library's least.
template <typename Sketch>
Sketch OfSize(int64_t size) {
  if (size < limits::MIN_LG_K - 1 || size > limits::MAX_LG_K) {
    throw Invalid("the size of a theta sketch must be from {} to {}", limits::MIN_LG_K - 1,
                  limits::MAX_LG_K)
        .As("THETA_INVALID_LG_NOM_ENTRIES");
  }
  return typename Sketch::builder().set_lg_k(std::max<int64_t>(size, limits::MIN_LG_K)).build();
}

void BindSize(const Binding& call) {
  if (call.types.size() < 2) return;
  const std::optional<Literal> size = call.Constant(1);
  if (!size)
    throw Invalid("the size of a theta sketch must be a constant")
        .As("THETA_LG_NOM_ENTRIES_MUST_BE_CONSTANT");
  OfSize<theta_union>(size->is_null() ? 0 : size->integer());
}

template <typename Value>
class ThetaOfValues {
 public:
  static void Bind(Binding& call) { BindSize(call); }

  explicit ThetaOfValues(const Call& call)
      : own_(OfSize<update_theta_sketch>(call.integer(1, kUsualThetaSize))),
        has_ints_(call.types[0] == ArrayOf({Kind::kInt})) {}

  // An array is its numbers side by side, with 0 for NULL. What is empty does not count.
  void Add(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      own_.update(value);
    } else if constexpr (std::is_same_v<Value, Literal>) {
      std::string bytes;
      for (const Literal& item : value.list())
        bytes.append(LittleEndianBytes(item.is_null() ? 0 : item.integer()), 0, has_ints_ ? 4 : 8);
      own_.update(bytes);
    } else if (!value.empty()) {
      own_.update(value.data(), value.size());
    }
  }

  void Merge(const ThetaOfValues& other) {
    if (!merged_) merged_.emplace(OfSize<theta_union>(own_.get_lg_k()));
    merged_->update(other.own_);
    if (other.merged_) merged_->update(other.merged_->get_result());
  }

  std::string Result(const Call& /*call*/) const { return WrittenTheta(Whole()); }

  compact_theta_sketch Whole() const {
    theta_union all = merged_ ? *merged_ : OfSize<theta_union>(own_.get_lg_k());
    all.update(own_);
    return all.get_result();
  }

 private:
  update_theta_sketch own_;
  std::optional<theta_union> merged_;
  bool has_ints_;
};

// As a table's statistics have it: of Iceberg's bytes for each value, and not compressed.
template <typename Value>
class OfTableValues {
 public:
  explicit OfTableValues(const Call& call)
      : sketch_(call), type_(ToTableType(call.types[0]).value()) {}

  void Add(const Value& value) {
    if constexpr (std::is_same_v<Value, int64_t>) {
      const bool is_short = type_.kind == Type::Kind::kInt || type_.kind == Type::Kind::kDate;
      sketch_.Add({reinterpret_cast<const char*>(&value), is_short ? 4U : 8U});
    } else if constexpr (std::is_same_v<Value, std::string_view>) {
      sketch_.Add(value);
    } else {
      sketch_.Add(ToBytes(value, type_));
    }
  }

  void Merge(const OfTableValues& other) { sketch_.Merge(other.sketch_); }
  std::string Result(const Call& /*call*/) const { return AsBytes(sketch_.Whole().serialize()); }

 private:
  ThetaOfValues<std::string_view> sketch_;
  Type type_;
};

class UnionOfAll {
 public:
  static void Bind(Binding& call) { BindSize(call); }

  explicit UnionOfAll(const Call& call)
      : all_(OfSize<theta_union>(call.integer(1, kUsualThetaSize))) {}

  void Add(std::string_view bytes) {
    Distrusting(kTheta, [&] { all_.update(ReadTheta(bytes)); });
  }
  void Merge(const UnionOfAll& other) { all_.update(other.all_.get_result()); }
  std::string Result(const Call& /*call*/) const { return WrittenTheta(all_.get_result()); }

 private:
  theta_union all_;
};

class IntersectionOfAll {
 public:
  void Add(std::string_view bytes) {
    Distrusting(kTheta, [&] { common_.update(ReadTheta(bytes)); });
  }

  void Merge(const IntersectionOfAll& other) {
    if (other.common_.has_result()) common_.update(other.common_.get_result());
  }

  std::string Result(const Call& /*call*/) const {
    if (!common_.has_result()) throw Invalid("theta_intersection_agg needs at least one sketch");
    return WrittenTheta(common_.get_result());
  }

 private:
  theta_intersection common_;
};

std::string UniteTheta(std::string_view a, std::string_view b, std::optional<int32_t> size) {
  auto all = OfSize<theta_union>(size.value_or(kUsualThetaSize));
  Distrusting(kTheta, [&] {
    all.update(ReadTheta(a));
    all.update(ReadTheta(b));
  });
  return WrittenTheta(all.get_result());
}

std::string Intersection(std::string_view a, std::string_view b, Call& call) {
  IntersectionOfAll common;
  common.Add(a);
  common.Add(b);
  return common.Result(call);
}

std::string Difference(std::string_view a, std::string_view b) {
  return Distrusting(kTheta, [&] {
    return WrittenTheta(datasketches::theta_a_not_b().compute(ReadTheta(a), ReadTheta(b)));
  });
}

int64_t EstimateTheta(std::string_view bytes) {
  return Distrusting(kTheta, [&] { return std::llround(ReadTheta(bytes).get_estimate()); });
}

// clang-format off
constexpr auto kThetaSketches = std::to_array<Function>({
    Accumulated<ThetaOfValues<int64_t>>("theta_sketch_agg", "int!, int!? -> binary; bigint!, int!? -> binary"),
    Accumulated<ThetaOfValues<double>>("theta_sketch_agg", "float!, int!? -> binary; double!, int!? -> binary"),
    Accumulated<ThetaOfValues<std::string_view>>("theta_sketch_agg", "S!, int!? -> binary"),
    Accumulated<ThetaOfValues<Literal>>("theta_sketch_agg", "array<int!>, int!? -> binary; array<bigint!>, int!? -> binary"),
    Accumulated<OfTableValues<Literal>>("_table_sketch", "T -> binary"),
    Accumulated<OfTableValues<int64_t>>("_table_sketch_of_counts", "T -> binary"),
    Accumulated<OfTableValues<Int128>>("_table_sketch_of_decimals", "T -> binary"),
    Accumulated<OfTableValues<std::string_view>>("_table_sketch_of_bytes", "T -> binary"),
    Accumulated<UnionOfAll>("theta_union_agg", "binary!, int!? -> binary"),
    Accumulated<IntersectionOfAll>("theta_intersection_agg", "binary! -> binary"),
    Typed<UniteTheta>("theta_union", "binary!, binary!, int!? -> binary"),
    Typed<Intersection>("theta_intersection", "binary!, binary! -> binary"),
    Typed<Difference>("theta_difference", "binary!, binary! -> binary"),
    Typed<EstimateTheta>("theta_sketch_estimate", "binary! -> bigint"),
});
// clang-format on

}  // namespace

std::span<const Function> ThetaSketches() { return kThetaSketches; }

}  // namespace bergy::spark
