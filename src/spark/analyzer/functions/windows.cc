// Windows, and the functions that need one.

#include <array>

#include "base/text.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/aggregates.h"
#include "spark/types/stored_view.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Side = bound::FrameBound::Kind;

Error BadFrame(const char* condition, std::string_view problem) {
  return Invalid("{}", problem).As(std::string("DATATYPE_MISMATCH.") + condition);
}

// The type in which a RANGE frame measures distances between keys of this type.
DataType RangeType(const bound::Over& over, const DataType& given) {
  if (over.order.size() != 1) {
    throw BadFrame(over.order.empty() ? "RANGE_FRAME_WITHOUT_ORDER" : "RANGE_FRAME_MULTI_ORDER",
                   "a RANGE frame with a distance needs one key in ORDER BY");
  }
  const DataType& key = over.order[0].value->type;
  if (key.is_numeric() && (given.is_numeric() || given.kind == kString)) return key;
  if (key.kind == kDate && given.is_integral()) return {kInt};
  const bool splits_days = key.kind == kDate && given.kind == kDuration && given.last != Unit::kDay;
  if (given.is_interval() && (!splits_days || in_stored_view) &&
      (key.is_datetime() || key.kind == given.kind))
    return given;
  throw BadFrame("RANGE_FRAME_INVALID_TYPE", fmt::format("a RANGE frame cannot measure {} in {}",
                                                         ToString(key), ToString(given)));
}

// A negative distance counts the other way.
bound::FrameBound AnalyzeBound(Analyzer& analyzer, const plan::FrameBound& written,
                               const bound::Over& over, const Site& site) {
  bound::FrameBound bound{static_cast<Side>(written.kind)};
  if (!written.distance) return bound;
  const Expr given = analyzer.Value(*written.distance, site);
  if (over.counts_rows &&
      (!given->type.is_integral() || (given->type.kind == kLong && !in_stored_view)))
    throw BadFrame("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                   "a ROWS frame counts in integers, up to those of an INT");
  const DataType type = over.counts_rows ? DataType{kLong} : RangeType(over, given->type);
  Literal distance = analyzer.Constant(bound::Cast(given, type), "the distance of a window frame");
  if (distance.is_null())
    throw BadFrame("UNEXPECTED_NULL", "the distance of a window frame cannot be NULL");
  if (type.kind != kCalendar) {
    const Literal opposite =
        analyzer.Evaluate(analyzer.Call("negative", {bound::ConstantOf(distance, type)}));
    if (CompareAsSql(opposite, distance) > 0) {
      distance = opposite;
      bound.kind = bound.kind == Side::kPreceding ? Side::kFollowing : Side::kPreceding;
    }
  }
  bound.distance = bound::ConstantOf(std::move(distance), type);
  return bound;
}

bool IsReversed(const bound::FrameBound& start, const bound::FrameBound& end) {
  if (start.kind == Side::kLastRow || end.kind == Side::kFirstRow) return true;
  if (!start.distance || !end.distance || start.distance->type != end.distance->type) return false;
  const Literal& first = start.distance->If<bound::Constant>()->value;
  const Literal& last = end.distance->If<bound::Constant>()->value;
  if (start.kind == end.kind) return start.kind == Side::kPreceding ? first < last : first > last;
  return start.kind > end.kind && (first != last || (first != Literal(0) && first != Literal(0.0)));
}

Expr CountOfRows(const Summarizer& call, size_t i, bool is_positive) {
  if (!call[i]->type.is_integral() && call[i]->type.kind != kString)
    throw call.call.Mismatch(call.arguments);
  if (in_stored_view && !call[i]->is_constant) return bound::Cast(call[i], {kLong});
  const std::string what = fmt::format("argument {} of {}", i + 1, call.call.name);
  const Literal value = call.call.analyzer.Constant(bound::Cast(call[i], {kInt}), what);
  if (!value.is_null() && (!is_positive || value.integer() > 0))
    return bound::Long(value.integer());
  throw Invalid("{} must be a {}number", what, is_positive ? "positive " : "")
      .As("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE");
}

Expr Rank(Summarizer& call) {
  const std::string& name = call.call.name;
  bound::Summary rank =
      bound::SummaryOf(name, {}, {name == "percent_rank" || name == "cume_dist" ? kDouble : kInt});
  if (name == "ntile")
    rank.arguments = {call.arguments.empty() ? bound::Long(1) : CountOfRows(call, 0, true)};
  rank.result.type.nullable = false;
  return call.Add(std::move(rank));
}

Expr OtherRow(Summarizer& call) {
  bound::Summary other = bound::SummaryOf(call.call.name, {call[0]}, call[0]->type);
  if (call.arguments.size() > 1)
    other.arguments.push_back(CountOfRows(call, 1, call.call.name == "nth_value"));
  if (call.arguments.size() > 2) other.arguments.push_back(bound::Cast(call[2], call[0]->type));
  other.ignores_nulls = call.call.clauses.ignores_nulls.value_or(false);
  return call.Add(std::move(other));
}

// Spark takes arguments for the ranks, and ignores them.
constexpr auto kWindowForms = std::to_array<AggregateForm>({
    {"row_number cume_dist", 0, 0, Rank},
    {"rank dense_rank percent_rank", 0, kAnyCount, Rank},
    {"ntile", 0, 1, Rank},
    {"nth_value", 2, 2, OtherRow, AggregateForm::kNullTreatment},
    {"lag lead", 1, 3, OtherRow, AggregateForm::kNullTreatment},
});

}  // namespace

std::span<const AggregateForm> WindowForms() { return kWindowForms; }

const plan::Window& NamedWindow(const Analyzer& analyzer, const plan::Window& window) {
  const plan::Window* found = &window;
  for (int links = 0; !found->name.empty(); ++links) {
    const std::string name = Lower(std::exchange(found, nullptr)->name);
    for (const plan::WithWindows* clause : analyzer.window_clauses) {
      for (const auto& [other, definition] : clause->windows) {
        if (other == name) found = &definition;
      }
    }
    if (found == nullptr || links > 1)
      throw NotFound("window {} is not defined", name)
          .As("MISSING_WINDOW_SPECIFICATION")
          .At(window.offset);
  }
  return *found;
}

bound::SortKey AnalyzeSortKey(const plan::SortKey& key, Expr value) {
  if (Holds(value->type, kMap) || Holds(value->type, kVariant)) {
    RefuseLikeSpark(Invalid("values of type {} cannot be sorted", ToString(value->type))
                        .As("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE")
                        .At(key.value.offset));
  }
  return {std::move(value), key.descending, key.nulls_first};
}

bound::Over AnalyzeWindow(Analyzer& analyzer, const plan::Window& written, const Site& site) {
  const plan::Window& window = NamedWindow(analyzer, written);
  bound::Over over;
  for (const plan::Expression& key : window.partitions)
    over.partitions.push_back(analyzer.Value(key, site));
  for (const plan::SortKey& key : window.order)
    over.order.push_back(AnalyzeSortKey(key, analyzer.Value(key.value, site)));
  if (!window.frame) return over;
  over.counts_rows = window.frame->counts_rows;
  Placed(window.offset, [&] {
    over.start = AnalyzeBound(analyzer, window.frame->start, over, site);
    over.end = AnalyzeBound(analyzer, window.frame->end, over, site);
    if (IsReversed(over.start, over.end))
      throw BadFrame("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON",
                     "the window frame starts after it ends");
  });
  return over;
}

}  // namespace bergy::spark
