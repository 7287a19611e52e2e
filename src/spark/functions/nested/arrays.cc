#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/nested/items.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

Item At(const ListView& items, int64_t index) noexcept {
  return index >= 0 && index < items.size() ? items[index] : Item();
}

// From 1, or back from -1.
int64_t FromZero(int64_t position, const ListView& items) {
  if (position == 0)
    throw Invalid("an array has no position 0: they count from 1, or back from -1")
        .As("INVALID_INDEX_OF_ZERO");
  return position > 0 ? position - 1 : position + items.size();
}

Item AtPosition(const ListView& items, int32_t position) {
  return At(items, FromZero(position, items));
}

template <bool IsSubscript>
Item RequiredAt(const ListView& items, int32_t given) {
  const int64_t index = IsSubscript ? given : FromZero(given, items);
  if (index >= 0 && index < items.size()) return items[index];
  throw Invalid("index {} is outside an array of length {}", given, items.size())
      .WithHint("get(array, index) gives NULL instead")
      .As(IsSubscript ? "INVALID_ARRAY_INDEX" : "INVALID_ARRAY_INDEX_IN_ELEMENT_AT");
}

void NeedsTypedArray(Binding& call) {
  if (call.given[0].type.kind == kNull) throw call.Mismatch();
}

void MakeArray(Others items, ListWriter& out) {
  Item* to = out.Extend(items.size());
  for (size_t i = 0; i < items.size(); ++i) to[i] = items[i];
}

// The engine copies whole columns, which is sooner than one item at a time.
void OfColumns(Binding& call) {
  const DataType& item = call.result.children[0];
  if ((item.kind == kArray ? item.children[0] : item).is_numeric()) call.shortcut = "list_value";
}

bool HasNull(const ListView& items) {
  if (items.elements.validity == nullptr && items.elements.form != Form::kBoxed) return false;
  for (int64_t i = 0; i < items.size(); ++i) {
    if (items[i].is_null()) return true;
  }
  return false;
}

int64_t PositionOf(const ListView& items, Item value) noexcept { return PlaceOf(value, items) + 1; }

std::optional<bool> Contains(const ListView& items, Item value) noexcept {
  if (PlaceOf(value, items) >= 0) return true;
  return HasNull(items) ? std::nullopt : std::optional(false);
}

void Fill(ItemSet& set, const ListView& items) {
  for (int64_t i = 0; i < items.size(); ++i) set.Add(items[i]);
}

std::optional<bool> Overlap(const ListView& left, const ListView& right) {
  if (left.size() == 0 || right.size() == 0) return false;
  ItemSet others;
  Fill(others, right);
  for (int64_t i = 0; i < left.size(); ++i) {
    if (const Item item = left[i]; !item.is_null() && others.Has(item)) return true;
  }
  return HasNull(left) || HasNull(right) ? std::nullopt : std::optional(false);
}

template <typename Keeps>
void AddIf(const ListView& items, ListWriter& out, const Keeps& keeps) {
  ForEachItem(items, [&](int64_t /*i*/, Item item) {
    if (keeps(item)) out.Add(item);
  });
}

void Without(const ListView& items, Item value, ListWriter& out) {
  AddIf(items, out, [&](Item item) { return !IsSame(item, value); });
}

void Compact(const ListView& items, ListWriter& out) {
  AddIf(items, out, [](Item item) { return !item.is_null(); });
}

template <typename Lists>
void Flat(const Lists& lists, ListWriter& out) {
  for (size_t i = 0; std::cmp_less(i, lists.size()); ++i) {
    const Item list = lists[i];
    if (list.is_null()) return out.SetNull();
    AddAll(list.list(), out);
  }
}

void Distinct(const ListView& items, std::optional<ListView> more, ListWriter& out) {
  ItemSet seen;
  const auto is_new = [&](Item item) { return seen.Add(item); };
  AddIf(items, out, is_new);
  if (more) AddIf(*more, out, is_new);
}

template <bool InBoth>
void Against(const ListView& left, const ListView& right, ListWriter& out) {
  ItemSet others;
  Fill(others, right);
  ItemSet seen;
  AddIf(left, out, [&](Item item) { return others.Has(item) == InBoth && seen.Add(item); });
}

template <bool Greatest>
Item Extreme(const ListView& items) noexcept {
  Item best;
  for (int64_t i = 0; i < items.size(); ++i) {
    const Item item = items[i];
    if (AreIntegers(item, best)) {
      best = Item(Greatest ? std::max(item.integer(), best.integer())
                           : std::min(item.integer(), best.integer()));
    } else if (!item.is_null() &&
               (best.is_null() || (Greatest ? IsBefore(best, item) : IsBefore(item, best)))) {
      best = item;
    }
  }
  return best;
}

template <bool Ascends>
void SortStably(std::span<Item> items) {
  const auto precedes = [](Item a, Item b) { return Ascends ? IsBefore(a, b) : IsBefore(b, a); };
  // The library's sort allocates.
  if (items.size() > 16) return void(std::ranges::stable_sort(items, precedes));
  for (size_t i = 1; i < items.size(); ++i) {
    const Item item = items[i];
    size_t to = i;
    for (; to > 0 && precedes(item, items[to - 1]); --to) items[to] = items[to - 1];
    items[to] = item;
  }
}

void Sort(const ListView& items, std::optional<bool> ascends, ListWriter& out) {
  AddAll(items, out);
  ascends.value_or(true) ? SortStably<true>(out.items()) : SortStably<false>(out.items());
}

void SortNullsLast(const ListView& items, ListWriter& out) {
  Compact(items, out);
  SortStably<true>(out.items());
  while (out.size() < items.size()) out.Add(Item());
}

void Reverse(const ListView& items, ListWriter& out) {
  for (int64_t i = items.size(); i-- > 0;) out.Add(items[i]);
}

void Slice(const ListView& items, int32_t position, int32_t length, ListWriter& out) {
  const int64_t start = FromZero(position, items);
  if (length < 0)
    throw Invalid("a slice cannot have the length {}", length).As("INVALID_PARAMETER_VALUE.LENGTH");
  for (int64_t i = start; i >= 0 && i < std::min(start + length, items.size()); ++i)
    out.Add(items[i]);
}

// A place beyond either end is reached through NULLs.
void Insert(const ListView& items, int32_t position, Item value, ListWriter& out) {
  const int64_t index = FromZero(position, items) + (position < 0 ? 1 : 0);
  RequireBuildable(std::abs(index));
  for (int64_t i = 0; i < index; ++i) out.Add(At(items, i));
  out.Add(value);
  for (int64_t i = index; i < items.size(); ++i) out.Add(At(items, i));
}

template <bool AtStart>
void Extend(const ListView& items, Item value, ListWriter& out) {
  if (AtStart) out.Add(value);
  AddAll(items, out);
  if (!AtStart) out.Add(value);
}

void Repeat(Item value, int32_t times, ListWriter& out) {
  RequireBuildable(times);
  if (times > 0) std::fill_n(out.Extend(times), times, value);
}

std::string_view JoinItems(const ListView& words, std::string_view separator,
                           std::optional<std::string_view> for_null, TextWriter& out) {
  bool is_first = true;
  for (int64_t i = 0; i < words.size(); ++i) {
    const Item word = words[i];
    if (word.is_null() && !for_null) continue;
    if (!std::exchange(is_first, false)) out += separator;
    out += word.is_null() ? *for_null : word.text();
  }
  return out;
}

// The translator gives the fields' names.
void ZipType(Binding& call) {
  DataType row{kStruct};
  for (const DataType& type : call.types) {
    row.names.push_back(std::to_string(row.children.size()));
    row.children.push_back(type.children[0]);
  }
  call.result = ArrayOf(std::move(row));
}

void Zip(Others lists, ListWriter& out) {
  out.UseFields();
  int64_t length = 0;
  for (size_t i = 0; i < lists.size(); ++i) length = std::max(length, lists[i].list().size());
  Item* to = out.Extend(length * lists.size());
  for (size_t i = 0; i < lists.size(); ++i) {
    const ListView items = lists[i].list();
    const auto put = [to, i, width = lists.size()](int64_t row, Item item) {
      to[row * width + i] = item;
    };
    ForEachItem(items, put);
    for (int64_t row = items.size(); row < length; ++row) put(row, Item());
  }
}

// `nth` gives the item after some steps of the sign of `step`.
template <typename Nth>
void Stepped(int64_t start, int64_t stop, int64_t step, ListWriter& out, const Nth& nth) {
  if (start == stop) return out.Add(Item(stop));
  if (step == 0 || (step > 0) != (stop > start))
    throw Invalid("a sequence's step does not lead from its start to its stop");
  int64_t count = 0;
  for (Int128 item = start; step > 0 ? item <= stop : item >= stop; item = nth(count)) {
    if (++count * 4 > kLongestBuilt) RequireBuildable(Int128{count} * 4);
    out.Add(Item(static_cast<int64_t>(item)));
  }
}

void Numbers(int64_t start, int64_t stop, std::optional<int64_t> given, ListWriter& out) {
  const int64_t step = given.value_or(start <= stop ? 1 : -1);
  Stepped(start, stop, step, out, [&](int64_t n) { return start + Int128{n} * step; });
}

void EndTypes(Binding& call) {
  call.types[0] = call.types[1] = Widest({call.given[0].type, call.given[1].type});
  if (!call.types[0].is_datetime()) throw call.Mismatch();
  call.result = ArrayOf(call.types[0]);
}

void Times(int64_t start, int64_t stop, std::optional<int64_t> given, Call& call, ListWriter& out) {
  const int64_t step = given.value_or((start <= stop ? 1 : -1) * kMicrosPerDay);
  const bool in_months = given && call.types[2].kind == kMonths;
  const bool of_dates = call.types[0].kind == kDate;
  if (of_dates && !in_months && step % kMicrosPerDay != 0)
    throw Unsupported("a sequence of dates is supported only in steps of whole days or months");
  Stepped(start, stop, step, out, [&](int64_t n) -> Int128 {
    const int64_t months = in_months ? n * step : 0;
    const int64_t days = in_months ? 0 : n * (step / kMicrosPerDay);
    if (of_dates) return AddMonths(start, months) + days;
    return MoveTimestamp(start, call.types[0], call.zone, months, days,
                         in_months ? 0 : n * (step % kMicrosPerDay));
  });
}

// Three-valued, as OR is for `Decisive` true, and AND for false.
template <bool Decisive>
std::optional<bool> Quantified(const ListView& tests) noexcept {
  const std::optional<bool> is_decided = Contains(tests, Item(int64_t{Decisive}));
  return is_decided ? std::optional(*is_decided == Decisive) : std::nullopt;
}

constexpr std::string_view kOfArray = "array<T> -> array<T>";
constexpr std::string_view kTwoArrays = "array<E>, array<E> -> array<E>";
constexpr std::string_view kWithItem = "array<E>, E -> array<E>";
constexpr std::string_view kAt = "array<T>, int -> T";
constexpr Nulls kSeen = Nulls::kSeen;

// clang-format off
constexpr auto kArrays = std::to_array<Function>({
    Typed<MakeArray>("array", "T... -> array<T>", {.refine = OfColumns, .nulls = kSeen, .never_fails = true}),
    {"size cardinality array_size", "array<T> -> int", nullptr, "len"},
    Typed<RequiredAt<true>>("_subscript", kAt),
    Typed<At>("get", kAt, {.refine = NeedsTypedArray}),
    Typed<RequiredAt<false>>("element_at", kAt),
    Typed<AtPosition>("try_element_at", kAt),
    Typed<Contains>("array_contains", "array<E>, E -> boolean"),
    Typed<PositionOf>("array_position", "array<E>, E -> bigint"),
    Typed<Overlap>("arrays_overlap", "array<E>, array<E> -> boolean", kNeverFails),
    Typed<Without>("array_remove", kWithItem, kNeverFails),
    Typed<Compact>("array_compact", kOfArray, kNeverFails),
    Typed<Flat<Others>>("concat ||", "array<T>, array<T>... -> array<T>", kNeverFails),
    Typed<Flat<ListView>>("flatten", "array<array<T>> -> array<T>", kNeverFails),
    Typed<Distinct>("array_distinct", kOfArray, kNeverFails),
    Typed<Distinct>("array_union", kTwoArrays, kNeverFails),
    Typed<Against<true>>("array_intersect", kTwoArrays, kNeverFails),
    Typed<Against<false>>("array_except", kTwoArrays, kNeverFails),
    Typed<Extreme<true>>("array_max", "array<T> -> T"),
    Typed<Extreme<false>>("array_min", "array<T> -> T"),
    Typed<Sort>("sort_array", "array<T>, boolean!? -> array<T>", kNeverFails),
    Typed<SortNullsLast>("array_sort", kOfArray, kNeverFails),
    Typed<Reverse>("reverse", kOfArray, kNeverFails),
    Typed<Slice>("slice", "array<T>, int, int -> array<T>"),
    Typed<Insert>("array_insert", "array<E>, int, E -> array<E>", {.nulls = kSeen}),
    Typed<Extend<false>>("array_append", kWithItem, {.nulls = kSeen, .never_fails = true}),
    Typed<Extend<true>>("array_prepend", kWithItem, {.nulls = kSeen, .never_fails = true}),
    Typed<Repeat>("array_repeat", "T, int -> array<T>", {.nulls = kSeen}),
    Typed<JoinItems>("array_join", "array<string>, string, string? -> string", kNeverFails),
    Typed<Zip>("_arrays_zip", "array<any>, array<any>... -> void", {.refine = ZipType, .never_fails = true}),
    Typed<Numbers>("sequence", "I, I, I? -> array<I>"),
    Typed<Times>("sequence", "date, date, L? -> array<date>; D, D, L? -> array<D>", {.refine = EndTypes}),
    Typed<Quantified<true>>("_exists", "array<boolean> -> boolean"),
    Typed<Quantified<false>>("_forall", "array<boolean> -> boolean"),
});
// clang-format on

}  // namespace

std::span<const Function> Arrays() { return kArrays; }

}  // namespace bergy::spark
