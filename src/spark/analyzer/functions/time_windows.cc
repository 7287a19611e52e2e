// Windows of time. A row comes once for each window that it is in, so one with no time is left out.

#include "spark/analyzer/functions/time_windows.h"

#include <array>

#include "base/calendar.h"
#include "spark/analyzer/functions/calls.h"
#include "spark/types/interval.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using bound::Operator;
using plan::Expression;

bool IsWindow(const Expression& expression) {
  const auto* call = expression.If<plan::Call>();
  return call != nullptr && !call->clauses &&
         (call->name == "window" || call->name == "session_window");
}

bool HasWindow(const Expression& expression) {
  return IsWindow(expression) || std::ranges::any_of(expression.children, HasWindow);
}

Expr Later(const Expr& time, const Expr& micros) {
  return bound::CallOf("_micros_later", {time, micros});
}

// The last instant of a window, or null for any other value.
Expr LastInstant(const Expr& value) {
  const DataType& type = value->type;
  if (type.names != std::vector<std::string>{"start", "end"} ||
      (type.children[1].kind != kLocal && type.children[1].kind != kInstant))
    return nullptr;
  return Later(bound::MemberOf(value, 1), bound::Long(-1));
}

Expr TimeOf(const Invocation& call) {
  Expr value = call[0];
  if (Expr last = LastInstant(value)) return last;
  if (value->type.kind == kLocal) return value;
  if (!CanCoerce(value->type, {kInstant}) || value->type.is_nanoseconds())
    throw call.Mismatch(call.arguments());
  return bound::Cast(value, {kInstant});
}

// From text such as '5 minutes', or from a number of microseconds.
int64_t Micros(const Invocation& call, size_t i) {
  const Expr given = call[i];
  const Literal value = call.analyzer.Constant(given, "the length of a window");
  if (!value.is_null() && (given->type.is_integral() || given->type.kind == kDuration))
    return value.integer();
  if (value.is_null() || given->type.kind != kString) throw call.Mismatch(call.arguments());
  const std::optional<Literal> parts = ReadCalendarInterval(value.bytes());
  if (!parts) throw Invalid("'{}' is not an interval", value.bytes()).As("CANNOT_PARSE_INTERVAL");
  if (parts->list()[0] != Literal(0))
    throw Invalid("a window cannot be measured in months or years, whose lengths vary");
  return CheckedLong(Int128{parts->list()[1].integer()} * kMicrosPerDay +
                     parts->list()[2].integer());
}

Expr Span(const Expr& start, const Expr& end) {
  return bound::Struct({"start", "end"}, {start, end});
}

// window(time, length, how far apart they start, when one starts after the epoch)
Expr Regular(const Invocation& call, bound::Rel& rows) {
  call.RequireCount(2, 4);
  const int64_t length = Micros(call, 1);
  const int64_t slide = call.size() > 2 ? Micros(call, 2) : length;
  const int64_t origin = call.size() > 3 ? Micros(call, 3) : 0;
  if (length <= 0 || slide <= 0)
    throw Invalid("a window's length and slide must be positive")
        .As("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE");
  if (slide > length || origin >= slide || origin <= -slide)
    throw Invalid("a window's slide must be at most its length, and more than its start")
        .As("DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION");
  const Expr time = bound::Ref(bound::Compute(rows, TimeOf(call)));
  rows = bound::Where(rows, bound::IsNotNull(time));
  Expr start = bound::CallOf("_window_start", {time, bound::Long(slide), bound::Long(origin)});
  if (slide < length) {
    const bound::Column back = bound::NewColumn("back", {kLong});
    const Expr steps =
        bound::CallOf("sequence", {bound::Long(0), bound::Long(1 - length), bound::Long(-slide)});
    rows = bound::MakeRelation(bound::Unnest{steps, back}, {rows});
    start = Later(start, bound::Ref(back));
    rows = bound::Where(rows,
                        bound::Compare(Operator::kLess, {time, Later(start, bound::Long(length))}));
  }
  return Span(start, Later(start, bound::Long(length)));
}

Expr OverRows(bound::Rel& rows, std::string function, const Expr& value, bound::Over over) {
  bound::Summary call = bound::SummaryOf(std::move(function), {value}, value->type);
  call.over = std::move(over);
  rows = bound::MakeRelation(bound::Window{{call}}, {rows});
  return bound::Ref(call.result);
}

// session_window(time, gap). Among rows that have the same other keys of GROUP BY, if there is one,
// windows that touch become one.
Expr Session(const Invocation& call, const std::optional<std::vector<Expr>>& keys,
             bound::Rel& rows) {
  using enum bound::FrameBound::Kind;
  call.RequireCount(2, 2);
  const Expr time = bound::Ref(bound::Compute(rows, TimeOf(call)));
  Expr gap = call[1];
  if (gap->type.kind == kString) gap = bound::Cast(gap, {kCalendar});
  if (!gap->type.is_interval()) throw call.Mismatch(call.arguments());
  const Expr end = bound::Ref(bound::Compute(rows, call.analyzer.Call("+", {time, gap})));
  rows = bound::Where(rows, bound::Compare(Operator::kLess, {time, end}));
  if (!keys) return Span(time, end);
  const Expr reach = OverRows(rows, "max", end,
                              {*keys, {{time}}, true, {kFirstRow}, {kPreceding, bound::Long(1)}});
  const Expr opening =
      bound::Case({bound::Compare(Operator::kLessOrEqual, {time, reach}), bound::Null(), time});
  const Expr start = OverRows(rows, "max", opening, {*keys, {{time}}});
  bound::Over session{.partitions = *keys, .end = {kLastRow}};
  session.partitions.push_back(start);
  return Span(start, OverRows(rows, "max", end, std::move(session)));
}

class Placer {
 public:
  Placer(Analyzer& analyzer, plan::Select select, Resolved& input)
      : analyzer_(analyzer), select_(std::move(select)), input_(input) {}

  plan::Select Run() && {
    for (Expression& item : select_.items) Replace(item);
    if (select_.grouping) {
      for (Expression& key : select_.grouping->keys) Replace(key);
      for (Expression& key : select_.grouping->listed) Replace(key);
    }
    if (select_.having) Replace(*select_.having);
    input_.scope.Add({column_, {}, Attribute::Role::kMetadata});
    return std::move(select_);
  }

 private:
  // A key of GROUP BY may be a place or an alias in the select list.
  const Expression& Meant(const Expression& key) const {
    const auto* place = key.If<plan::Constant>();
    const auto* column = key.If<plan::Column>();
    for (const Expression& item : select_.items) {
      const auto* alias = item.If<plan::Alias>();
      if ((place != nullptr && place->value == Literal(&item - select_.items.data() + 1)) ||
          (alias != nullptr && key.IsWord(alias->names[0]) &&
           input_.scope.Find(column->parts).found.empty()))
        return alias != nullptr ? item.children[0] : item;
    }
    return key;
  }

  // Nothing unless the rows are grouped by the window.
  std::optional<std::vector<Expr>> OtherKeys(const Site& site) const {
    if (!select_.grouping) return std::nullopt;
    if (!select_.grouping->sets.empty() || select_.grouping->keys[0].IsWord("all"))
      throw Unsupported("session_window is supported only in a plain GROUP BY");
    std::vector<Expr> keys;
    for (const Expression& key : select_.grouping->keys) {
      if (!HasWindow(Meant(key)) && !key.IsWord("session_window"))
        keys.push_back(analyzer_.Value(Meant(key), site));
    }
    return keys;
  }

  void Take(const Expression& written) {
    const Site site{"a window of time", &input_.scope};
    const plan::Clauses none;
    const Invocation call{analyzer_, site, written.If<plan::Call>()->name, none, written.children};
    std::vector<Expr> arguments = call.arguments();
    if (column_.name.empty()) {
      const Expr window = call.name == "window" ? Regular(call, input_.rows)
                                                : Session(call, OtherKeys(site), input_.rows);
      column_ = bound::Compute(input_.rows, window, call.name);
      arguments_ = std::move(arguments);
    } else if (call.name != column_.name ||
               !std::ranges::equal(arguments, arguments_, bound::Same)) {
      throw Invalid("a query can have only one window of time");
    }
  }

  void Replace(Expression& expression) {
    if (!IsWindow(expression)) {
      for (Expression& child : expression.children) Replace(child);
      return;
    }
    Placed(expression.offset, [&] { Take(expression); });
    expression = {plan::Known{bound::Ref(column_), column_.name}, {}, expression.offset};
  }

  Analyzer& analyzer_;
  plan::Select select_;
  Resolved& input_;
  bound::Column column_;
  std::vector<Expr> arguments_;
};

Expr WindowTime(const Invocation& call) {
  if (Expr last = LastInstant(call[0])) return last;
  throw call.Mismatch(call.arguments()).WithHint("it takes what window or session_window gives");
}

Expr Misplaced(const Invocation& call) {
  throw Unsupported("{} is supported only in a select list and its GROUP BY", call.name);
}

constexpr auto kTimeWindowForms = std::to_array<CallForm>({
    {"window session_window", 0, kAnyCount, Misplaced},
    {"window_time", 1, 1, WindowTime},
});

}  // namespace

std::span<const CallForm> TimeWindowForms() { return kTimeWindowForms; }

std::optional<plan::Select> WithTimeWindow(Analyzer& analyzer, const plan::Select& select,
                                           Resolved& input) {
  const auto any = [](const std::vector<Expression>& all) {
    return std::ranges::any_of(all, HasWindow);
  };
  const std::optional<plan::Grouping>& grouping = select.grouping;
  if (!any(select.items) && !(grouping && (any(grouping->keys) || any(grouping->listed))))
    return std::nullopt;
  return Placer(analyzer, select, input).Run();
}

}  // namespace bergy::spark
