#include "spark/types/interval.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/calendar.h"
#include "base/scanner.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;

struct NamedUnit {
  std::string_view name;
  Unit field;
  int64_t size;
  char separator = ' ';  // that comes before it as a field
};

// It starts with the fields, in their order.
constexpr auto kNamedUnits = std::to_array<NamedUnit>({
    {"year", Unit::kYear, 12},
    {"month", Unit::kMonth, 1, '-'},
    {"day", Unit::kDay, kMicrosPerDay},
    {"hour", Unit::kHour, kMicrosPerHour},
    {"minute", Unit::kMinute, kMicrosPerMinute, ':'},
    {"second", Unit::kSecond, kMicrosPerSecond, ':'},
    {"week", Unit::kDay, 7 * kMicrosPerDay},
    {"millisecond", Unit::kSecond, 1000},
    {"microsecond", Unit::kSecond, 1},
});

std::span<const NamedUnit> FieldsOf(const DataType& type) {
  return {&kNamedUnits[static_cast<size_t>(type.first)],
          &kNamedUnits[static_cast<size_t>(type.last)] + 1};
}

// Its point and digits, without trailing zeros.
std::string Fraction(int64_t micros) { return FormatTime(micros % kMicrosPerSecond).substr(8); }

std::string FormatCalendar(const Literal::List& parts) {
  const int64_t months = parts[0].integer();
  const int64_t micros = parts[2].integer();
  std::vector<std::string> words;
  for (const auto& [count, name] : {std::pair{months / 12, "years"},
                                    {months % 12, "months"},
                                    {parts[1].integer(), "days"},
                                    {micros / kMicrosPerHour, "hours"},
                                    {micros % kMicrosPerHour / kMicrosPerMinute, "minutes"}}) {
    if (count != 0) words.push_back(fmt::format("{} {}", count, name));
  }
  if (const int64_t rest = std::abs(micros % kMicrosPerMinute); rest != 0 || words.empty()) {
    words.push_back(fmt::format("{}{}{} seconds", micros < 0 ? "-" : "", rest / kMicrosPerSecond,
                                Fraction(rest)));
  }
  return Join(words, " ");
}

// The sum of some counts of units.
struct Units {
  Int128 months = 0;
  Int128 days = 0;
  Int128 micros = 0;
  Unit first = Unit::kSecond;
  Unit last = Unit::kYear;
};

std::optional<Units> AddUpUnits(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  Scanner in{TrimAll(text)};
  if (in.Accept("interval") && in.While(kSpace).empty()) return std::nullopt;
  Units sum;
  do {
    in.While(kSpace);
    const int sign = in.Sign();
    in.While(kSpace);
    const std::optional<int64_t> count = in.rest.starts_with('.') ? 0 : in.Number(1, 19);
    const bool has_fraction = in.Accept(".");
    const int64_t fraction = has_fraction ? in.Billionths(9) / 1000 : 0;
    const bool is_apart = !in.While(kSpace).empty();
    std::string word = Lower(in.Until(kSpace));
    if (word.ends_with('s')) word.pop_back();
    const auto* unit = std::ranges::find(kNamedUnits, word, &NamedUnit::name);
    if (!count || !is_apart || unit == kNamedUnits.end() || (has_fraction && word != "second"))
      return std::nullopt;
    const Int128 amount = sign * (Int128{*count} * unit->size + fraction);
    if (unit->field == Unit::kDay) {
      sum.days += amount / kMicrosPerDay;
    } else {
      (unit->field < Unit::kDay ? sum.months : sum.micros) += amount;
    }
    sum.first = std::min(sum.first, unit->field);
    sum.last = std::max(sum.last, unit->field);
  } while (!in.done());
  return sum;
}

}  // namespace

int64_t UnitSize(Unit unit) { return kNamedUnits[static_cast<size_t>(unit)].size; }

Interval ReadUnits(std::string_view text) {
  const std::optional<Units> sum = AddUpUnits(text);
  if (!sum) throw Invalid("'{}' is not a valid interval", Trim(text)).As("INVALID_TYPED_LITERAL");
  if (sum->first <= Unit::kMonth && sum->last > Unit::kMonth) {
    throw Invalid("an interval cannot have both months or years and smaller units")
        .WithHint("add two intervals, one after the other")
        .As("_LEGACY_ERROR_TEMP_0029");
  }
  DataType type = IntervalOf(sum->first, sum->last);
  const int64_t amount =
      Checked(sum->months + sum->days * kMicrosPerDay + sum->micros, type).integer();
  return {std::move(type), amount};
}

std::optional<Literal> ReadCalendarInterval(std::string_view text) {
  const std::optional<Units> sum = AddUpUnits(text);
  if (!sum) return std::nullopt;
  const std::optional<Literal> months = Fitted(sum->months, {kInt});
  const std::optional<Literal> days = Fitted(sum->days, {kInt});
  const std::optional<Literal> micros = Fitted(sum->micros, {kLong});
  if (!months || !days || !micros) return std::nullopt;
  return Literal(Literal::List{*months, *days, *micros});
}

std::optional<int64_t> ReadFields(std::string_view text, const DataType& type) {
  Scanner in{TrimAll(text)};
  const int sign = in.Sign();
  Int128 total = 0;
  for (const NamedUnit& unit : FieldsOf(type)) {
    const bool leads = unit.field == type.first;
    if (!leads && !in.Accept({&unit.separator, 1})) return std::nullopt;
    const std::optional<int64_t> count = in.Number(1, leads ? 18 : 2);
    if (!count || (!leads && *count * unit.size >= (&unit - 1)->size)) return std::nullopt;
    total += Int128{*count} * unit.size;
  }
  if (type.last == Unit::kSecond && in.Accept(".")) total += in.Billionths(9) / 1000;
  const std::optional<Literal> amount = Fitted(sign * total, type);
  return amount && in.done() ? std::optional(amount->integer()) : std::nullopt;
}

std::string_view ConditionOfBadFields(const DataType& type) {
  return type.kind == kMonths ? "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING"
                              : "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING_WITH_NOTICE";
}

std::optional<int64_t> ReadInterval(std::string_view text, const DataType& type) {
  Scanner in{TrimAll(text)};
  if (!in.Accept("interval ")) return ReadFields(text, type);
  in.While(" ");
  const int sign = in.Sign();
  if (!in.Accept("'")) return std::nullopt;
  const std::optional<int64_t> amount = ReadFields(in.Until("'"), type);
  if (!amount || !in.Accept("'") || "interval " + Lower(Trim(in.rest)) != ToString(type))
    return std::nullopt;
  return CheckedLong(Int128{*amount} * sign);
}

std::string FormatInterval(const Literal& value, const DataType& type) {
  if (type.kind == kCalendar) return FormatCalendar(value.list());
  std::string text = value.integer() < 0 ? "-" : "";
  Int128 rest = std::max(Int128{value.integer()}, -Int128{value.integer()});
  for (const NamedUnit& unit : FieldsOf(type)) {
    if (unit.field != type.first) text += unit.separator;
    text += fmt::format("{:0{}}", rest / unit.size, unit.field > Unit::kDay ? 2 : 1);
    rest %= unit.size;
  }
  if (type.last == Unit::kSecond) text += Fraction(static_cast<int64_t>(rest));
  return fmt::format("INTERVAL '{}'{}", text, Upper(ToString(type).substr(8)));
}

}  // namespace bergy::spark
