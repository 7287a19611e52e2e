#include "exec/dml/merge_scope.h"

#include <algorithm>
#include <map>

#include "duck/write/write_query.h"

namespace bergy::exec {
namespace {

using enum Predicate::Op;

// Up to about this many keys are listed, which is exact for every transform, buckets included.
constexpr size_t kMostListedKeys = 100'000;

// More keys are covered by a range in each partition, if there are no more of those than this.
constexpr size_t kMostRanges = 1'000;

bool IsExactNumber(const spark::DataType& type) { return type.is_numeric() && !type.is_floating(); }

// Empty unless the value is a column of the target, or a field within structs.
FieldPath PathOf(const Expr& value, const std::map<bound::ColumnId, const Field*>& columns) {
  if (const auto* member = value->If<bound::Member>()) {
    FieldPath path = PathOf(value->operands[0], columns);
    if (!path.empty()) path.push_back(&path.back()->type.fields[member->index]);
    return path;
  }
  const auto* column = value->If<bound::Reference>();
  return column != nullptr && columns.contains(column->id) ? FieldPath{columns.at(column->id)}
                                                           : FieldPath();
}

// The one value of the column's type that `value` may equal, which is in the type that they meet
// in.
Expr AsColumn(const Expr& value, const spark::DataType& column) {
  if (column.is_floating()) return nullptr;
  const bool is_exact =
      value->type == column ||
      (IsExactNumber(value->type) && IsExactNumber(column) && value->type.scale >= column.scale);
  return is_exact ? bound::Cast(value, column, true) : nullptr;
}

// `group` may be null.
Predicate Ranges(Engine& engine, const bound::Query& values, FieldId column, const Expr& group) {
  const Expr key = bound::Ref(values.columns[0]);
  bound::Query query = bound::Grouped(
      bound::Where(values.rows, bound::IsNotNull(key)), {group ? group : bound::Boolean(true)},
      {bound::SummaryOf("min", {key}, key->type), bound::SummaryOf("max", {key}, key->type)});
  std::vector<Predicate> ranges;
  engine.ForEachRow(
      {bound::First(query.rows, kMostRanges + 1), {query.columns[1], query.columns[2]}},
      [&](const Literal::List& row) {
        ranges.push_back(
            AllOf({Test(column, kGreaterOrEqual, {row[0]}), Test(column, kLessOrEqual, {row[1]})}));
      });
  return ranges.size() > kMostRanges ? Ranges(engine, values, column, nullptr)
                                     : AnyOf(std::move(ranges));
}

Predicate ScopeOf(Engine& engine, const RowChange& target, const MergeKey& key,
                  const bound::Rel& source) {
  const Field& column = *key.column.back();
  const bound::Query values = bound::Select(source, {key.value});
  const Expr value = bound::Ref(values.columns[0]);
  std::vector<Literal> listed;
  // Listing them takes far longer than this rough count.
  const bound::Query count = bound::Grouped(
      values.rows, {}, {bound::SummaryOf("approx_count_distinct", {value}, {spark::Kind::kLong})});
  const bool may_be_few =
      engine.FirstRow(count)[0].integer() <= static_cast<int64_t>(kMostListedKeys);
  if (may_be_few) {
    const bound::Query distinct = bound::Grouped(values.rows, {value}, {});
    engine.ForEachRow({bound::First(distinct.rows, kMostListedKeys + 1), distinct.columns},
                      [&](const Literal::List& row) { listed.push_back(row[0]); });
  }
  const bool all_listed = may_be_few && listed.size() <= kMostListedKeys;
  const bool matches_null =
      key.null_safe && (!all_listed || std::ranges::any_of(listed, &Literal::is_null));

  Expr group;
  for (const PartitionField& field : target.metadata().spec().fields) {
    if (field.source_id == column.id && field.transform.kind != Transform::Kind::kBucket &&
        CanTransform(field.transform, column.type)) {
      group = SortKeyOf(value, column.type, field.transform);
    }
  }
  Predicate scope = all_listed ? Test(column.id, kIn, std::move(listed))
                               : Ranges(engine, values, column.id, group);
  return matches_null ? AnyOf({std::move(scope), Test(column.id, kIsNull)}) : scope;
}

}  // namespace

std::vector<MergeKey> FindMergeKeys(const RowChange& target, const Expr& on) {
  std::map<bound::ColumnId, const Field*> columns;
  for (const Field& column : target.metadata().schema().fields)
    columns.emplace(target.table().columns[columns.size()].id, &column);
  const auto uses_target = [&](const Expr& value) {
    bool uses = value->is_random;
    bound::ForEachColumn(value, [&](bound::ColumnId id) {
      uses = uses || columns.contains(id) ||
             std::ranges::count(target.table().metadata, id, &bound::Column::id) > 0;
    });
    return uses;
  };
  std::vector<MergeKey> keys;
  for (const Expr& test : bound::Conjuncts(on)) {
    const bool null_safe = test->Is(bound::Operator::kSame);
    for (size_t side = 0; side < 2 && (null_safe || test->Is(bound::Operator::kEqual)); ++side) {
      Expr column = test->operands[side];
      const auto* cast = column->If<spark::Conversion>();
      if (cast != nullptr && cast->mode == spark::Conversion::Mode::kCast)
        column = column->operands[0];
      const FieldPath path = PathOf(column, columns);
      const Expr& other = test->operands[1 - side];
      if (path.empty() || uses_target(other)) continue;
      const bool is_same_type = column == test->operands[side] && other->type == column->type;
      keys.push_back(
          {path, AsColumn(other, column->type), null_safe, is_same_type ? other : nullptr});
    }
  }
  return keys;
}

void KeepKeys(const RowChange& target, const std::vector<MergeKey>& keys,
              std::vector<Expr>& values) {
  for (const MergeKey& key : keys) {
    // Values of these types may be equal and yet differ, as 0.0 and -0.0 do.
    const Type& type = key.column[0]->type;
    if (!key.written || type.is_nested() || type.is_floating() || type.kind >= Type::Kind::kVariant)
      continue;
    const size_t place = key.column[0] - target.metadata().schema().fields.data();
    if (bound::Same(values[place], key.written))
      values[place] = bound::Ref(target.table().columns[place]);
  }
}

Predicate KeyScope(Engine& engine, const RowChange& target, const std::vector<MergeKey>& keys,
                   const bound::Rel& source) {
  std::vector<Predicate> scopes;
  for (const MergeKey& key : keys) {
    if (key.value) scopes.push_back(ScopeOf(engine, target, key, source));
  }
  return AllOf(std::move(scopes));
}

}  // namespace bergy::exec
