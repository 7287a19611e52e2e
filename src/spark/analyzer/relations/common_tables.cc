// The tables of a WITH clause.

#include <ranges>
#include <set>

#include "base/text.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/types/stored_view.h"
#include "spark/types/table_types.h"

namespace bergy::spark {

struct CommonName {
  std::string name;  // in lower case
  std::shared_ptr<bound::CommonTable> table;
  std::vector<Analyzer::OuterUse> outer_uses;
  std::vector<CommonName*> steps;  // the recursive tables around it, whose last step it reads

  // While a recursive table is analyzed, it has these instead. The first term has no columns yet.
  std::vector<bound::Column> recurring;
  int recurrences = 0;
};

namespace {

// Spark's limits. It counts the rows of all levels, and this only those of each.
constexpr int64_t kMostLevels = 100;
constexpr int64_t kMostRows = 1'000'000;
// A stored view may be from a release that had no limit.
constexpr int64_t kMostStoredLevels = 100'000;

Error BadRecursion(const char* condition, std::string_view problem) {
  return Invalid("a recursive table {}", problem).As(condition);
}

Expr OfLastStep(const CommonName& name,
                const std::function<bound::Summary(const Expr& level)>& summary) {
  const std::vector<bound::Column> columns = bound::Copies(name.recurring);
  const bound::Rel rows = bound::MakeRelation(bound::Recurrence{name.recurring[0].id, columns});
  const bound::Query one = bound::Grouped(rows, {}, {summary(bound::Ref(columns.back()))});
  return bound::Make(bound::Subquery{bound::Subquery::Kind::kScalar, one}, {}, one.columns[0].type);
}

// The level of the rows that a step makes, unless the recursion must stop.
Expr NextLevel(const CommonName& name, int64_t most_levels) {
  const DataType number{Kind::kLong};
  const Expr last =
      OfLastStep(name, [&](const Expr& level) { return bound::SummaryOf("max", {level}, number); });
  const Expr rows = OfLastStep(name, [](const Expr& /*level*/) { return bound::CountRows(); });
  const auto exceeds = [](const Expr& value, int64_t most) {
    return bound::Compare(bound::Operator::kGreaterOrEqual, {value, bound::Long(most)});
  };
  return bound::Case(
      {exceeds(last, most_levels < 0 ? INT64_MAX : most_levels),
       bound::Failure(
           fmt::format(
               "the recursion of {} has not ended after {} levels; MAX RECURSION LEVEL allows more",
               name.name, most_levels),
           "RECURSION_LEVEL_LIMIT_EXCEEDED", number),
       exceeds(rows, kMostRows + 1),
       bound::Failure(fmt::format("one level of {} has more than {} rows", name.name, kMostRows),
                      "RECURSION_ROW_LIMIT_EXCEEDED", number),
       bound::CallOf("+", {last, bound::Long(1)})});
}

bound::Query Named(Resolved rows, const plan::CommonTable& written) {
  return Renamed(std::move(rows), {written.name.parts[0], written.columns}).query();
}

// In a stored view, a step may give exact numbers of another type, whose values must then fit.
bool MayConvert(const DataType& from, const DataType& to) {
  if (from.is_integral()) return in_stored_view && (to.is_numeric() || to.kind == Kind::kString);
  return in_stored_view && from.kind == Kind::kDecimal && to.kind == Kind::kDecimal;
}

// The last term of its union is the step, and takes the types of those before it.
std::optional<bound::Query> Recursive(Analyzer& analyzer, const plan::CommonTable& written,
                                      const plan::Relation& body, CommonName& name) {
  if (const auto* with = body.If<plan::With>()) {
    const Setting within(analyzer.common_names, analyzer.common_names);
    analyzer.Define(*with);
    return Recursive(analyzer, written, body.inputs[0], name);
  }
  const auto* all = body.If<plan::SetOperation>();
  if (all == nullptr || all->kind != plan::SetOperation::Kind::kUnion) return std::nullopt;
  plan::Relation start = body;
  start.inputs.pop_back();
  const bound::Query first =
      Named(analyzer.Resolve(start.inputs.size() == 1 ? start.inputs[0] : start), written);
  name.recurring = bound::Copies(first.columns);
  for (bound::Column& column : name.recurring) column.type = AsNullable(column.type);
  name.recurring.push_back(bound::NewColumn("level", {Kind::kLong}));
  const bound::Query step = analyzer.Query(body.inputs.back());
  if (name.recurrences == 0) return std::nullopt;
  if (!all->keeps_duplicates)
    RefuseLikeSpark(
        BadRecursion("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "needs UNION ALL, and not UNION"));
  if (step.columns.size() != first.columns.size())
    throw BadRecursion("NUM_COLUMNS_MISMATCH",
                       "must have as many columns in its step as at its start");
  std::vector<Expr> values = bound::Refs(step.columns);
  for (size_t i = 0; i < values.size(); ++i) {
    const DataType& type = first.columns[i].type;
    if (Wider(type, values[i]->type) != type && !MayConvert(values[i]->type, type)) {
      throw BadRecursion("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
                         fmt::format("has {} in column {}, but its step gives {}", ToString(type),
                                     i + 1, ToString(values[i]->type)));
    }
    values[i] = bound::Cast(values[i], type);
  }
  bound::Rel rows = step.rows;
  if (!all->keeps_duplicates) {
    values.push_back(bound::Long(0));  // a count would make every row new
  } else {
    values.push_back(bound::Ref(bound::Compute(
        rows, NextLevel(name, written.most_levels.value_or(in_stored_view ? kMostStoredLevels
                                                                          : kMostLevels)))));
    // The engine would not compute a level that nothing reads.
    rows = bound::Where(rows,
                        bound::Compare(bound::Operator::kGreater, {values.back(), bound::Long(0)}));
  }
  std::vector<Expr> starts = bound::Refs(first.columns);
  starts.push_back(bound::Long(0));
  rows = bound::MakeRelation(bound::Recursion{bound::Select(first.rows, starts),
                                              bound::Select(rows, values), name.recurring});
  if (!all->keeps_duplicates) rows = bound::MakeRelation(bound::Aggregate{name.recurring}, {rows});
  return bound::Query{rows, {name.recurring.begin(), name.recurring.end() - 1}};
}

std::shared_ptr<CommonName> DefineOne(Analyzer& analyzer, const plan::CommonTable& written) {
  auto name = std::make_shared<CommonName>(Lower(written.name.parts[0]));
  std::vector<int> earlier_reads;
  for (const auto& other : analyzer.common_names) earlier_reads.push_back(other->recurrences);
  const auto earlier_uses = std::ssize(analyzer.outer_uses);
  const Setting within(analyzer.common_names, analyzer.common_names);
  std::optional<bound::Query> query;
  if (written.is_recursive) {
    analyzer.common_names.push_back(name);
    query = Recursive(analyzer, written, *written.query, *name);
    name->recurring.clear();
    name->recurrences = 0;
  }
  if (!query) query = Named(analyzer.Resolve(*written.query), written);
  name->outer_uses.assign(analyzer.outer_uses.begin() + earlier_uses, analyzer.outer_uses.end());
  analyzer.outer_uses.resize(earlier_uses);
  // What it reads counts where it is used.
  for (size_t i = 0; i < earlier_reads.size(); ++i) {
    CommonName& other = *analyzer.common_names[i];
    if (std::exchange(other.recurrences, earlier_reads[i]) > earlier_reads[i])
      name->steps.push_back(&other);
  }
  name->table = std::make_shared<bound::CommonTable>(
      *std::move(query), !name->outer_uses.empty() || !name->steps.empty());
  return name;
}

Resolved ReadLastStep(CommonName& name) {
  if (name.recurring.empty())
    throw BadRecursion("INVALID_RECURSIVE_CTE",
                       "can read itself only in the last term of a UNION ALL");
  ++name.recurrences;
  std::vector<bound::Column> columns = bound::Copies(name.recurring);
  const bound::Rel rows = bound::MakeRelation(bound::Recurrence{name.recurring[0].id, columns});
  columns.pop_back();
  return {rows, Scope(columns, {name.name})};
}

}  // namespace

void Analyzer::Define(const plan::With& with) {
  std::set<std::string> seen;
  for (const plan::CommonTable& table : with.tables) {
    Placed(table.name.offset, [&] {
      if (!seen.insert(Lower(table.name.parts[0])).second)
        throw Invalid("WITH defines {} twice", table.name.ToString()).As("DUPLICATED_CTE_NAMES");
      std::shared_ptr<CommonName> name = DefineOne(*this, table);
      common_names.push_back(std::move(name));
    });
  }
}

Resolved Analyze(Analyzer& analyzer, const plan::With& node, Inputs inputs) {
  const Setting within(analyzer.common_names, analyzer.common_names);
  analyzer.Define(node);
  return analyzer.Resolve(inputs[0]);
}

int Recurrences(const Analyzer& analyzer) {
  int count = 0;
  for (const std::shared_ptr<CommonName>& name : analyzer.common_names) count += name->recurrences;
  return count;
}

std::optional<Resolved> ReadCommonTable(Analyzer& analyzer, const plan::Read& read) {
  if (read.name.parts.size() > 1) return std::nullopt;
  const std::string wanted = Lower(read.name.parts[0]);
  for (const std::shared_ptr<CommonName>& name : analyzer.common_names | std::views::reverse) {
    if (name->name != wanted) continue;
    if (read.travels())
      throw Invalid("{} is not a table, so it has no earlier versions", read.name.ToString())
          .As("UNSUPPORTED_FEATURE.TIME_TRAVEL");
    if (!name->table) return ReadLastStep(*name);
    ++name->table->uses;
    for (CommonName* step : name->steps) ++step->recurrences;
    analyzer.outer_uses.insert(analyzer.outer_uses.end(), name->outer_uses.begin(),
                               name->outer_uses.end());
    const std::vector<bound::Column> columns = bound::Copies(name->table->query.columns);
    return Resolved{bound::MakeRelation(bound::CommonRows{name->table, columns}),
                    Scope(columns, read.name.parts)};
  }
  return std::nullopt;
}

}  // namespace bergy::spark
