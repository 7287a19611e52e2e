#include "exec/dml/merge_scope.h"

#include <algorithm>

#include "base/text.h"
#include "duck/print/sql_text.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;
using enum Predicate::Op;

// Up to about this many keys are listed, which is exact for every transform, buckets included.
constexpr size_t kMostListedKeys = 100'000;

// More keys are covered by a range in each partition, if there are no more of those than this.
constexpr size_t kMostRanges = 1'000;

bool IsExactNumber(const Type& type) {
  return type.kind == Type::Kind::kInt || type.kind == Type::Kind::kLong ||
         type.kind == Type::Kind::kDecimal;
}

// The one value of the column's type that `value` may equal. Empty if there may be several.
std::string AsColumn(const std::string& value, const std::optional<Type>& type,
                     const Type& column) {
  using enum Type::Kind;
  if (!type || column.is_nested() || column.is_floating()) return "";
  const std::string name = out::TypeName(column);
  if ((IsExactNumber(*type) && IsExactNumber(column)) || out::TypeName(*type) == name)
    return out::Cast(value, name, true);
  // These are the casts that the comparison makes.
  if (type->kind == kString && column.kind == kInt)
    return out::Cast(out::Cast(value, "BIGINT"), name, true);
  const bool is_cast = type->kind == kString
                           ? column.kind != kDecimal
                           : type->kind == kTimestamp && column.kind == kTimestampTz;
  return is_cast ? out::Cast(value, name) : "";
}

Predicate Ranges(Engine& engine, const std::string& values, FieldId column,
                 const std::string& group) {
  std::vector<Predicate> ranges;
  engine.ForEachRow(
      fmt::format("SELECT min(k), max(k) FROM ({}) WHERE k IS NOT NULL GROUP BY {} LIMIT {}",
                  values, group, kMostRanges + 1),
      [&](const Literal::List& row) {
        ranges.push_back(
            AllOf({Test(column, kGreaterOrEqual, {row[0]}), Test(column, kLessOrEqual, {row[1]})}));
      });
  return ranges.size() > kMostRanges ? Ranges(engine, values, column, "()")
                                     : AnyOf(std::move(ranges));
}

Predicate ScopeOf(Engine& engine, const RowChange& target, const MergeKey& key,
                  const std::string& source) {
  const Field& column = *key.column.back();
  const std::string values = target.Query(fmt::format("SELECT {} AS k FROM {}", key.value, source));
  std::vector<Literal> listed;
  // Listing them takes far longer than this rough count.
  const bool may_be_few =
      engine.Evaluate(fmt::format("approx_count_distinct(k) FROM ({})", values)).integer() <=
      static_cast<int64_t>(kMostListedKeys);
  if (may_be_few) {
    engine.ForEachRow(
        fmt::format("SELECT DISTINCT k FROM ({}) LIMIT {}", values, kMostListedKeys + 1),
        [&](const Literal::List& row) { listed.push_back(row[0]); });
  }
  const bool all_listed = may_be_few && listed.size() <= kMostListedKeys;
  const bool matches_null =
      key.null_safe && (!all_listed || std::ranges::any_of(listed, &Literal::is_null));

  std::string group = "()";
  for (const PartitionField& field : target.metadata().spec().fields) {
    if (field.source_id == column.id && field.transform.kind != Transform::Kind::kBucket &&
        CanTransform(field.transform, column.type)) {
      group = out::SortKey("k", column.type, field.transform);
    }
  }
  Predicate scope = all_listed ? Test(column.id, kIn, std::move(listed))
                               : Ranges(engine, values, column.id, group);
  return matches_null ? AnyOf({std::move(scope), Test(column.id, kIsNull)}) : scope;
}

}  // namespace

std::vector<MergeKey> FindMergeKeys(Engine& engine, const RowChange& target, const Expression& on,
                                    const std::string& source, const std::string& source_alias) {
  std::vector<MergeKey> keys;
  for (const Equality& equality : on.equalities) {
    const FieldPath column = target.Resolve(equality.column);
    const bool of_source =
        equality.column.size() > 1 && EqualsIgnoreCase(equality.column[0], source_alias);
    if (column.empty() || of_source || IsRepeated(column)) continue;
    std::vector<QueryColumn> value;
    try {
      value =
          engine.Describe(target.Query(fmt::format("SELECT {} FROM {}", equality.value, source)));
    } catch (const Error&) {
      continue;  // the other side needs the target too
    }
    keys.push_back(
        {column, AsColumn(equality.value, value[0].type, column.back()->type), equality.null_safe});
  }
  return keys;
}

Predicate KeyScope(Engine& engine, const RowChange& target, const std::vector<MergeKey>& keys,
                   const std::string& source) {
  std::vector<Predicate> scopes;
  for (const MergeKey& key : keys) {
    if (!key.value.empty()) scopes.push_back(ScopeOf(engine, target, key, source));
  }
  return AllOf(std::move(scopes));
}

}  // namespace bergy::sql
