#include <algorithm>
#include <array>
#include <set>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/order.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using List = Literal::List;
using Set = std::set<Literal, Before>;

Literal At(const List& items, int64_t index) {
  return index >= 0 && index < std::ssize(items) ? items[index] : Literal();
}

// From 1, or back from -1.
int64_t FromZero(int64_t position, const List& items) {
  if (position == 0)
    throw Invalid("an array has no position 0: they count from 1, or back from -1")
        .As("INVALID_INDEX_OF_ZERO");
  return position > 0 ? position - 1 : position + std::ssize(items);
}

Literal RequiredAt(const Call& call, int64_t index, std::string_view condition) {
  if (index >= 0 && index < std::ssize(call.list(0))) return call.list(0)[index];
  throw Invalid("index {} is outside an array of length {}", call.integer(1), call.list(0).size())
      .WithHint("get(array, index) gives NULL instead")
      .As(condition);
}

void NeedsTypedArray(Binding& call) {
  if (call.given[0].type.kind == kNull) throw call.Mismatch();
}

int64_t PositionOf(const List& items, const Literal& value) {
  const auto found =
      std::ranges::find_if(items, [&](const Literal& item) { return Compare(item, value) == 0; });
  return found == items.end() ? 0 : found - items.begin() + 1;
}

bool HasNull(const List& items) { return std::ranges::any_of(items, &Literal::is_null); }

Literal Contains(Call& call) {
  if (PositionOf(call.list(0), call.values[1]) > 0) return Literal(true);
  return HasNull(call.list(0)) ? Literal() : Literal(false);
}

Literal Overlap(Call& call) {
  if (call.list(0).empty() || call.list(1).empty()) return Literal(false);
  const Set others(call.list(1).begin(), call.list(1).end());
  for (const Literal& item : call.list(0)) {
    if (!item.is_null() && others.contains(item)) return Literal(true);
  }
  return HasNull(call.list(0)) || HasNull(call.list(1)) ? Literal() : Literal(false);
}

Literal Without(List items, const Literal& value) {
  std::erase_if(items, [&](const Literal& item) { return Compare(item, value) == 0; });
  return Literal(std::move(items));
}

Literal Flat(const List& lists) {
  List items;
  for (const Literal& list : lists) {
    if (list.is_null()) return {};
    items.insert(items.end(), list.list().begin(), list.list().end());
  }
  return Literal(std::move(items));
}

Literal Distinct(List items) {
  Set seen;
  List kept;
  for (Literal& item : items) {
    if (seen.insert(item).second) kept.push_back(std::move(item));
  }
  return Literal(std::move(kept));
}

template <bool InBoth>
Literal Against(Call& call) {
  const Set others(call.list(1).begin(), call.list(1).end());
  List items = call.list(0);
  std::erase_if(items, [&](const Literal& item) { return others.contains(item) != InBoth; });
  return Distinct(std::move(items));
}

template <bool Greatest>
Literal Extreme(Call& call) {
  const Literal items = Without(call.list(0), {});
  if (items.list().empty()) return {};
  return Greatest ? std::ranges::max(items.list(), Before())
                  : std::ranges::min(items.list(), Before());
}

Literal Sort(Call& call) {
  List items = call.list(0);
  const bool ascends = call.size() == 1 || call.values[1].boolean();
  std::ranges::stable_sort(items, [&](const Literal& a, const Literal& b) {
    return ascends ? Before()(a, b) : Before()(b, a);
  });
  return Literal(std::move(items));
}

Literal SortNullsLast(Call& call) {
  List items = Sort(call).list();
  std::ranges::stable_partition(items, [](const Literal& item) { return !item.is_null(); });
  return Literal(std::move(items));
}

Literal Slice(Call& call) {
  const List& items = call.list(0);
  const int64_t start = FromZero(call.integer(1), items);
  if (call.integer(2) < 0)
    throw Invalid("a slice cannot have the length {}", call.integer(2))
        .As("INVALID_PARAMETER_VALUE.LENGTH");
  if (start < 0 || start >= std::ssize(items)) return Literal(List());
  return Literal(List(items.begin() + start,
                      items.begin() + std::min(start + call.integer(2), std::ssize(items))));
}

// A place beyond either end is reached through NULLs.
Literal Inserted(const Literal& list, int64_t position, const Literal& value) {
  if (list.is_null()) return {};
  List items = list.list();
  const int64_t index = FromZero(position, items) + (position < 0 ? 1 : 0);
  RequireBuildable(std::abs(index));
  items.resize(std::max(index, std::ssize(items)));
  items.insert(items.begin(), std::max<int64_t>(-index, 0), Literal());
  items.insert(items.begin() + std::max<int64_t>(index, 0), value);
  return Literal(std::move(items));
}

Literal Insert(Call& call) {
  return call.values[1].is_null() ? Literal()
                                  : Inserted(call.values[0], call.integer(1), call.values[2]);
}

Literal Repeat(Call& call) {
  if (call.values[1].is_null()) return {};
  RequireBuildable(call.integer(1));
  return Literal(List(std::max<int64_t>(call.integer(1), 0), call.values[0]));
}

Literal JoinItems(Call& call) {
  std::vector<std::string> words;
  for (const Literal& item : call.list(0)) {
    if (!item.is_null() || call.size() > 2)
      words.push_back(item.is_null() ? call.text(2) : item.bytes());
  }
  return Join(words, call.text(1));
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

Literal Zip(Call& call) {
  size_t length = 0;
  for (const Literal& list : call.values) length = std::max(length, list.list().size());
  List rows;
  for (int64_t i = 0; std::cmp_less(i, length); ++i) {
    List row;
    for (const Literal& list : call.values) row.push_back(At(list.list(), i));
    rows.emplace_back(std::move(row));
  }
  return Literal(std::move(rows));
}

// From the first argument to the second. `nth` gives the item after some steps of the sign of
// `step`.
Literal Stepped(const Call& call, int64_t step, const std::function<Int128(int64_t)>& nth) {
  const int64_t stop = call.integer(1);
  if (call.integer(0) == stop) return Literal(List{stop});
  if (step == 0 || (step > 0) != (stop > call.integer(0)))
    throw Invalid("a sequence's step does not lead from its start to its stop");
  List items;
  for (Int128 item = call.integer(0); step > 0 ? item <= stop : item >= stop;
       item = nth(std::ssize(items))) {
    items.emplace_back(static_cast<int64_t>(item));
    RequireBuildable(items.size() * 4);
  }
  return Literal(std::move(items));
}

Literal Numbers(Call& call) {
  const int64_t step = call.integer(2, call.integer(0) <= call.integer(1) ? 1 : -1);
  return Stepped(call, step, [&](int64_t n) { return call.integer(0) + Int128{n} * step; });
}

void EndTypes(Binding& call) {
  call.types[0] = call.types[1] = Widest({call.given[0].type, call.given[1].type});
  if (!call.types[0].is_datetime()) throw call.Mismatch();
  call.result = ArrayOf(call.types[0]);
}

Literal Times(Call& call) {
  const int64_t step =
      call.integer(2, (call.integer(0) <= call.integer(1) ? 1 : -1) * kMicrosPerDay);
  const bool in_months = call.size() > 2 && call.types[2].kind == kMonths;
  const bool of_dates = call.types[0].kind == kDate;
  if (of_dates && !in_months && step % kMicrosPerDay != 0)
    throw Unsupported("a sequence of dates is supported only in steps of whole days or months");
  return Stepped(call, step, [&](int64_t n) -> Int128 {
    const int64_t months = in_months ? n * step : 0;
    const int64_t days = in_months ? 0 : n * (step / kMicrosPerDay);
    if (of_dates) return AddMonths(call.integer(0), months) + days;
    return MoveTimestamp(call.integer(0), call.types[0], call.zone, months, days,
                         in_months ? 0 : n * (step % kMicrosPerDay));
  });
}

// Three-valued, as OR is for `Decisive` true, and AND for false.
template <bool Decisive>
Literal Quantified(Call& call) {
  if (PositionOf(call.list(0), Literal(Decisive)) > 0) return Literal(Decisive);
  return HasNull(call.list(0)) ? Literal() : Literal(!Decisive);
}

constexpr std::string_view kTwoArrays = "array<E>, array<E> -> array<E>";
constexpr Nulls kSeen = Nulls::kSeen;

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"array", "T... -> array<T>", [](Call& call) { return Literal(call.values); }, "", nullptr, kSeen},
    {"size cardinality array_size", "array<T> -> int", nullptr, "len"},
    {"_subscript", "array<T>, int -> T", [](Call& call) { return RequiredAt(call, call.integer(1), "INVALID_ARRAY_INDEX"); }},
    {"get", "array<T>, int -> T", [](Call& call) { return At(call.list(0), call.integer(1)); }, "", NeedsTypedArray},
    {"element_at", "array<T>, int -> T", [](Call& call) { return RequiredAt(call, FromZero(call.integer(1), call.list(0)), "INVALID_ARRAY_INDEX_IN_ELEMENT_AT"); }},
    {"try_element_at", "array<T>, int -> T", [](Call& call) { return At(call.list(0), FromZero(call.integer(1), call.list(0))); }},
    {"array_contains", "array<E>, E -> boolean", Contains},
    {"array_position", "array<E>, E -> bigint", [](Call& call) -> Literal { return PositionOf(call.list(0), call.values[1]); }},
    {"arrays_overlap", "array<E>, array<E> -> boolean", Overlap},
    {"array_remove", "array<E>, E -> array<E>", [](Call& call) { return Without(call.list(0), call.values[1]); }},
    {"array_compact", "array<T> -> array<T>", [](Call& call) { return Without(call.list(0), {}); }},
    {"concat ||", "array<T>, array<T>... -> array<T>", [](Call& call) { return Flat(call.values); }},
    {"flatten", "array<array<T>> -> array<T>", [](Call& call) { return Flat(call.list(0)); }},
    {"array_distinct", "array<T> -> array<T>", [](Call& call) { return Distinct(call.list(0)); }},
    {"array_union", kTwoArrays, [](Call& call) { return Distinct(Flat(call.values).list()); }},
    {"array_intersect", kTwoArrays, Against<true>},
    {"array_except", kTwoArrays, Against<false>},
    {"array_max", "array<T> -> T", Extreme<true>},
    {"array_min", "array<T> -> T", Extreme<false>},
    {"sort_array", "array<T>, boolean!? -> array<T>", Sort},
    {"array_sort", "array<T> -> array<T>", SortNullsLast},
    {"reverse", "array<T> -> array<T>", [](Call& call) { return Literal(List(call.list(0).rbegin(), call.list(0).rend())); }},
    {"slice", "array<T>, int, int -> array<T>", Slice},
    {"array_insert", "array<E>, int, E -> array<E>", Insert, "", nullptr, kSeen},
    {"array_append", "array<E>, E -> array<E>", [](Call& call) { return Inserted(call.values[0], -1, call.values[1]); }, "", nullptr, kSeen},
    {"array_prepend", "array<E>, E -> array<E>", [](Call& call) { return Inserted(call.values[0], 1, call.values[1]); }, "", nullptr, kSeen},
    {"array_repeat", "T, int -> array<T>", Repeat, "", nullptr, kSeen},
    {"array_join", "array<string>, string, string? -> string", JoinItems},
    {"_arrays_zip", "array<any>, array<any>... -> void", Zip, "", ZipType},
    {"sequence", "I, I, I? -> array<I>", Numbers},
    {"sequence", "date, date, L? -> array<date>; D, D, L? -> array<D>", Times, "", EndTypes},
    {"_exists", "array<boolean> -> boolean", Quantified<true>},
    {"_forall", "array<boolean> -> boolean", Quantified<false>},
});
// clang-format on

}  // namespace

std::span<const Function> Arrays() { return kFunctions; }

}  // namespace bergy::spark
