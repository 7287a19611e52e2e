#include "spark/plan/ranges/plain_ranges.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "spark/plan/build_relations.h"
#include "spark/plan/folding.h"
#include "spark/plan/ranges/comparison.h"

namespace bergy::bound {
namespace {

// Gives a value as a function of one column, if it is one.
using Tracer = std::function<std::optional<Subject>(const Expr&)>;

// Whether each row has the values of some row of this input, and no NULLs in their places.
bool Keeps(const Relation& rows, size_t input) {
  if (const auto* join = rows.If<Join>()) {
    if (join->kind == Join::Kind::kInner || join->kind == Join::Kind::kFull)
      return join->kind == Join::Kind::kInner;
    return input == (join->kind == Join::Kind::kRight ? 1 : 0);
  }
  return rows.If<Project>() != nullptr || rows.If<Filter>() != nullptr ||
         rows.If<Sort>() != nullptr || rows.If<Unnest>() != nullptr;
}

// What a column is computed as, from others that `rows` also have. Null if that is not known.
Expr DefinitionOf(ColumnId id, const Relation& rows) {
  if (const auto* project = rows.If<Project>()) {
    for (const Item& item : project->items) {
      if (item.column.id == id) return item.value;
    }
  }
  for (size_t i = 0; i < rows.inputs.size(); ++i) {
    if (Expr value = Keeps(rows, i) ? DefinitionOf(id, *rows.inputs[i]) : nullptr) return value;
  }
  return nullptr;
}

bool IsColumn(const Expr& value) {
  return value->If<Member>() != nullptr ? IsColumn(value->operands[0])
                                        : value->If<Reference>() != nullptr;
}

// Follows a subject's column down as far as steps lead.
std::optional<Subject> Traced(Subject subject, const std::vector<Rel>& inputs,
                              const spark::Zone& zone) {
  for (Expr& value = subject.column; !IsColumn(value);) {
    std::optional<Step> step = Step::Of(value, zone);
    if (!step) return std::nullopt;
    value = subject.steps.emplace_back(*std::move(step)).operand();
  }
  const auto* column = subject.column->If<Reference>();
  for (size_t i = 0; column != nullptr && i < inputs.size(); ++i) {
    const Expr value = DefinitionOf(column->id, *inputs[i]);
    if (!value) continue;
    if (auto deeper = Traced({value, subject.steps}, inputs, zone)) return deeper;
  }
  return subject;
}

// A condition with NOT moved down to its leaves.
struct Term {
  Expr source;
  bool is_negated = false;
  bool needs_all = true;  // of its operands
  std::vector<Term> operands;
  std::optional<Comparison> comparison;
  int64_t cycle = 0;  // the shortest that it cannot be solved without

  Expr AsWritten() const { return is_negated ? Not(source) : source; }
};

std::optional<Comparison> ComparisonOf(const Node& node, bool is_negated, const Tracer& trace,
                                       const spark::Zone& zone) {
  using enum Operator;
  const auto* op = node.If<Operator>();
  if (op == nullptr || *op > kBetween) return std::nullopt;
  const bool is_flipped = *op < kIn && node.operands[0]->is_constant;
  const Expr& value = node.operands[is_flipped ? 1 : 0];
  const auto varies = [](const Expr& operand) { return !operand->is_constant; };
  if (std::ranges::count_if(node.operands, varies) != 1) return std::nullopt;
  std::optional<Subject> subject = trace(value);
  if (!subject || !HasRanges(subject->column->type)) return std::nullopt;
  // A scan needs no help with a list of values, or with a cast that keeps every integer.
  if (std::ranges::all_of(subject->steps, &Step::widens) && (*op == kIn || !subject->steps.empty()))
    return std::nullopt;

  Comparison comparison{*std::move(subject)};
  const bool is_above = *op == kGreater || *op == kGreaterOrEqual;
  if (*op >= kLess && *op <= kGreaterOrEqual) {
    const bool is_less = (*op == kLess || *op == kGreaterOrEqual) != is_flipped;
    comparison.kind = is_less ? Comparison::Kind::kLess : Comparison::Kind::kLessOrEqual;
    is_negated = is_negated != (is_above != is_flipped);
  }
  if (*op == kBetween) comparison.kind = Comparison::Kind::kBetween;
  comparison.is_negated = is_negated != (*op == kNotEqual || *op == kDistinct);
  comparison.passes_null = comparison.is_negated && (*op == kSame || *op == kDistinct);
  for (const Expr& operand : node.operands) {
    if (!operand->is_constant) continue;
    std::optional<Literal> constant = TryFold(operand, zone);
    if (constant && constant->is_null() && *op == kIn && !comparison.is_negated) continue;
    if (!constant || constant->is_null()) return std::nullopt;
    comparison.constants.push_back(*std::move(constant));
  }
  if (*op == kIn) std::ranges::sort(comparison.constants);
  return comparison;
}

Term TermOf(const Expr& condition, bool is_negated, const Tracer& trace, const spark::Zone& zone) {
  Term term{condition, is_negated};
  // Under NOT, an IN with a subquery has rules of its own.
  if (condition->Is(Operator::kNot) && !condition->has_subquery)
    return TermOf(condition->operands[0], !is_negated, trace, zone);
  if (!condition->Is(Operator::kAnd) && !condition->Is(Operator::kOr)) {
    term.comparison = ComparisonOf(*condition, is_negated, trace, zone);
    term.cycle = term.comparison ? term.comparison->Cycle() : 0;
    return term;
  }
  term.needs_all = condition->Is(Operator::kAnd) != is_negated;
  for (const Expr& part : condition->operands) {
    Term operand = TermOf(part, is_negated, trace, zone);
    if (operand.operands.empty() || operand.needs_all != term.needs_all) {
      term.operands.push_back(std::move(operand));
    } else {
      std::ranges::move(operand.operands, std::back_inserter(term.operands));
    }
  }
  const auto [shortest, longest] = std::ranges::minmax_element(term.operands, {}, &Term::cycle);
  term.cycle = term.needs_all ? longest->cycle : shortest->cycle;
  return term;
}

// Adds the columns that a term compares through some step, each once.
void AddHiddenColumns(const Term& term, std::vector<Expr>& columns) {
  for (const Term& operand : term.operands) AddHiddenColumns(operand, columns);
  if (!term.comparison || term.comparison->subject.steps.empty()) return;
  const Expr& column = term.comparison->subject.column;
  if (std::ranges::none_of(columns, std::bind_front(Same, column))) columns.push_back(column);
}

std::vector<Expr> HiddenColumns(const Term& term) {
  std::vector<Expr> columns;
  AddHiddenColumns(term, columns);
  return columns;
}

Solution Solve(Term& term, const Expr& column, const Solution& within);

// Removes the terms that the solution decides. A year narrows the search for a month, and that the
// search for a day.
Solution SolveAll(std::vector<Term*>& terms, const Expr& column, Solution within) {
  std::vector<Term*> in_turn = terms;
  std::ranges::stable_sort(in_turn, std::greater(), &Term::cycle);
  std::vector<Term*> decided;
  for (Term* term : in_turn) {
    within = Solve(*term, column, within);
    if (within.is_exact) decided.push_back(term);
  }
  std::ranges::sort(decided);
  std::erase_if(terms, [&](Term* term) { return std::ranges::binary_search(decided, term); });
  within.is_exact = terms.empty();
  return within;
}

std::vector<Term*> ConjunctsOf(Term& term) {
  if (term.operands.empty() || !term.needs_all) return {&term};
  std::vector<Term*> terms;
  for (Term& operand : term.operands) terms.push_back(&operand);
  return terms;
}

Solution Solve(Term& term, const Expr& column, const Solution& within) {
  if (term.operands.empty()) {
    if (!term.comparison || !Same(term.comparison->subject.column, column))
      return {within.values, within.has_null, false};
    Solution solution = term.comparison->Solve(within.values);
    solution.has_null = solution.has_null && within.has_null;
    return solution;
  }
  if (term.needs_all) {
    std::vector<Term*> terms = ConjunctsOf(term);
    return SolveAll(terms, column, within);
  }
  Solution any;
  for (Term& operand : term.operands) {
    const Solution solution = Solve(operand, column, within);
    any.values.insert(any.values.end(), solution.values.begin(), solution.values.end());
    any.has_null = any.has_null || solution.has_null;
    any.is_exact = any.is_exact && solution.is_exact;
  }
  any.values = Union(std::move(any.values));
  return any;
}

// The ranges that follow from all of `terms`, which lose those that the ranges decide.
std::vector<Expr> TakeRanges(std::vector<Term*>& terms, const std::vector<Expr>& columns) {
  std::vector<Expr> ranges;
  for (const Expr& column : columns) {
    const RangeSet all = {AllValuesOf(column->type)};
    const size_t count = terms.size();
    const Solution solution = SolveAll(terms, column, {all, true});
    if (solution.values == all && terms.size() == count) continue;
    const Expr test = IsWithin(column, solution.values);
    ranges.push_back(solution.has_null ? Or({IsNull(column), test}) : test);
  }
  return ranges;
}

Expr Rewritten(Term& term) {
  const std::vector<Expr> columns = HiddenColumns(term);
  if (columns.empty()) return term.AsWritten();
  std::vector<Term*> rest = ConjunctsOf(term);
  std::vector<Expr> parts = TakeRanges(rest, columns);
  for (Term* part : rest) {
    std::vector<Expr> choices;
    for (Term& choice : part->operands) choices.push_back(Rewritten(choice));
    parts.push_back(choices.empty() ? part->AsWritten() : Or(std::move(choices)));
  }
  return And(std::move(parts));
}

// Takes one condition down to the scans.
class Descent {
 public:
  Descent(const Expr& condition, const spark::Zone& zone) : condition_(condition), zone_(zone) {}

  // `trace` is for the columns of `rows`. With `is_inner`, the condition cannot name them.
  Rel Into(const Rel& rows, const Tracer& trace, bool is_inner) const {
    if (const auto* scan = rows->If<Scan>()) return is_inner ? Limited(rows, *scan, trace) : rows;
    if (const auto* group = rows->If<Aggregate>(); group != nullptr && group->sets.empty()) {
      const Rel input = Within({rows->inputs[0], group->keys}, group->keys, trace);
      return input == rows->inputs[0] ? rows : MakeRelation(*group, {input});
    }
    if (const auto* common = rows->If<CommonRows>();
        common != nullptr && common->table->uses <= 1) {
      CommonTable table = *common->table;
      table.query.rows = Within(table.query, common->columns, trace);
      if (table.query.rows == common->table->query.rows) return rows;
      return MakeRelation(
          CommonRows{std::make_shared<const CommonTable>(std::move(table)), common->columns});
    }
    if (const auto* set = rows->If<SetOperation>()) {
      SetOperation narrowed = *set;
      for (Query& term : narrowed.terms) term.rows = Within(term, set->columns, trace);
      const bool is_same =
          std::ranges::equal(set->terms, narrowed.terms, {}, &Query::rows, &Query::rows);
      return is_same ? rows : MakeRelation(std::move(narrowed));
    }
    std::vector<Rel> inputs = rows->inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (Keeps(*rows, i)) inputs[i] = Into(inputs[i], trace, is_inner);
    }
    return inputs == rows->inputs ? rows : MakeRelation(rows->operation, std::move(inputs));
  }

 private:
  // The columns of `query` are known as `names` outside it.
  Rel Within(const Query& query, const std::vector<Column>& names, const Tracer& trace) const {
    const auto inner = [&](const Expr& value) -> std::optional<Subject> {
      std::optional<Subject> subject = trace(value);
      const auto* column = subject ? subject->column->If<Reference>() : nullptr;
      if (column == nullptr) return std::nullopt;
      const size_t place = std::ranges::find(names, column->id, &Column::id) - names.begin();
      if (place == names.size()) return std::nullopt;
      return Traced({Ref(query.columns[place]), std::move(subject->steps)}, {query.rows}, zone_);
    };
    return Into(query.rows, inner, true);
  }

  Rel Limited(const Rel& rows, const Scan& scan, const Tracer& trace) const {
    Term term = TermOf(condition_, false, trace, zone_);
    std::vector<Expr> columns = HiddenColumns(term);
    std::erase_if(columns, [&](const Expr& column) {
      bool is_here = false;
      ForEachColumn(column, [&](ColumnId id) {
        is_here = std::ranges::find(scan.columns, id, &Column::id) != scan.columns.end();
      });
      return !is_here;
    });
    std::vector<Term*> terms = ConjunctsOf(term);
    std::vector<Expr> ranges = TakeRanges(terms, columns);
    return ranges.empty() ? rows : Where(rows, And(std::move(ranges)));
  }

  const Expr& condition_;
  const spark::Zone& zone_;
};

}  // namespace

Expr WithPlainRanges(const Expr& condition, const std::vector<Rel>& inputs,
                     const spark::Zone& zone) {
  const auto trace = [&](const Expr& value) { return Traced({value}, inputs, zone); };
  Term term = TermOf(condition, false, trace, zone);
  return HiddenColumns(term).empty() ? condition : Rewritten(term);
}

Rel WithInnerRanges(const Rel& rows, const Expr& condition, const spark::Zone& zone) {
  const auto trace = [&](const Expr& value) { return Traced({value}, {rows}, zone); };
  Rel narrowed = Descent(condition, zone).Into(rows, trace, false);
  // Fewer rows would change what is drawn for the others.
  return narrowed != rows && IsRandom(*rows) ? rows : narrowed;
}

}  // namespace bergy::bound
