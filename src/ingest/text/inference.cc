#include "ingest/text/inference.h"

#include <algorithm>
#include <set>

namespace bergy::ingest {
namespace {

using Kind = Type::Kind;
using Orders = decltype(Convention::orders);

constexpr auto kOrderNames =
    std::to_array<const char*>({"day, month, year", "month, day, year", "year, month, day"});

void CollectLeaves(Profile& profile, std::vector<Profile*>& leaves) {
  if (profile.children.empty()) leaves.push_back(&profile);
  for (Profile& child : profile.children) CollectLeaves(child, leaves);
}

// The mark that more of a column of numbers can be read with.
std::optional<DecimalMark> EvidentMark(const Profile& column, char delimiter) {
  const int64_t points = column.numbers[0].count;
  const int64_t commas = column.numbers[1].count;
  if (points == commas) return std::nullopt;
  // Between commas, "1,2" is as likely a list.
  const bool may_be_list = delimiter == ',' && column.known == nullptr;
  return points > commas || may_be_list ? DecimalMark::kPoint : DecimalMark::kComma;
}

bool AllRead(const Profile& column, const Profile::Numbers& numbers) {
  return numbers.count + column.non_finite == column.values();
}

// Values such as 1e5 and 101,102,103 are numbers only beside one that can be nothing else.
bool HoldsNumbers(const Profile& column, const Profile::Numbers& numbers) {
  return AllRead(column, numbers) &&
         (column.forms[Profile::kText].count == 0 || numbers.has_fraction || numbers.has_groups);
}

void SettleMarks(const std::vector<Profile*>& columns, const File& file, char delimiter,
                 const Context& context) {
  const ReadOptions& options = context.options;
  std::set<DecimalMark> in_file;
  bool settles_others = false;
  for (const Profile* column : columns) {
    const std::optional<DecimalMark> mark = EvidentMark(*column, delimiter);
    if (!mark) continue;
    const bool is_known = column->known != nullptr;
    if (!is_known && !HoldsNumbers(*column, column->numbers[static_cast<size_t>(*mark)])) continue;
    in_file.insert(*mark);
    // "1,2" may be a list, which is too little to make thousands of another column's 2.125.
    settles_others |= is_known || mark == DecimalMark::kPoint || delimiter == ';';
  }
  if (!options.decimal_mark && in_file.contains(DecimalMark::kComma))
    context.note(file.name + " is read with decimal commas");
  for (Profile* column : columns) {
    std::optional<DecimalMark>& mark = column->convention.mark;
    mark = options.decimal_mark ? options.decimal_mark : EvidentMark(*column, delimiter);
    if (!mark && in_file.size() == 1 && settles_others) mark = *in_file.begin();
    column->convention.trusts_points = delimiter != ';' && in_file.empty();
    column->settled_numbers = column->numbers[mark == DecimalMark::kComma ? 1 : 0];
  }
}

// Those that the most values can be read in.
Orders LikeliestOrders(const Profile& column) {
  const auto& valid = column.dates.valid;
  Orders orders;
  for (size_t i = 0; i < valid.size(); ++i) orders[i] = valid[i] == std::ranges::max(valid);
  return orders;
}

bool HoldsDates(const Profile& column) {
  const int64_t read = std::ranges::max(column.dates.valid);
  return read > 0 && (column.known != nullptr || read == column.values());
}

void SettleOrders(const std::vector<Profile*>& columns, const File& file, const Context& context) {
  const auto only = [](DateOrder order) { return Orders().set(static_cast<size_t>(order)); };
  const std::optional<DateOrder> given = context.options.date_order;
  // A column with dots says nothing of one with slashes, which another program may have written.
  std::array<Orders, 2> by_dots = {Orders().set(), Orders().set()};
  const auto alike = [&](const Profile& column) -> Orders& {
    return by_dots[column.dates.open_with_dots > 0 ? 1 : 0];
  };
  for (const Profile* column : columns) {
    if (HoldsDates(*column)) alike(*column) &= LikeliestOrders(*column);
  }
  for (Profile* column : columns) {
    const Profile::Dates& dates = column->dates;
    Orders& orders = column->convention.orders;
    orders = LikeliestOrders(*column);
    if (dates.open > 0 && (orders & alike(*column)).any()) orders &= alike(*column);
    // Nobody who writes dots puts the month first.
    if (dates.open > 0 && dates.open_with_dots == dates.open && orders[0])
      orders = only(DateOrder::kDayFirst);
    if (given) orders = only(*given);
    // A date that the given order cannot read is a bad row, and no reason for another type.
    column->settled_dates = std::ranges::max(dates.valid);
    if (!HoldsDates(*column)) continue;
    const std::string subject = fmt::format("{}: column {}", file.name, column->name);
    for (size_t i = 0; i < orders.size() && !given && dates.open > 0; ++i) {
      if (orders == only(kDateOrders[i]))
        context.note(fmt::format("{} is read as {}", subject, kOrderNames[i]));
    }
  }
}

std::optional<Type> NumberType(const Profile& column) {
  const Profile::Numbers& numbers = column.settled_numbers;
  if (!HoldsNumbers(column, numbers)) return std::nullopt;
  const bool is_whole = !numbers.has_fraction && column.non_finite == 0;
  if (is_whole && !numbers.exceeds_long) return Type{Kind::kLong};
  if (!is_whole && !numbers.exceeds_double) return Type{Kind::kDouble};
  if (column.non_finite > 0 || numbers.whole_digits + numbers.scale > kMostDigits)
    return std::nullopt;
  return DecimalType(kMostDigits, numbers.scale);
}

std::optional<Type> DateType(const Profile& column) {
  const Profile::Dates& dates = column.dates;
  if (column.settled_dates < column.values() || dates.has_nanos) return std::nullopt;
  if (dates.zoned == column.values()) return Type{Kind::kTimestampTz};
  if (dates.zoned > 0) return std::nullopt;
  return Type{dates.timed > 0 ? Kind::kTimestamp : Kind::kDate};
}

// Why a column that has mostly another type is a string. Nothing if that is no surprise.
std::optional<std::string> WhyString(const Profile& column) {
  const auto& forms = column.forms;
  const auto usual = static_cast<Profile::Form>(
      std::ranges::max_element(forms, {}, &Profile::Tally::count) - forms.begin());
  const auto with = [](const Profile::Tally& tally) {
    return fmt::format("{} has {}", tally.file->Place(tally.offset), tally.text);
  };
  if (const Profile::Tally& texts = forms[Profile::kText];
      texts.text.find(',') != std::string::npos && AllRead(column, column.settled_numbers)) {
    return with(texts) + ", which may be a list; see --decimal and --types";
  }
  if (usual == Profile::kText || column.codes > 0) return std::nullopt;
  const Profile::Tally& commas = forms[Profile::kCommaNumber];
  if (forms[Profile::kText].count > 0)
    return with(forms[Profile::kText]) + "; see --null and --types";
  if (commas.count > 0) return with(commas) + "; see --decimal";
  for (size_t i = 0; i < forms.size(); ++i) {
    if (i != usual && forms[i].count > 0) return with(forms[i]);
  }
  if (usual == Profile::kObject) return "its objects have too many different keys, or none";
  if (usual != Profile::kDate) return "no type holds all of its numbers exactly";
  if (column.dates.has_nanos) return "its times have nanoseconds";
  return column.settled_dates < column.values() ? "its dates are in more than one order"
                                                : "only some of its times have a zone";
}

Type InferType(const Profile& column, const std::string& path, const Context& context);

std::vector<Field> InferMembers(const Profile& parent, const std::string& prefix,
                                const Context& context) {
  std::vector<Field> fields;
  fields.reserve(parent.children.size());
  for (const Profile& child : parent.children)
    fields.push_back({{}, child.name, InferType(child, prefix + child.name, context)});
  return fields;
}

Type InferType(const Profile& column, const std::string& path, const Context& context) {
  if (column.known != nullptr) {
    Type type = *column.known;
    if (type.kind == Kind::kStruct) {
      type.fields = InferMembers(column, path + '.', context);
    } else if (!column.children.empty()) {
      type.fields.back().type = InferType(column.children[0], path, context);
    }
    return type;
  }
  const auto all_are = [&](Profile::Form form) {
    return column.forms[form].count == column.values();
  };
  if (column.values() == 0) {
    if (!context.options.is_query)
      context.note(fmt::format("column {} has no values, so it is a string; see --types", path));
    return {Kind::kUnknown};
  }
  if (all_are(Profile::kBoolean)) return {Kind::kBoolean};
  if (all_are(Profile::kArray)) return ListType(InferType(column.children[0], path, context));
  if (all_are(Profile::kObject) && !column.is_too_wide && !column.children.empty())
    return StructType(InferMembers(column, path + '.', context));
  if (std::optional<Type> type = NumberType(column)) {
    if (column.settled_numbers.has_groups)
      context.note(fmt::format("column {} is read as numbers with thousands separators", path));
    return *std::move(type);
  }
  if (std::optional<Type> type = DateType(column)) return *std::move(type);
  if (const std::optional<std::string> why = WhyString(column))
    context.warn(fmt::format("column {} is taken as a string, since {}", path, *why));
  return {Kind::kString};
}

}  // namespace

void SettleConventions(Profile& rows, const File& file, char delimiter, const Context& context) {
  std::vector<Profile*> columns;
  CollectLeaves(rows, columns);
  SettleMarks(columns, file, delimiter, context);
  SettleOrders(columns, file, context);
}

std::vector<Field> InferFields(const Profile& rows, const Context& context) {
  return InferMembers(rows, "", context);
}

}  // namespace bergy::ingest
