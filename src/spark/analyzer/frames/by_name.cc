// Putting columns, and the fields within them, in another order by their names.

#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/frames/steps.h"
#include "spark/plan/row_type.h"
#include "spark/types/table_types.h"
#include "spark/types/type_json.h"

namespace bergy::spark::frames {
namespace {

std::optional<size_t> PlaceOf(const DataType& row, const std::string& name) {
  const auto is_named = [&](const std::string& each) { return EqualsIgnoreCase(each, name); };
  const auto count = std::ranges::count_if(row.names, is_named);
  if (count > 1)
    throw Invalid("there are {} columns called {}", count, name).As("COLUMN_ALREADY_EXISTS");
  if (count == 0) return std::nullopt;
  return std::ranges::find_if(row.names, is_named) - row.names.begin();
}

std::vector<Expr> FieldsLike(const DataType& row, const std::vector<Expr>& fields,
                             const DataType& shape, size_t depth);

// The value with the fields of `shape`, at any depth. Each keeps its own type.
Expr Like(const Expr& value, const DataType& shape, size_t depth) {
  const DataType& type = value->type;
  if (type.kind != shape.kind || type == shape || !Holds(type, Kind::kStruct)) return value;
  const auto items_like = [&](const Expr& array, const DataType& item_shape) {
    return bound::MapItems(array, depth, [&](const Expr& item, const Expr& /*place*/) {
      return Like(item, item_shape, depth + 1);
    });
  };
  if (type.kind == Kind::kArray) return items_like(value, shape.children[0]);
  if (type.kind == Kind::kMap) {
    return bound::CallOf("map_from_arrays",
                         {items_like(bound::CallOf("map_keys", {value}), shape.children[0]),
                          items_like(bound::CallOf("map_values", {value}), shape.children[1])});
  }
  std::vector<Expr> fields;
  for (size_t i = 0; i < type.names.size(); ++i) fields.push_back(bound::MemberOf(value, i));
  const Expr row = bound::Struct(shape.names, FieldsLike(type, fields, shape, depth));
  return type.nullable ? bound::Case({bound::IsNotNull(value), row}) : row;
}

std::vector<Expr> FieldsLike(const DataType& row, const std::vector<Expr>& fields,
                             const DataType& shape, size_t depth) {
  std::vector<Expr> placed;
  for (const DataType& wanted : shape.children) {
    const std::optional<size_t> place = PlaceOf(row, shape.names[placed.size()]);
    placed.push_back(place ? Like(fields[*place], wanted, depth) : bound::Null(AsNullable(wanted)));
  }
  return placed;
}

// The fields of the first, and then those that only the second has.
DataType Merged(DataType first, const DataType& second, bool fills_missing) {
  if (first.kind != second.kind) return first;
  const auto missing = [](const std::string& name, const DataType& row) {
    return NotFound("column {} is not among {}", name, Join(row.names, ", "))
        .WithHint("allowMissingColumns=True makes it NULL there");
  };
  for (size_t i = 0; i < first.children.size(); ++i) {
    const auto place = first.kind == Kind::kStruct ? PlaceOf(second, first.names[i]) : i;
    if (!place && !fills_missing) throw missing(first.names[i], second);
    if (place)
      first.children[i] = Merged(first.children[i], second.children[*place], fills_missing);
  }
  for (size_t i = 0; first.kind == Kind::kStruct && i < second.names.size(); ++i) {
    if (PlaceOf(first, second.names[i])) continue;
    if (!fills_missing) throw missing(second.names[i], first).As("NUM_COLUMNS_MISMATCH");
    first.names.push_back(second.names[i]);
    first.children.push_back(second.children[i]);
  }
  return first;
}

std::vector<Expr> ColumnsLike(const Scope& scope, const DataType& shape) {
  const std::vector<bound::Column> columns = scope.Shown();
  return FieldsLike(RowTypeOf(columns), bound::Refs(columns), shape, 0);
}

// As in Spark, no string is parsed, and nothing that may be NULL becomes required.
void RequireFits(const DataType& from, const DataType& to, const std::string& name) {
  if (from.nullable && !to.nullable)
    throw Invalid("{} may be NULL, but must not be", name).As("NULLABLE_COLUMN_OR_FIELD");
  if (!CanCast(from, to) || (from.kind == Kind::kString && to.kind != Kind::kString)) {
    throw Invalid("{} is {}, but must be {}", name, ToString(from), ToString(to))
        .As("INVALID_COLUMN_OR_FIELD_DATA_TYPE");
  }
}

}  // namespace

Resolved Apply(Analyzer& analyzer, const plan::ToSchema& step, Resolved input) {
  Expressions items;
  for (const Expr& value : ColumnsLike(input.scope, step.schema)) {
    const std::string& name = step.schema.names[items.size()];
    const DataType& type = step.schema.children[items.size()];
    RequireFits(value->type, type, name);
    Expression& item = items.emplace_back(plan::Aliased(Known(bound::Cast(value, type)), name));
    if (!type.metadata.empty()) std::get<plan::Alias>(item.node).metadata = type.metadata;
  }
  return Select(analyzer, std::move(input), std::move(items));
}

Resolved Apply(Analyzer& analyzer, const plan::UnionByName& step, Resolved left, Resolved right) {
  const DataType shape =
      Merged(RowTypeOf(left.scope.Shown()), RowTypeOf(right.scope.Shown()), step.fills_missing);
  plan::Relation both{plan::SetOperation{.keeps_duplicates = true}};
  for (Resolved* side : {&left, &right}) {
    Expressions items;
    for (const Expr& value : ColumnsLike(side->scope, shape))
      items.push_back(Known(value, shape.names[items.size()]));
    both.inputs.push_back(Known(Select(analyzer, std::move(*side), std::move(items))));
  }
  return analyzer.Resolve(both);
}

}  // namespace bergy::spark::frames
