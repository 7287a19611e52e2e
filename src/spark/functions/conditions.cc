#include <algorithm>
#include <array>
#include <cmath>

#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/nested/items.h"
#include "spark/types/order.h"
#include "spark/types/rounding.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// In SQL's order, where NaN comes last.
template <typename T>
bool Precedes(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return (a < b) | (std::isnan(b) & !std::isnan(a));
  } else if constexpr (std::is_same_v<T, Item>) {
    return IsBefore(a, b);
  } else {
    return a < b;
  }
}

// The first of equals stays.
template <bool Greatest, typename T>
const T& Better(const T& best, const T& other) {
  return (Greatest ? Precedes(best, other) : Precedes(other, best)) ? other : best;
}

template <bool Greatest>
Item ExtremeItem(Others values) {
  Item best;
  for (size_t i = 0; i < values.size(); ++i) {
    if (const Item value = values[i]; !value.is_null())
      best = best.is_null() ? value : Better<Greatest>(best, value);
  }
  return best;
}

template <bool Greatest, typename T>
std::optional<T> ExtremeOfFew(std::optional<T> a, std::optional<T> b, std::optional<T> c) {
  if (!a && !b && !c) return std::nullopt;
  const T first = a ? *a : b ? *b : *c;
  const T best = Better<Greatest>(first, b.value_or(first));
  return Better<Greatest>(best, c.value_or(first));
}

template <bool Greatest>
void Extreme(Batch& batch) {
  const DataType& type = batch.call.result;
  if (batch.columns.size() <= 3) {
    if (type.is_floating()) return RunRows<ExtremeOfFew<Greatest, double>>(batch);
    if (type.is_integral() || type.is_datetime() ||
        (type.kind == kDecimal && type.precision <= kLongDigits))
      return RunRows<ExtremeOfFew<Greatest, int64_t>>(batch);
  }
  RunRows<ExtremeItem<Greatest>>(batch);
}

std::optional<bool> Raise(std::optional<std::string_view> message) {
  throw Invalid("{}", message.value_or("null")).As("USER_RAISED_EXCEPTION");
}

std::optional<bool> Assert(std::optional<bool> holds, std::optional<std::string_view> message,
                           Call& call) {
  if (holds == true) return std::nullopt;
  return Raise(call.types.size() > 1 ? message : "an assertion is not true");
}

bool IsNan(std::optional<double> value) noexcept { return value && std::isnan(*value); }

// The arguments are conditions and their results in turn, and then maybe one more result.
void CaseType(Binding& call) {
  std::vector<size_t> places;
  std::vector<DataType> results;
  for (size_t i = 0; i < call.types.size(); ++i) {
    if (i % 2 == 0 && i + 1 < call.types.size()) continue;
    places.push_back(i);
    results.push_back(call.types[i]);
  }
  call.result = Widest(results);
  for (const size_t place : places) call.types[place] = call.result;
}

constexpr Nulls kSeen = Nulls::kSeen;

// clang-format off
constexpr auto kConditions = std::to_array<Function>({
    {"_case", "any, any, any... -> void", nullptr, "case", CaseType},
    {"coalesce", "T, T... -> T", nullptr, "coalesce"},
    {"nvl ifnull", "T, T -> T", nullptr, "coalesce"},
    Typed<Extreme<true>>("greatest", "T, T, T... -> T", {.nulls = kSeen, .never_fails = true}),
    Typed<Extreme<false>>("least", "T, T, T... -> T", {.nulls = kSeen, .never_fails = true}),
    Typed<IsNan>("isnan", "double -> boolean; float -> boolean", {.nulls = kSeen}),
    {"nanvl", "double, double -> double; float, float -> float", [](Call& call) { return call.values[call.values[0].is_nan() ? 1 : 0]; }, "", nullptr, kSeen},
    Typed<Raise>("raise_error", "string -> void", {.nulls = kSeen}),
    Typed<Assert>("assert_true", "boolean, string? -> void", {.nulls = kSeen}),
    {"_fail", "string, string, T -> T", [](Call& call) -> Literal { throw Invalid("{}", call.text(0)).As(call.text(1)); }, "", nullptr, kSeen},
    {"_order", "any -> binary", [](Call& call) -> Literal { return OrderKey(call.values[0]); }},
    });
// clang-format on

}  // namespace

std::span<const Function> Conditions() { return kConditions; }

}  // namespace bergy::spark
