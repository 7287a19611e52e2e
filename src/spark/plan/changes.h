#pragma once

#include "spark/plan/relation.h"

// The commands that change a table's rows.
namespace bergy::plan {

struct Target {
  Name name;
  std::optional<std::string> alias;
  Properties options;  // from WITH (...)
};

// column = value. A value that is the word DEFAULT stands for the column's default.
struct Assignment {
  Name column;
  Expression value;
};

struct Insert {
  // A column that PARTITION (...) names, and maybe gives a value.
  struct Partition {
    Name column;
    std::optional<Expression> value;
  };

  Target target;
  bool overwrites = false;
  std::vector<Partition> partitions;
  std::vector<Name> columns;
  bool by_name = false;
  std::optional<Expression> replaced;  // REPLACE WHERE
  Relation source;
};

struct Delete {
  Target target;
  std::optional<Expression> condition;
};

struct Update {
  Target target;
  std::vector<Assignment> assignments;
  std::optional<Expression> condition;
};

struct MergeClause {
  enum class When : uint8_t { kMatched, kNotMatched, kNotMatchedBySource };
  enum class Action : uint8_t { kDelete, kAssign, kCopyAll };

  When when = When::kMatched;
  std::optional<Expression> condition;
  Action action = Action::kAssign;
  // The columns of an INSERT that lists none have empty names, and go by position.
  std::vector<Assignment> assignments;
  size_t offset = 0;
};

struct Merge {
  Target target;
  Relation source;
  Expression condition;
  std::vector<MergeClause> clauses;
  bool evolves_schema = false;
};

}  // namespace bergy::plan
