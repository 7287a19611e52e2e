#include "spark/plan/ranges/step.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/calendar.h"
#include "base/scanner.h"
#include "spark/plan/folding.h"
#include "spark/plan/ranges/range_set.h"
#include "spark/types/cast.h"
#include "spark/types/numbers.h"
#include "spark/types/times.h"

namespace bergy::bound {
namespace {

using spark::Kind;
using enum Step::Order;

constexpr int64_t kWeek = 7 * kMicrosPerDay;
constexpr int64_t kMonth = 4 * kWeek;
constexpr int64_t kYear = 52 * kWeek;

// No clocks have ever jumped by more than a day, and a step reads those of two times at most. So
// of two operands that are this far apart, the later never has the earlier result.
constexpr int64_t kDaysOfDoubt = 3;

struct Known {
  std::string_view name;  // the first, of a function that has several
  Step::Order order = kRises;
  int64_t cycle = 0;
};

constexpr auto kKnown = std::to_array<Known>({
    {"year"},
    {"quarter", kRises, kYear},
    {"month", kRises, kYear},
    {"weekofyear", kRises, kYear},
    {"dayofyear", kRises, kYear},
    {"day", kRises, kMonth},
    {"dayofweek", kRises, kWeek},
    {"weekday", kRises, kWeek},
    {"hour", kRises, kMicrosPerDay},
    {"minute", kRises, kMicrosPerHour},
    {"trunc"},
    {"date_trunc", kTruncates},
    {"date_format", kSpells},
    {"to_char", kSpells},
    {"date_add"},
    {"date_sub"},
    {"add_months"},
    {"last_day"},
    {"next_day"},
    {"datediff"},
    {"+", kShifts},
    {"-", kShifts},
    {"from_utc_timestamp", kShifts},
    {"to_utc_timestamp", kShifts},
    {"to_unix_timestamp"},
    {"unix_date"},
    {"unix_seconds"},
    {"unix_millis"},
    {"unix_micros"},
    {"date_from_unix_date"},
    {"timestamp_seconds"},
    {"timestamp_millis"},
    {"timestamp_micros"},
    {"system.years"},
    {"system.months"},
    {"system.days"},
    {"system.hours"},
});

// Whether a pattern has the year and then ever smaller fields, each of a fixed width.
bool IsSortable(std::string_view pattern) {
  constexpr std::string_view kPlain = " -/:._,";
  Scanner in{pattern};
  for (const std::string_view field : {"yyyy", "MM", "dd", "HH", "mm", "ss", "S"}) {
    if (in.While(field.substr(0, 1)) != field && field != "S") return false;
    for (in.While(kPlain); in.Accept("'"); in.While(kPlain)) {
      in.Until("'");
      in.Take(1);
    }
    if (in.done()) return true;
  }
  return false;
}

std::optional<Known> OfCast(const DataType& from, const DataType& to) {
  if (from.is_datetime() && to.kind == Kind::kString) return Known{"", kSpells};
  return HasRanges(to) || to.kind == Kind::kDecimal ? std::optional(Known{}) : std::nullopt;
}

// `place` is that of the operand that is not constant.
std::optional<Known> OfCall(const spark::Function& function, const spark::Call& call,
                            size_t place) {
  std::string name(Scanner{function.names}.Until(" "));
  const bool takes_unit = name == "extract" || name == "date_trunc";
  if (name == "extract" && place == 1) name = Lower(call.text(0));
  const auto* known = std::ranges::find(kKnown, name, &Known::name);
  if (known == kKnown.end()) return std::nullopt;
  if (name == "datediff") return Known{"", place == 0 ? kRises : kFalls};
  if (name == "+" || name == "-") {
    // A month later, the evening of January 30 comes after the morning of January 31.
    const DataType& amount = call.types[1 - place];
    const bool keeps_order = amount.is_integral() || amount.kind == Kind::kDuration ||
                             (amount.kind == Kind::kMonths && call.result.kind == Kind::kDate);
    const bool moves = call.result.is_datetime() && call.types[place] == call.result;
    return moves && keeps_order ? std::optional(*known) : std::nullopt;
  }
  if (place != (takes_unit ? 1 : 0) || (known->order == kSpells && !IsSortable(call.text(1))))
    return std::nullopt;
  return *known;
}

// Years after 9999 start with a plus, and those before 0 with a minus. Both sort before digits, and
// not by time.
Bounds OfSpellings(Bounds ends) {
  const auto start = [](const Literal& text) { return text.is_null() ? ' ' : text.bytes()[0]; };
  if (start(ends.least) == '+') return {"+", "+:"};
  if (start(ends.most) == '-') return {"-", "-:"};
  const bool is_sorted = std::isdigit(start(ends.least)) && std::isdigit(start(ends.most));
  return is_sorted ? std::move(ends) : Bounds{};
}

}  // namespace

int64_t UnitsPerDay(const DataType& type) {
  if (type.kind == Kind::kDate) return 1;
  return type.is_nanoseconds() ? kMicrosPerDay * spark::kNanosPerMicro : kMicrosPerDay;
}

std::optional<Step> Step::Of(const Expr& value, const spark::Zone& zone) {
  const auto* call = value->If<Call>();
  const auto* cast = value->If<spark::Conversion>();
  const std::vector<Expr>& operands = value->operands;
  const auto varies = [](const Expr& operand) { return !operand->is_constant; };
  if ((call == nullptr && (cast == nullptr || cast->is_store())) ||
      std::ranges::count_if(operands, varies) != 1) {
    return std::nullopt;
  }
  Step step;
  step.node_ = value;
  step.place_ = std::ranges::find_if(operands, varies) - operands.begin();
  if (!HasRanges(step.operand()->type)) return std::nullopt;
  for (const Expr& operand : operands) {
    step.call_.values.push_back(TryFold(operand, zone).value_or(Literal()));
    step.call_.types.push_back(operand->type);
    if (operand->is_constant && step.call_.values.back().is_null()) return std::nullopt;
  }
  step.call_.result = value->type;
  step.call_.zone = zone;
  const std::optional<Known> known =
      call != nullptr ? OfCall(spark::FunctionAt(call->function), step.call_, step.place_)
                      : OfCast(step.operand()->type, value->type);
  if (!known) return std::nullopt;
  step.order_ = known->order;
  step.cycle_ = known->cycle;
  return step;
}

bool Step::widens() const {
  const DataType& from = operand()->type;
  return node_->If<spark::Conversion>() != nullptr && from.is_integral() &&
         spark::Wider(from, node_->type) == node_->type;
}

Literal Step::At(int64_t given) {
  if (node_->If<spark::Conversion>() != nullptr)
    return spark::TryCast(given, call_.types[0], call_.result, call_.zone).value_or(Literal());
  call_.values[place_] = given;
  return spark::Run(spark::FunctionAt(node_->If<Call>()->function), call_);
}

// Whether no change of clocks disturbs the order of the results from one timestamp to another. It
// takes clocks to change at most once in a day, as Zone does.
bool Step::IsSteady(int64_t first, int64_t last) {
  const DataType& type = operand()->type;
  const spark::Zone& zone = call_.zone;
  if (zone.is_fixed() && order_ != kShifts) return true;
  if (Int128{last} - first > UnitsPerDay(type)) return false;
  const auto offset = [&](int64_t value) {
    const int64_t micros = type.is_nanoseconds() ? FloorDiv(value, spark::kNanosPerMicro) : value;
    return type.is_zoned() ? zone.OffsetAt(micros) : micros - zone.ToInstant(micros);
  };
  if (offset(first) != offset(last)) return false;
  if (order_ == kShifts) return At(last).integer() - At(first).integer() == last - first;
  // The start of a unit that the clocks skipped moves on, maybe past the starts of others.
  return order_ != kTruncates || At(first) <= Literal(first);
}

// For operands among which the order is known to hold.
std::optional<Bounds> Step::Between(const Bounds& given) {
  Bounds results;
  if (!given.least.is_null()) results.least = At(given.least.integer());
  if (!given.most.is_null()) results.most = At(given.most.integer());
  if (results.least.is_null() != given.least.is_null() ||
      results.most.is_null() != given.most.is_null()) {
    return std::nullopt;
  }
  if (order_ == kFalls) std::swap(results.least, results.most);
  return order_ == kSpells ? OfSpellings(std::move(results)) : results;
}

std::optional<Bounds> Step::Over(Bounds given) {
  const DataType& type = operand()->type;
  const int64_t* first = given.least.If<int64_t>();
  const int64_t* last = given.most.If<int64_t>();
  const bool is_bounded = first != nullptr && last != nullptr;
  if (is_bounded && *first == *last) {
    const Literal result = At(*first);
    return result.is_null() ? std::nullopt : std::optional(Bounds{result, result});
  }
  const auto* cast = node_->If<spark::Conversion>();
  if (!is_bounded && cast != nullptr && cast->mode == spark::Conversion::Mode::kTryCast)
    return std::nullopt;
  // Midnights keep their order in any zone.
  const bool is_steady =
      !type.is_datetime() || type.kind == Kind::kDate || (is_bounded && IsSteady(*first, *last));
  if (cycle_ > 0) {
    // Within half a cycle, results that start again stay below the first.
    if (!is_steady || !is_bounded ||
        (Int128{*last} - *first) * 2 * kMicrosPerDay > Int128{cycle_} * UnitsPerDay(type)) {
      return Bounds{};
    }
    const std::optional<Bounds> results = Between(given);
    return results && results->least > results->most ? Bounds{} : results;
  }
  if (!is_steady) {
    const Int128 doubt = Int128{kDaysOfDoubt} * UnitsPerDay(type);
    if (first != nullptr) given.least = spark::CheckedLong(*first - doubt);
    if (last != nullptr) given.most = spark::CheckedLong(*last + doubt);
  }
  return Between(given);
}

}  // namespace bergy::bound
