#include "duck/print/rewrites.h"

#include <fmt/format.h>

#include "spark/plan/build_relations.h"
#include "spark/types/table_types.h"

namespace bergy {

using bound::Expr;

Expr AsExists(const bound::Node& node) {
  const bound::Subquery& in = *node.If<bound::Subquery>();
  const bool negated = in.kind == bound::Subquery::Kind::kNotIn;
  std::vector<std::string> names;
  for (size_t i = 0; i < node.operands.size(); ++i) names.push_back(fmt::format("field{}", i));
  const Expr wanted = bound::Struct(names, node.operands);
  const Expr found = bound::Struct(names, bound::Refs(in.query.columns));
  const auto match = [&](const Expr& a, const Expr& b) {
    std::vector<Expr> tests;
    for (size_t i = 0; i < names.size(); ++i)
      tests.push_back(bound::Equal(bound::MemberOf(a, i), bound::MemberOf(b, i)));
    const Expr equal = bound::And(std::move(tests));
    return negated ? bound::CallOf("coalesce", {equal, bound::Boolean(true)}) : equal;
  };
  Expr exists;
  if (wanted->is_random) {
    // Within the subquery, it would be drawn anew for each row there.
    const spark::DataType type = spark::AsNullable(spark::ArrayOf(found->type));
    const Expr all = bound::Make(
        bound::Subquery{
            bound::Subquery::Kind::kScalar,
            bound::Grouped(in.query.rows, {}, {bound::SummaryOf("list", {found}, type)})},
        {}, type);
    const Expr count = bound::Let(wanted, 0, [&](const Expr& row) {
      return bound::CallOf(
          "size", {bound::FilterItems(all, 1, [&](const Expr& item, const Expr& /*place*/) {
            return match(row, item);
          })});
    });
    exists = bound::Compare(bound::Operator::kGreater,
                            {bound::CallOf("coalesce", {count, bound::Int(0)}), bound::Int(0)});
  } else {
    exists = bound::Make(bound::Subquery{bound::Subquery::Kind::kExists,
                                         {bound::Where(in.query.rows, match(wanted, found))}},
                         {}, node.type);
  }
  return negated ? bound::Not(exists) : exists;
}

bound::Rel DrawnFirst(bound::Rel rows, const Expr& condition) {
  std::vector<Expr> certain;
  std::vector<Expr> random;
  for (const Expr& part : bound::Conjuncts(condition))
    (part->is_random ? random : certain).push_back(part);
  if (!certain.empty()) rows = bound::Where(rows, bound::And(std::move(certain)));
  const bound::Column drawn = bound::Compute(rows, bound::And(std::move(random)), "drawn");
  return bound::Where(rows, bound::Ref(drawn));
}

}  // namespace bergy
