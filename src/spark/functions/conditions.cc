#include <algorithm>
#include <array>

#include "spark/functions/groups.h"
#include "spark/types/order.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

template <bool Greatest>
Literal Extreme(Call& call) {
  const Literal* best = &call.values.front();
  for (const Literal& value : call.values) {
    const bool is_better = Greatest ? Compare(value, *best) > 0 : Compare(value, *best) < 0;
    if (!value.is_null() && (best->is_null() || is_better)) best = &value;
  }
  return *best;
}

Literal Raise(const Literal& message) {
  throw Invalid("{}", message.is_null() ? "null" : message.bytes()).As("USER_RAISED_EXCEPTION");
}

Literal Assert(Call& call) {
  if (call.values[0] == Literal(true)) return {};
  return Raise(call.size() > 1 ? call.values[1] : "an assertion is not true");
}

Literal IsNan(Call& call) { return Literal(call.values[0].is_nan()); }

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
constexpr auto kFunctions = std::to_array<Function>({
    {"_case", "any, any, any... -> void", nullptr, "case", CaseType},
    {"coalesce", "T, T... -> T", nullptr, "coalesce"},
    {"nvl ifnull", "T, T -> T", nullptr, "coalesce"},
    {"greatest", "T, T, T... -> T", Extreme<true>, "", nullptr, kSeen},
    {"least", "T, T, T... -> T", Extreme<false>, "", nullptr, kSeen},
    {"isnan", "double -> boolean; float -> boolean", IsNan, "", nullptr, kSeen},
    {"nanvl", "double, double -> double; float, float -> float", [](Call& call) { return call.values[call.values[0].is_nan() ? 1 : 0]; }, "", nullptr, kSeen},
    {"raise_error", "string -> void", [](Call& call) { return Raise(call.values[0]); }, "", nullptr, kSeen},
    {"assert_true", "boolean, string? -> void", Assert, "", nullptr, kSeen},
    {"_fail", "string, string, T -> T", [](Call& call) -> Literal { throw Invalid("{}", call.text(0)).As(call.text(1)); }, "", nullptr, kSeen},
    {"_order", "any -> binary", [](Call& call) -> Literal { return OrderKey(call.values[0]); }},
    });
// clang-format on

}  // namespace

std::span<const Function> Conditions() { return kFunctions; }

}  // namespace bergy::spark
