// What a DataFrame's columns can do, and SQL has no name for.

#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/calls.h"

namespace bergy::spark {
namespace {

// Sets the field at the end of the path, or drops it if `value` is null.
Expr Updated(const Invocation& call, const Expr& row, std::span<const std::string> path,
             const Expr& value) {
  if (row->type.kind != Kind::kStruct) throw call.Mismatch({row});
  const Expr field = path.size() == 1 ? value
                                      : Updated(call, FieldNamed(call.analyzer, row, path[0]),
                                                path.subspan(1), value);
  std::vector<std::string> names;
  std::vector<Expr> fields;
  bool is_there = false;
  for (size_t i = 0; i < row->type.names.size(); ++i) {
    const bool is_it = EqualsIgnoreCase(row->type.names[i], path[0]);
    is_there = is_there || is_it;
    if (is_it && !field) continue;
    names.push_back(is_it ? path[0] : row->type.names[i]);
    fields.push_back(is_it ? field : bound::MemberOf(row, i));
  }
  if (!is_there && field) {
    names.push_back(path[0]);
    fields.push_back(field);
  }
  if (fields.empty())
    throw Invalid("a struct must keep a field").As("DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS");
  const Expr changed = bound::Struct(std::move(names), std::move(fields));
  return row->type.nullable ? bound::Case({bound::IsNotNull(row), changed}) : changed;
}

// withField and dropFields: a struct, a Column that is the path within it, and maybe a value.
Expr UpdateFields(const Invocation& call) {
  if (!call.is_operator) return nullptr;
  const Expr value = call.size() > 2 ? call[2] : nullptr;
  return call.analyzer.Once(call[0], [&](const Expr& row) {
    return Updated(call, row, call.written[1].If<plan::Column>()->parts, value);
  });
}

// The pandas API numbers its rows by this.
Expr RowNumbers(const Invocation& call) {
  return call.analyzer.Value(plan::Function("monotonically_increasing_id", {}), call.site);
}

// isin([]). The value is analyzed only for its errors.
Expr InNothing(const Invocation& call) {
  call.arguments();
  return bound::Boolean(false);
}

// clang-format off
constexpr auto kFrameForms = std::to_array<CallForm>({
    {"update_fields", 2, 3, UpdateFields},
    {"distributed_sequence_id", 0, 1, RowNumbers},
    {"in", 1, 1, InNothing},
});
// clang-format on

}  // namespace

std::span<const CallForm> FrameForms() { return kFrameForms; }

}  // namespace bergy::spark
