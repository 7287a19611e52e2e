#pragma once

#include <cstdint>
#include <vector>

#include "iceberg/spec/ids.h"
#include "iceberg/spec/literal.h"

namespace bergy {

// A condition on rows, by SQL's rules: a row matches only if the condition is true of it, so a NULL
// matches nothing but kIsNull. NaN equals itself and is above every number; -0.0 equals 0.0.
// There is no NOT: each test has its opposite.
struct Predicate {
  enum class Op : uint8_t {
    kAnd,  // true if it has no operands
    kOr,   // false if it has no operands
    kIsNull,
    kNotNull,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kIn,  // with one value, equality
    kNotIn,
    kStartsWith,
    kNotStartsWith,
  };

  Op op = Op::kAnd;
  FieldId column{};             // a primitive field that is not inside a list or a map
  std::vector<Literal> values;  // of the column's type, not null, in order
  std::vector<Predicate> operands;

  bool is_true() const { return op == Op::kAnd && operands.empty(); }
  bool is_false() const { return op == Op::kOr && operands.empty(); }
  bool operator==(const Predicate&) const = default;
};

// These simplify as they build.
Predicate AllOf(std::vector<Predicate> operands);
Predicate AnyOf(std::vector<Predicate> operands);

// A test of one column. Null values are taken as SQL takes them.
Predicate Test(FieldId column, Predicate::Op op, std::vector<Literal> values = {});

// The test that is true where `op` is false. Neither is true where the other is NULL.
Predicate::Op Opposite(Predicate::Op op);

// In order of id.
std::vector<FieldId> ColumnsOf(const Predicate& predicate);

}  // namespace bergy
