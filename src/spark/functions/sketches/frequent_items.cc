// The values that come most often. The sketch's bytes are those of Apache DataSketches, with items
// as its Java library writes them, and then the count of NULLs.

#include <DataSketches/frequent_items_sketch.hpp>
#include <algorithm>
#include <array>
#include <bit>

#include "base/utf8_check.h"
#include "spark/functions/groups.h"
#include "spark/functions/sketches/sketches.h"
#include "spark/types/order.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

constexpr SketchKind kFrequent{"approx_top_k", ""};
constexpr int64_t kUsualShown = 5;
constexpr int64_t kUsualTracked = 10'000;
constexpr int64_t kMostTracked = 1'000'000;
constexpr size_t kItemsOffset = 32;

// How an item is written: a byte that names a Java class if it needs one, and then its own bytes.
struct ItemForm {
  std::string_view mark;
  size_t size = 0;  // 0 if that comes first, in four bytes
};

std::optional<ItemForm> FormOf(const DataType& type) {
  constexpr ItemForm kOfInt{"\x09", 4};
  constexpr ItemForm kOfLong{"", 8};
  switch (type.kind) {
    case kBoolean:
      return ItemForm{"", 1};
    case kByte:
      return ItemForm{"\x02", 1};
    case kShort:
      return ItemForm{"\x03", 2};
    case kFloat:
      return ItemForm{"\x06", 4};
    case kInt:
    case kDate:
      return kOfInt;
    case kLong:
    case kDouble:
    case kLocal:
    case kInstant:
      return kOfLong;
    case kDecimal:
      return type.precision <= 9 ? kOfInt : type.precision <= 18 ? kOfLong : ItemForm();
    case kString:
      return ItemForm();
    default:
      return std::nullopt;
  }
}

// An item's own bytes.
std::string Encoded(const Literal& value, const DataType& type, size_t size) {
  if (type.kind == kString) return value.bytes();
  if (size == 0) return ShortestDecimalBytes(value.unscaled());
  if (type.is_floating()) {
    const double real = value.is_nan() ? double{NAN} : value.real();
    return size == 4 ? LittleEndianBytes(static_cast<float>(real)) : LittleEndianBytes(real);
  }
  const Int128 number = type.kind == kBoolean ? value.boolean() : ExactValue(value, type).unscaled;
  return LittleEndianBytes(number).substr(0, size);
}

Literal Decoded(std::string bytes, const DataType& type, size_t size) {
  if (type.kind == kString) {
    Expect(IsUtf8(bytes), "it has a string that is not UTF-8");
    return bytes;
  }
  if (type.is_floating()) return size == 4 ? NumberAt<float>(bytes, 0) : NumberAt<double>(bytes, 0);
  if (size != 0) std::ranges::reverse(bytes);
  const Int128 number = LoadBigEndian(bytes);
  if (type.kind == kDecimal) return Checked(number, type);
  return type.kind == kBoolean ? Literal(number != 0) : Literal(static_cast<int64_t>(number));
}

class Items {
 public:
  Items(DataType type, int64_t tracked)
      : type_(std::move(type)), form_(*FormOf(type_)), tracked_(tracked), counts_(TableSize()) {}

  int64_t tracked() const { return tracked_; }

  void Add(const Literal& value) {
    ++(value.is_null() ? nulls_ : rows_);
    if (!value.is_null()) counts_.update(Encoded(value, type_, form_.size));
  }

  void Merge(const Items& other) {
    Count(other.rows_, other.nulls_, other.error_);
    counts_.merge(other.counts_);
    if (other.counts_.is_empty()) error_ += other.counts_.get_maximum_error();
  }

  void Merge(std::string_view bytes) {
    Expect(NumberAt<uint16_t>(bytes, 1) == NumberAt<uint16_t>(kVersionAndFamily, 0),
           "it is of another kind");
    const bool is_empty = NumberAt(bytes, 0) == 1;
    const size_t count = is_empty ? 0 : NumberAt<uint32_t>(bytes, 8);
    size_t at = is_empty ? 8 : kItemsOffset + count * 8;
    uint64_t rows_left = is_empty ? 0 : NumberAt<uint64_t>(bytes, 16);
    if (!is_empty) Count(rows_left, 0, NumberAt<uint64_t>(bytes, 24));
    for (size_t i = 0; i < count; ++i) {
      const auto weight = NumberAt<uint64_t>(bytes, kItemsOffset + i * 8);
      Expect(weight <= std::exchange(rows_left, rows_left - weight));
      counts_.update(ReadItem(bytes, i, count, at), weight);
    }
    Expect(bytes.size() == at + 8);
    Count(0, LoadBigEndian(bytes.substr(at)), 0);
  }

  // The struct that approx_top_k_accumulate gives.
  Literal::List State() const {
    const std::string name = type_.kind == kString ? "string not null" : ToSql(type_) + " NOT NULL";
    return {Bytes() + BigEndianBytes(nulls_, 8), tracked_, Literal(), "item " + name};
  }

  // Only items that surely come more often than any that was dropped, with the most that they may.
  Literal::List Top(int64_t shown) const {
    RequireRoom(shown, tracked_);
    std::vector<std::pair<int64_t, Literal>> all;
    for (const auto& row : Above(Slack())) {
      all.emplace_back(row.get_lower_bound() + Slack(), Decoded(row.get_item(), type_, form_.size));
    }
    if (nulls_ > 0) all.emplace_back(nulls_, Literal());
    std::ranges::sort(all, [](const auto& a, const auto& b) {
      return a.first != b.first ? a.first > b.first : Before()(a.second, b.second);
    });
    Literal::List top;
    for (auto& [count, item] : all) {
      if (std::ssize(top) < shown) top.emplace_back(Literal::List{std::move(item), count});
    }
    return top;
  }

  static void RequireRoom(int64_t shown, int64_t tracked) {
    if (shown > tracked)
      throw Invalid("a sketch that tracks {} items cannot give {}", tracked, shown)
          .As("APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K");
  }

 private:
  using Counts = datasketches::frequent_items_sketch<std::string>;

  static constexpr std::string_view kVersionAndFamily = "\x01\x0A";

  // The logarithm of the size of a table that is three quarters full.
  static uint8_t TableSize(uint64_t items) {
    return std::max<int>(std::bit_width((items * 4 + 2) / 3 - 1), Counts::LG_MIN_MAP_SIZE);
  }
  uint8_t TableSize() const { return TableSize(tracked_); }

  uint64_t Slack() const { return error_ + counts_.get_maximum_error(); }

  Counts::vector_row Above(uint64_t count) const {
    return counts_.get_frequent_items(datasketches::NO_FALSE_POSITIVES, count);
  }

  void Count(Int128 rows, Int128 nulls, Int128 error) {
    Expect(nulls >= 0 && error <= rows);
    rows_ = CheckedLong(rows_ + rows);
    nulls_ = CheckedLong(nulls_ + nulls);
    error_ += static_cast<uint64_t>(error);
  }

  // Booleans take a bit each.
  std::string ReadItem(std::string_view bytes, size_t i, size_t count, size_t& at) const {
    if (type_.kind == kBoolean) {
      Expect(count <= 2);
      return {static_cast<char>(NumberAt(bytes, i + 1 < count ? at : at++) >> i & 1)};
    }
    Expect(Part(bytes, at, form_.mark.size()) == form_.mark, "its items are of another type");
    const size_t size = form_.size != 0 ? form_.size : NumberAt<uint32_t>(bytes, at);
    at += (form_.size != 0 ? form_.mark.size() : 4) + size;
    std::string item(Part(bytes, at - size, size));
    return Encoded(Decoded(std::move(item), type_, form_.size), type_, form_.size);
  }

  std::string Bytes() const {
    const Counts::vector_row rows = Above(0);
    const auto start = [&](char words, char flags) {
      return words + std::string(kVersionAndFamily) +
             std::string{static_cast<char>(TableSize()),
                         static_cast<char>(TableSize(std::max<size_t>(rows.size(), 1))), flags, 0,
                         0};
    };
    if (rows_ == 0) return start(1, 0b101);
    std::string bytes = start(4, 0) + LittleEndianBytes<uint64_t>(rows.size()) +
                        LittleEndianBytes(rows_) + LittleEndianBytes(Slack());
    std::string items;
    for (const auto& row : rows) {
      bytes += LittleEndianBytes(row.get_lower_bound());
      items += form_.size != 0 ? std::string(form_.mark)
                               : LittleEndianBytes(static_cast<uint32_t>(row.get_item().size()));
      items += row.get_item();
    }
    if (type_.kind == kBoolean && items.size() == 2)
      items = {static_cast<char>(items[0] | items[1] << 1)};
    return bytes + items;
  }

  DataType type_;
  ItemForm form_;
  int64_t tracked_;
  Counts counts_;
  int64_t rows_ = 0;  // that are not NULL
  int64_t nulls_ = 0;
  uint64_t error_ = 0;  // by how much any count may be too low, beyond what counts_ knows of
};

int64_t Positive(const Binding& call, size_t i, int64_t otherwise) {
  if (i >= call.types.size()) return otherwise;
  const Literal given = call.RequiredConstant(i);
  return Bounded(call, i, 1, kMostTracked, otherwise,
                 given.is_null()       ? "APPROX_TOP_K_NULL_ARG"
                 : given.integer() < 1 ? "APPROX_TOP_K_NON_POSITIVE_ARG"
                                       : "APPROX_TOP_K_MAX_ITEMS_TRACKED_EXCEEDS_LIMIT");
}

DataType ItemType(const Binding& call, const DataType& type) {
  if (FormOf(type)) return AsNullable(type);
  throw call.Mismatch().As("DATATYPE_MISMATCH.TYPE_CHECK_FAILURE_WITH_HINT");
}

DataType TopType(DataType item) {
  return ArrayOf(StructOf({"item", "count"}, {std::move(item), {kLong}}));
}

DataType StateType(DataType item) {
  return StructOf({"sketch", "maxItemsTracked", "itemDataType", "itemDataTypeDDL"},
                  {{kBinary}, {kInt}, std::move(item), {kString}});
}

DataType ItemTypeOfState(const Binding& call) {
  const DataType& state = call.types[0];
  if (state.children.size() == 4 && state.children == StateType(state.children[2]).children)
    return ItemType(call, state.children[2]);
  throw call.Mismatch().WithHint("it takes what approx_top_k_accumulate gives");
}

int64_t TrackedBy(const Literal& state) {
  const Literal::List& fields = state.list();
  Expect(!fields[0].is_null() && fields[1] > Literal(0) && fields[1] <= Literal(kMostTracked));
  return fields[1].integer();
}

// It gives the top items, or else its state.
template <bool GivesTop>
class ItemsOfValues {
 public:
  static void Bind(Binding& call) {
    call.result = (GivesTop ? TopType : StateType)(ItemType(call, call.types[0]));
    Items::RequireRoom(GivesTop ? Positive(call, 1, kUsualShown) : 1,
                       Positive(call, kTrackedPlace, kUsualTracked));
  }

  explicit ItemsOfValues(const Call& call)
      : items_(call.types[0], call.integer(kTrackedPlace, kUsualTracked)) {}

  void Add(const Literal& value) { items_.Add(value); }
  void Merge(const ItemsOfValues& other) { items_.Merge(other.items_); }

  Literal::List Result(const Call& call) const {
    return GivesTop ? items_.Top(call.integer(1, kUsualShown)) : items_.State();
  }

 private:
  static constexpr size_t kTrackedPlace = GivesTop ? 2 : 1;

  Items items_;
};

// The sketches keep their size, which must be the same, unless the call gives one.
class OfStates {
 public:
  static void Bind(Binding& call) {
    call.result = StateType(ItemTypeOfState(call));
    Positive(call, 1, kUsualTracked);
  }

  explicit OfStates(const Call& call) : type_(call.types[0].children[2]), mixes_(call.size() > 1) {
    if (mixes_) items_.emplace(type_, call.integer(1));
  }

  void Add(const Literal& state) {
    Distrusting(kFrequent, [&] { Tracking(TrackedBy(state)).Merge(state.list()[0].bytes()); });
  }

  void Merge(const OfStates& other) {
    if (other.items_) Tracking(other.items_->tracked()).Merge(*other.items_);
  }

  Literal::List Result(const Call& /*call*/) const {
    return items_ ? items_->State() : Items(type_, kUsualTracked).State();
  }

 private:
  Items& Tracking(int64_t tracked) {
    if (!items_) items_.emplace(type_, tracked);
    if (mixes_ || items_->tracked() == tracked) return *items_;
    throw Invalid("the sketches track different numbers of items, {} and {}", items_->tracked(),
                  tracked)
        .WithHint("give approx_top_k_combine the number to track")
        .As("APPROX_TOP_K_SKETCH_SIZE_NOT_MATCH");
  }

  DataType type_;
  bool mixes_;
  std::optional<Items> items_;
};

void BindEstimate(Binding& call) {
  call.result = TopType(ItemTypeOfState(call));
  Positive(call, 1, kUsualShown);
}

Literal EstimateItems(const Literal& state, std::optional<int32_t> shown, Call& call) {
  return Distrusting(kFrequent, [&] {
    Items items(call.types[0].children[2], TrackedBy(state));
    items.Merge(state.list()[0].bytes());
    return Literal(items.Top(shown.value_or(kUsualShown)));
  });
}

// clang-format off
constexpr auto kFrequentItems = std::to_array<Function>({
    Accumulated<ItemsOfValues<true>>("approx_top_k", "any, int?, int? -> void", {.nulls = Nulls::kSeen}),
    Accumulated<ItemsOfValues<false>>("approx_top_k_accumulate", "any, int? -> void", {.nulls = Nulls::kSeen}),
    Accumulated<OfStates>("approx_top_k_combine", "any, int? -> void"),
    Typed<EstimateItems>("approx_top_k_estimate", "any, int? -> void", {.refine = BindEstimate}),
});
// clang-format on

}  // namespace

std::span<const Function> FrequentItems() { return kFrequentItems; }

}  // namespace bergy::spark
