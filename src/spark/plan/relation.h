#pragma once

#include "iceberg/spec/ids.h"
#include "spark/plan/expression.h"

namespace bergy::bound {
struct Query;
}

namespace bergy::spark {
struct Resolved;
}

namespace bergy::plan {

// What a SELECT with no FROM reads.
struct OneRow {};

// A table, a view or a table of a WITH clause.
struct Read {
  Name name;
  std::optional<std::string> version;  // a snapshot's id, or a branch or tag
  std::optional<Expression> timestamp;
  Properties options;  // from WITH (...)

  bool travels() const { return version || timestamp || !options.empty(); }
};

// Files that are read by Spark's rules, as spark.read does.
struct ReadFiles {
  std::string format;  // in lower case
  std::vector<std::string> paths;
  Properties options;
  std::optional<spark::DataType> schema;
};

// Such as range(10), explode(items) or read_csv('a.csv'). FROM 'PATH' is a call with no name.
struct TableFunction {
  std::string name;  // in lower case, with dots between its parts
  std::vector<Expression> arguments;
  std::shared_ptr<const spark::PythonFunction> python;  // if the call brings its function along
};

struct Values {
  std::vector<std::vector<Expression>> rows;
};

// Rows that have been analyzed already.
struct KnownRows {
  std::shared_ptr<const bound::Query> query;
};

// The same, with all the names that their columns go by.
struct Analyzed {
  std::shared_ptr<const spark::Resolved> rows;
};

// What DataFrames can do and SQL cannot: see frames.h.
struct Step {
  std::shared_ptr<const struct FrameStep> step;
};

// GROUP BY. Each of `sets` lists some of `keys` by position; with none, all keys make one set.
struct Grouping {
  std::vector<Expression> keys;
  std::vector<std::vector<size_t>> sets;
  std::vector<Expression> listed;  // the keys in GROUP BY a, b GROUPING SETS (...)
};

// A select list. It aggregates if it has a grouping, a HAVING, or an aggregate among its items.
struct Select {
  std::vector<Expression> items;
  std::optional<Grouping> grouping;
  std::optional<Expression> having;
  bool is_of_frame = false;  // it may be empty, and later steps may use the columns that it drops
};

// Like Sort, one that stands right above a Select may use what that reads.
struct Filter {
  Expression condition;
  bool takes_windows = false;  // QUALIFY
};

struct Distinct {};

struct Sort {
  std::vector<SortKey> keys;
};

struct Limit {
  std::optional<Expression> count;
  std::optional<Expression> skipped;
};

// Of two inputs.
struct Join {
  enum class Kind : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };

  Kind kind = Kind::kInner;
  std::optional<Expression> condition;
  std::vector<Name> keys;  // USING
  bool is_natural = false;
  bool is_lateral = false;
};

// Of two or more inputs.
struct SetOperation {
  enum class Kind : uint8_t { kUnion, kIntersect, kExcept };

  Kind kind = Kind::kUnion;
  bool keeps_duplicates = false;
};

// The input under another name, which may be empty.
struct Renamed {
  std::string name;
  std::vector<std::string> columns;  // all of them, or none
};

// LATERAL VIEW: each row of the input with each that the generator makes of it.
struct Generate {
  Expression generator;
  bool is_outer = false;
  Renamed names;
};

struct CommonTable {
  Name name;
  std::vector<std::string> columns;
  std::shared_ptr<const Relation> query;
  bool is_recursive = false;
  std::optional<int64_t> most_levels;
};

struct With {
  std::vector<CommonTable> tables;
};

// The WINDOW clause.
struct WithWindows {
  std::vector<std::pair<std::string, Window>> windows;
};

struct Pivot {
  std::vector<Expression> aggregates;
  std::vector<Expression> columns;
  // Each is a struct, if there are several columns. With none, they are those that the rows have.
  std::vector<Expression> values;
  std::optional<std::vector<Expression>> keys;  // or else all columns that it does not use
};

struct Unpivot {
  struct Group {
    std::vector<Expression> columns;  // one for each of `value_names`
    std::optional<std::string> label;
  };

  std::vector<std::string> value_names;
  std::string label_name;
  std::vector<Group> groups;
  bool keeps_nulls = false;
};

struct Sample {
  double fraction = 1;
  std::optional<int64_t> seed;
};

// The hint REPARTITION(count).
struct Repartition {
  int64_t count = 1;
};

struct Relation {
  using Node =
      std::variant<OneRow, Read, TableFunction, Values, KnownRows, Select, Filter, Distinct, Sort,
                   Limit, Join, SetOperation, Renamed, Generate, With, WithWindows, Pivot, Unpivot,
                   Sample, Repartition, ReadFiles, Analyzed, Step>;

  Node node;
  std::vector<Relation> inputs;
  size_t offset = 0;  // in the user's text
  std::optional<FrameId> frame;

  template <typename T>
  const T* If() const {
    return std::get_if<T>(&node);
  }
};

// `node`, with this one input.
Relation Above(Relation input, Relation::Node node, size_t offset);

}  // namespace bergy::plan
