#include <algorithm>
#include <set>

#include "base/text.h"
#include "spark/analyzer/functions/generators.h"
#include "spark/analyzer/placement.h"
#include "spark/analyzer/python/python.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using enum bound::Join::Kind;
using bound::ColumnId;
using Role = Attribute::Role;

struct Sides {
  Resolved left;
  Resolved right;
  bound::Join join;
};

bound::Rel Joined(const Sides& sides) {
  return bound::MakeRelation(sides.join, {sides.left.rows, sides.right.rows});
}

bool Uses(const Expr& value, const Scope& scope) {
  std::set<ColumnId> used;
  bound::ForEachColumn(value, [&](ColumnId id) { used.insert(id); });
  return std::ranges::any_of(scope.all(),
                             [&](const Attribute& each) { return used.contains(each.column.id); });
}

Error UsesBothSides() {
  return BadSubquery(
      "UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
      "a subquery in the condition of this join is not supported if it uses both sides");
}

// A subquery that needs only one side becomes a column of that side.
void ComputeSubqueries(Sides& sides) {
  sides.join.condition = bound::Substitute(sides.join.condition, [&](const Expr& part) -> Expr {
    if (part->If<bound::Subquery>() == nullptr) return nullptr;
    const bool needs_left = Uses(part, sides.left.scope);
    if (needs_left && Uses(part, sides.right.scope)) return nullptr;
    return bound::Ref(bound::Compute(needs_left ? sides.left.rows : sides.right.rows, part));
  });
}

// The engine would draw such a test for the rows of one side, and not for each pair.
bool DrawsForOneSide(const Sides& sides) {
  return std::ranges::any_of(bound::Conjuncts(sides.join.condition), [&](const Expr& test) {
    return test->is_random && !(Uses(test, sides.left.scope) && Uses(test, sides.right.scope));
  });
}

// The engine takes a subquery, a lateral side or such a draw only with a filter above an inner
// join. For other joins, a condition with one of the first two becomes a filter of a lateral side.
bound::Rel JoinSafely(Sides& sides) {
  bound::Join& join = sides.join;
  if (!join.condition) return Joined(sides);
  if (join.kind == kInner &&
      (join.is_lateral || join.condition->has_subquery || DrawsForOneSide(sides))) {
    const Expr condition = std::exchange(join.condition, nullptr);
    return bound::Where(Joined(sides), condition);
  }
  if (join.condition->has_subquery) ComputeSubqueries(sides);
  if (DrawsForOneSide(sides)) {
    RefuseLikeSpark(Invalid("only an inner join's condition can have a random test")
                        .WithHint("compute the random value as a column of one side")
                        .As("INVALID_NON_DETERMINISTIC_EXPRESSIONS"));
  }
  if (!join.condition->has_subquery && !join.is_lateral) return Joined(sides);
  if (join.kind == kFull) {
    throw UsesBothSides();
  }
  const bound::Rel& kept = join.kind == kRight ? sides.right.rows : sides.left.rows;
  const bound::Rel matches =
      bound::Where(join.kind == kRight ? sides.left.rows : sides.right.rows, join.condition);
  if (join.kind != kSemi && join.kind != kAnti)
    return bound::MakeRelation(bound::Join{kLeft, nullptr, true}, {kept, matches});
  const Expr exists = bound::Make(bound::Subquery{bound::Subquery::Kind::kExists,
                                                  bound::Query{matches}, sides.left.scope.Shown()},
                                  {}, {Kind::kBoolean});
  return bound::Where(kept, join.kind == kSemi ? exists : bound::Not(exists));
}

Scope ScopeAfter(Sides& sides) {
  const bound::Join::Kind kind = sides.join.kind;
  Scope scope = std::move(sides.left.scope);
  if (kind == kRight || kind == kFull) scope.AllowNulls();
  if (kind == kLeft || kind == kFull) sides.right.scope.AllowNulls();
  if (kind != kSemi && kind != kAnti) scope.Append(sides.right.scope);
  return scope;
}

// Like Spark, a natural join takes the first of several columns that have the name.
Attribute KeyOf(const Scope& scope, const plan::Name& key, const char* side, bool is_natural) {
  const Scope::Matches matches = scope.Find(key.parts);
  if (matches.found.size() == 1 || (is_natural && !matches.found.empty())) return *matches.found[0];
  if (matches.found.empty()) {
    throw NotFound("the {} side of the join has no column {}", side, key.ToString())
        .As("UNRESOLVED_USING_COLUMN_FOR_JOIN")
        .At(key.offset);
  }
  throw Invalid("column {} is ambiguous on the {} side of the join", key.ToString(), side)
      .As("AMBIGUOUS_REFERENCE")
      .At(key.offset);
}

// The keys come first, once. Each side's own can still be had under its table's name.
Resolved JoinByName(Sides& sides, const std::vector<plan::Name>& names, bool is_natural) {
  const bound::Join::Kind kind = sides.join.kind;
  std::vector<Attribute> keys;
  std::vector<Expr> tests;
  std::set<ColumnId> hidden;
  bound::Project merged;
  for (const plan::Name& name : names) {
    const Attribute left = KeyOf(sides.left.scope, name, "left", is_natural);
    const Attribute right = KeyOf(sides.right.scope, name, "right", is_natural);
    tests.push_back(bound::Equal(bound::Ref(left.column), bound::Ref(right.column)));
    hidden.insert({left.column.id, right.column.id});
    keys.push_back(kind == kRight ? right : left);
    if (kind != kFull) continue;
    const Expr either =
        bound::CallOf("coalesce", {bound::Ref(left.column), bound::Ref(right.column)});
    keys.back() = {
        merged.items.emplace_back(bound::NewColumn(left.column.name, either->type), either).column};
    keys.back().column.type.nullable = true;
  }
  if (!tests.empty()) sides.join.condition = bound::And(std::move(tests));
  Resolved joined{JoinSafely(sides)};
  if (!merged.items.empty()) joined.rows = bound::MakeRelation(std::move(merged), {joined.rows});
  std::set<ColumnId> first;
  for (const Attribute& key : keys) {
    first.insert(key.column.id);
    joined.scope.Add(key);
  }
  const Scope all = ScopeAfter(sides);
  for (Attribute each : all.all()) {
    if (hidden.contains(each.column.id)) each.role = Role::kJoinKey;
    if (!first.contains(each.column.id)) joined.scope.Add(std::move(each));
  }
  return joined;
}

std::vector<plan::Name> CommonNames(const Sides& sides, size_t offset) {
  std::vector<plan::Name> names;
  std::set<std::string> seen;
  for (const bound::Column& column : sides.left.scope.Shown()) {
    if (!seen.insert(Lower(column.name)).second) continue;
    const plan::Name name{{column.name}, offset};
    const Scope::Matches matches = sides.right.scope.Find(name.parts);
    if (!matches.found.empty() && matches.found[0]->role == Role::kShown) names.push_back(name);
  }
  return names;
}

// An inner join with a generator needs no join at all.
std::optional<Resolved> JoinGenerator(Analyzer& analyzer, const plan::Join& node, Resolved& left,
                                      const plan::Relation& right) {
  const auto* names = right.If<plan::Renamed>();
  const plan::Relation& source = names != nullptr ? right.inputs[0] : right;
  const auto* call = source.If<plan::TableFunction>();
  if (call == nullptr || node.is_natural || !node.keys.empty()) return std::nullopt;
  const auto* fixed = node.condition ? node.condition->If<plan::Constant>() : nullptr;
  const bool is_outer = node.kind == plan::Join::Kind::kLeft && !IsGenerator(call->name) &&
                        (!node.condition || (fixed != nullptr && fixed->value == Literal(true)));
  if (node.kind != plan::Join::Kind::kInner && !is_outer) return std::nullopt;
  Resolved made;
  if (IsGenerator(call->name)) {
    Generator generator =
        AnalyzeGenerator(analyzer, plan::Function(call->name, call->arguments, source.offset),
                         {"a table function", &left.scope});
    if (names != nullptr) generator.Rename(names->columns);
    made = {generator.Apply(left.rows),
            Scope(generator.columns, {names != nullptr ? names->name : call->name})};
  } else {
    const PythonCode python = node.is_lateral ? FindPython(analyzer, *call) : nullptr;
    if (!python || HasTableArgument(*call)) return std::nullopt;
    const bound::Query rows = CallPythonTable(analyzer, python, call->arguments, left, is_outer);
    made = {rows.rows, Scope(rows.columns, {python->name})};
    if (names != nullptr) made = Renamed(std::move(made), *names);
  }
  Resolved joined{made.rows, std::move(left.scope)};
  joined.scope.Append(made.scope);
  if (node.condition)
    joined.rows =
        bound::Where(joined.rows, analyzer.Condition(*node.condition, {"ON", &joined.scope}));
  return joined;
}

// `is_optional` if the join may give rows that have none of this side's.
Resolved Side(Analyzer& analyzer, const plan::Relation& written, bool is_optional) {
  const Checkpoint start(analyzer);
  Resolved side = analyzer.Resolve(written);
  if (written.frame) analyzer.frames.NoteSide(*written.frame);
  if (!is_optional) return side;
  Placed(written.offset, [&] {
    start.RefuseOuterColumns("this side of an outer, semi or anti join",
                             "ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED");
    start.RefuseRecurrence("on this side of an outer, semi or anti join");
  });
  return side;
}

void ResolveLateral(Analyzer& analyzer, const plan::Relation& right, Sides& sides) {
  const auto resolve = [&] { sides.right = analyzer.Resolve(right); };
  sides.join.is_lateral = analyzer.Correlated({"FROM", &sides.left.scope}, resolve).uses_nearest;
}

// A stored view may leave out the word LATERAL. That is tried second, so as to change no name that
// Spark finds.
void ResolveRight(Analyzer& analyzer, const plan::Relation& right, Sides& sides) {
  constexpr size_t kDeepestRetry = 3;  // or else one unknown name could take exponential time
  const bound::Join::Kind kind = sides.join.kind;
  try {
    sides.right = Side(analyzer, right, kind != kInner && kind != kRight);
  } catch (const Error& error) {
    if (!in_stored_view || !error.condition().starts_with("UNRESOLVED_COLUMN") ||
        (kind != kInner && kind != kLeft) || analyzer.outer.size() >= kDeepestRetry)
      throw;
    ResolveLateral(analyzer, right, sides);
  }
}

void CheckLateral(const plan::Join& node, const Sides& sides) {
  if (node.is_natural || !node.keys.empty()) {
    RefuseLikeSpark(Unsupported("a LATERAL join by the names of columns is not supported")
                        .WithHint("use ON")
                        .As(node.is_natural ? "INCOMPATIBLE_JOIN_TYPES"
                                            : "UNSUPPORTED_FEATURE.LATERAL_JOIN_USING"));
  }
  if (bound::IsRandom(*sides.right.rows) && !bound::HasOneRowAtMost(*sides.left.rows)) {
    RefuseLikeSpark(BadSubquery("NON_DETERMINISTIC_LATERAL_SUBQUERIES",
                                "a LATERAL subquery that is random is not supported"));
  }
}

void CheckCondition(const plan::Join& node, const Sides& sides) {
  if (node.is_lateral && sides.join.condition->is_random) {
    RefuseLikeSpark(BadSubquery("LATERAL_JOIN_CONDITION_NON_DETERMINISTIC",
                                "a random condition is not supported in a LATERAL join"));
  }
  ForEachSubquery(sides.join.condition, [&](const bound::Subquery& subquery) {
    const auto uses = [&](const Resolved& side) {
      return std::ranges::any_of(bound::Refs(subquery.outer),
                                 [&](const Expr& column) { return Uses(column, side.scope); });
    };
    if (uses(sides.left) && uses(sides.right)) RefuseLikeSpark(UsesBothSides());
  });
}

}  // namespace

Resolved Analyze(Analyzer& analyzer, const plan::Join& node, Inputs inputs) {
  const auto kind = static_cast<bound::Join::Kind>(node.kind);
  Sides sides{Side(analyzer, inputs[0], kind == kRight || kind == kFull), {}, {kind}};
  if (std::optional<Resolved> generated = JoinGenerator(analyzer, node, sides.left, inputs[1]))
    return *std::move(generated);

  if (node.is_lateral) {
    if (kind != kInner && kind != kLeft)
      throw Invalid("a LATERAL join must be an inner or a left one")
          .As("INVALID_LATERAL_JOIN_TYPE");
    ResolveLateral(analyzer, inputs[1], sides);
    CheckLateral(node, sides);
  } else {
    ResolveRight(analyzer, inputs[1], sides);
  }
  if (node.is_natural || !node.keys.empty())
    return JoinByName(sides, node.is_natural ? CommonNames(sides, inputs[1].offset) : node.keys,
                      node.is_natural);
  if (node.condition) {
    Scope both = sides.left.scope;
    both.Append(sides.right.scope);
    sides.join.condition = analyzer.Condition(*node.condition, {"ON", &both});
    Placed(node.condition->offset, [&] { CheckCondition(node, sides); });
  }
  bound::Rel rows = JoinSafely(sides);
  return {std::move(rows), ScopeAfter(sides)};
}

}  // namespace bergy::spark
