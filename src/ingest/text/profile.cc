#include "ingest/text/profile.h"

#include <algorithm>

#include "base/text.h"
#include "ingest/columns.h"
#include "ingest/text/numbers.h"
#include "ingest/text/times.h"
#include "spark/types/times.h"

namespace bergy::ingest {
namespace {

using Kind = Type::Kind;
using enum DecimalMark;

constexpr size_t kMostColumns = 10'000;
constexpr size_t kMostNewFields = 500;
constexpr int64_t kEnoughTexts = 100;

void Add(Profile::Numbers& sum, const Profile::Numbers& more) {
  sum.count += more.count;
  sum.whole_digits = std::max(sum.whole_digits, more.whole_digits);
  sum.scale = std::max(sum.scale, more.scale);
  sum.has_fraction |= more.has_fraction;
  sum.has_groups |= more.has_groups;
  sum.exceeds_long |= more.exceeds_long;
  sum.exceeds_double |= more.exceeds_double;
}

Profile::Numbers Measure(const Number& number) {
  const bool has_fraction = number.written_scale > 0 || number.has_exponent;
  return {1,
          number.whole_digits(),
          std::max(number.scale, 0),
          has_fraction,
          number.has_mark && !has_fraction,
          !has_fraction && number.count > 18 && !number.ToLong(),
          !number.FitsDouble()};
}

// As 101,102,103 may.
bool MayBeList(std::string_view text) {
  if (text.size() < 7 || text.size() % 4 != 3) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i % 4 == 3 ? text[i] != ',' : !IsDigit(text[i])) return false;
  }
  return true;
}

// JSON's own numbers are never codes, and never have a decimal comma. What may as well be a code or
// a list, as 1e5 and 101,102,103 may, has the form of text. It is counted among the numbers too,
// but with no fraction or groups, so that only other values can show the column to be of numbers.
Profile::Form ObserveNumber(Profile& profile, std::string_view text, bool is_text,
                            const ReadOptions& options) {
  if (const std::optional<int64_t> plain = ReadPlainInteger(text)) {
    for (Profile::Numbers& numbers : profile.numbers)
      Add(numbers, {1, *plain == 0 ? 0 : static_cast<int>(text.size())});
    return Profile::kNumber;
  }
  std::array<std::optional<Number>, 2> read = {ReadNumber(text, kPoint)};
  const bool has_mark = read[0] ? read[0]->has_mark : text.find_first_of(".,") != text.npos;
  read[1] = !has_mark ? read[0] : is_text ? ReadNumber(text, kComma) : std::nullopt;
  const bool is_open = is_text && profile.known == nullptr;
  const bool may_be_list = is_open && !options.decimal_mark && MayBeList(text);
  bool is_code = false;
  bool is_doubtful = false;
  for (size_t mark = 0; mark < read.size(); ++mark) {
    if (!read[mark]) continue;
    is_code = is_code || read[mark]->zero_led;
    const Number& number = *read[mark];
    const bool like_code = is_open && number.like_code;
    if (like_code && (number.zero_led || !number.has_exponent)) {
      read[mark].reset();
      continue;
    }
    Profile::Numbers measured = Measure(number);
    if (like_code || (may_be_list && measured.has_groups)) {
      is_doubtful = true;
      measured.has_fraction = measured.has_groups = false;
      measured.exceeds_long = !number.ToLong();
    }
    Add(profile.numbers[mark], measured);
  }
  profile.codes += is_code ? 1 : 0;
  if (is_doubtful) return Profile::kText;
  if (read[0] || read[1]) return read[0] ? Profile::kNumber : Profile::kCommaNumber;
  if (!ReadNonFinite(text)) return Profile::kText;
  ++profile.non_finite;
  return Profile::kNumber;
}

bool ObserveDate(Profile& profile, std::string_view text) {
  const std::optional<Moment> moment = ReadMoment(text);
  if (!moment) return false;
  // 1.2.10 is a version.
  const bool has_dots = moment->separator == '.';
  if (profile.known == nullptr && has_dots && moment->short_year && text.size() < 8) return false;
  Profile::Dates& dates = profile.dates;
  const bool is_evident = moment->order && moment->Days(DateOrder::kDayFirst);
  bool is_valid = false;
  for (size_t i = 0; i < kDateOrders.size(); ++i) {
    if (!is_evident && !moment->Days(kDateOrders[i])) continue;
    ++dates.valid[i];
    is_valid = true;
  }
  if (!is_valid) return false;
  dates.timed += moment->nanos ? 1 : 0;
  dates.zoned += moment->offset ? 1 : 0;
  dates.open += is_evident ? 0 : 1;
  dates.open_with_dots += !is_evident && has_dots ? 1 : 0;
  dates.has_nanos |= moment->nanos.value_or(0) % spark::kNanosPerMicro != 0;
  return true;
}

Profile::Form ObserveText(Profile& profile, std::string_view text, bool is_csv,
                          const ReadOptions& options) {
  // It is a string by now, and not one to be warned of.
  if (const int64_t texts = profile.forms[Profile::kText].count;
      texts > kEnoughTexts && texts * 2 > profile.values() && texts > profile.numbers[0].count) {
    return Profile::kText;
  }
  if (is_csv && !IsDigit(text[0]) &&
      (EqualsIgnoreCase(text, "true") || EqualsIgnoreCase(text, "false"))) {
    return Profile::kBoolean;
  }
  const bool starts_as_iso = text.size() >= 10 && text[4] == '-';
  if (starts_as_iso && ObserveDate(profile, text)) return Profile::kDate;
  const Profile::Form form = is_csv ? ObserveNumber(profile, text, true, options) : Profile::kText;
  if (form != Profile::kText) return form;
  return !starts_as_iso && ObserveDate(profile, text) ? Profile::kDate : Profile::kText;
}

void ObserveKnown(Profile& profile, std::string_view text, const ReadOptions& options) {
  switch (profile.known->kind) {
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kFloat:
    case Kind::kDouble:
    case Kind::kDecimal:
      if (std::ranges::any_of(text, [](char c) { return c == '.' || c == ','; }))
        ObserveNumber(profile, text, true, options);
      break;
    case Kind::kDate:
    case Kind::kTimestamp:
    case Kind::kTimestampTz:
    case Kind::kTimestampNs:
    case Kind::kTimestampTzNs:
      if (text.size() < 10 || text[4] != '-' || text[7] != '-') ObserveDate(profile, text);
      break;
    default:
      break;
  }
}

void ObserveMembers(Profile& profile, const JsonNode& object, const Profile::Source& source) {
  std::vector<Profile>& children = profile.children;
  size_t next = 0;
  object.ForEach([&](const JsonNode& member) {
    if (profile.is_too_wide) return;
    // Most rows have their members in one order.
    const bool is_next = next < children.size() && children[next].name == member.key;
    Profile& child = is_next ? children[next] : profile.Child(member.key);
    next = &child - children.data() + 1;
    child.Observe(member, source);
    if (children.size() > kMostColumns) {
      throw Invalid("{}: there are more than {} different keys", source.file.Place(source.offset),
                    kMostColumns);
    }
    profile.is_too_wide = profile.known == nullptr && children.size() > kMostNewFields;
  });
}

}  // namespace

void Profile::Observe(const JsonNode& value, const Source& source) {
  if (IsNull(value, source.options)) return;
  const auto is = [&](Kind kind) { return known == nullptr || known->kind == kind; };
  const auto observe_items = [&] {
    Profile& items = children.empty() ? Child("") : children[0];
    value.ForEach([&](const JsonNode& item) { items.Observe(item, source); });
  };
  Form form = kText;
  if (value.kind == JsonNode::kObject) {
    form = kObject;
    if (is(Kind::kStruct)) {
      ObserveMembers(*this, value, source);
    } else if (is(Kind::kMap)) {
      observe_items();
    }
  } else if (value.kind == JsonNode::kArray) {
    form = kArray;
    if (is(Kind::kList)) observe_items();
  } else if (const std::string_view text = Bare(value.text); text.empty()) {
    // Some programs quote every field of CSV, but JSON has null.
    if (source.file.format == InputFormat::kCsv) return;
  } else if (known != nullptr) {
    if (value.kind == JsonNode::kString) ObserveKnown(*this, text, source.options);
  } else if (value.kind == JsonNode::kString) {
    if (!source.options.keeps_strings)
      form = ObserveText(*this, text, source.file.format == InputFormat::kCsv, source.options);
  } else {
    form = value.kind == JsonNode::kBoolean ? kBoolean
                                            : ObserveNumber(*this, text, false, source.options);
  }
  if (forms[form].count++ > 0) return;
  const char* nested = form == kArray ? "an array" : "an object";
  forms[form] = {1, &source.file, source.offset, form >= kArray ? nested : Shown(value.text)};
}

void Profile::Merge(const Profile& other) {
  for (size_t i = 0; i < forms.size(); ++i) {
    const int64_t count = forms[i].count + other.forms[i].count;
    if (forms[i].count == 0) forms[i] = other.forms[i];
    forms[i].count = count;
  }
  for (size_t i = 0; i < numbers.size(); ++i) Add(numbers[i], other.numbers[i]);
  Add(settled_numbers, other.settled_numbers);
  settled_dates += other.settled_dates;
  non_finite += other.non_finite;
  codes += other.codes;
  for (size_t i = 0; i < dates.valid.size(); ++i) dates.valid[i] += other.dates.valid[i];
  for (const auto count : {&Dates::timed, &Dates::zoned, &Dates::open, &Dates::open_with_dots})
    dates.*count += other.dates.*count;
  dates.has_nanos |= other.dates.has_nanos;
  is_too_wide |= other.is_too_wide;
  if (is_too_wide) return;
  for (const Profile& child : other.children) Child(child.name).Merge(child);
  is_too_wide = known == nullptr && children.size() > kMostNewFields;
}

Profile& Profile::Child(std::string_view key) {
  const auto [position, is_new] = positions.try_emplace(Folded(key), children.size());
  if (!is_new) return children[position->second];
  Profile& child = children.emplace_back();
  child.name = key;
  if (known == nullptr) return child;
  const Field* field =
      known->kind == Kind::kStruct ? FindNamed(known->fields, key) : &known->fields.back();
  if (field != nullptr) child.known = &field->type;
  return child;
}

const Profile* Profile::FindChild(std::string_view key) const {
  const auto position = positions.find(Folded(key));
  return position == positions.end() ? nullptr : &children[position->second];
}

int64_t Profile::values() const {
  int64_t count = 0;
  for (const Tally& tally : forms) count += tally.count;
  return count;
}

}  // namespace bergy::ingest
