#pragma once

#include "spark/plan/bound_relation.h"
#include "spark/plan/relation.h"

// The relations that DataFrames have and SQL lacks. Each has one input, unless it says otherwise.
namespace bergy::plan {

// A client's own rows. Its input is OneRow.
struct LocalRows {
  bound::Query stored;     // of a bound::External, or null if there are none
  spark::DataType schema;  // a struct, whose fields those columns stand for
};

// Each item is an Alias, which takes the place of any column of its name.
struct WithColumns {
  std::vector<Expression> items;
};

// What is not there is passed over.
struct DropColumns {
  std::vector<Expression> columns;
  std::vector<std::string> names;
};

struct RenameColumns {
  std::vector<std::pair<std::string, std::string>> renames;  // one after another
};

struct ToSchema {
  spark::DataType schema;
};

// Of two inputs.
struct UnionByName {
  bool fills_missing = false;
};

// Of two inputs: each row of the first, with the one of the second that is nearest in time.
struct AsOfJoin {
  enum class Direction : uint8_t { kBackward, kForward, kNearest };

  Join join;
  Expression left_time;
  Expression right_time;
  std::optional<Expression> tolerance;
  Direction direction = Direction::kBackward;
  bool takes_equal = true;
};

struct Deduplicate {
  std::vector<std::string> keys;  // none stands for all columns
};

struct Tail {
  int64_t count = 0;
};

// The rows whose draw, from 0 to 1, falls in the range.
struct Draw {
  double from = 0;
  double to = 1;
  bool repeats = false;  // then a row comes as often as the range is wide, on average
  bool sorts_first = false;
  std::optional<int64_t> seed;
};

struct DrawByKey {
  Expression key;
  std::vector<std::pair<Expression, double>> fractions;
  std::optional<int64_t> seed;
};

// df.repartition(keys). The rows stay as they are.
struct Clustered {
  std::vector<Expression> keys;
};

// What df.cache() or df.checkpoint() keeps. It is for one session's statements.
struct KeptRows {
  bool is_wanted = true;
  std::optional<bound::Query> rows;  // once they have been read
  std::vector<std::string> sources;  // from these, since a name may come to mean another
};

struct Kept {
  std::shared_ptr<KeptRows> rows;
};

struct Observe {
  std::string name;
  FrameId frame{};
  std::vector<Expression> metrics;
};

// For these three, no columns stand for all.
struct FillNulls {
  std::vector<Expression> columns;
  std::vector<Expression> values;  // one for each column, or one for those of its type
};

struct DropNulls {
  std::vector<Expression> columns;
  std::optional<int64_t> least;  // values that a row must have; else all
};

struct ReplaceValues {
  std::vector<Expression> columns;
  std::vector<std::pair<Expression, Expression>> replacements;
};

struct Melt {
  std::vector<Expression> keys;
  std::optional<std::vector<Expression>> values;  // or else all other columns
  std::string label_name;
  std::string value_name;
};

struct Transpose {
  std::optional<Expression> index;  // or else the first column
};

// df.describe() and df.summary().
struct Summarize {
  std::vector<Expression> columns;      // none stands for all
  std::vector<std::string> statistics;  // such as "mean" or "25%"
};

struct Crosstab {
  Expression rows;
  Expression columns;
  std::string corner;  // the name of the first column
};

struct Covariance {
  Expression x;
  Expression y;
  bool is_correlation = false;
};

struct Quantiles {
  std::vector<Expression> columns;
  std::vector<double> probabilities;
};

struct FrequentItems {
  std::vector<Expression> columns;
  double support = 0.01;
};

// mapInPandas, applyInPandas and their like. A cogroup has two inputs.
struct PythonTransform {
  std::shared_ptr<const spark::PythonFunction> function;
  std::vector<std::vector<Expression>> keys;  // of each input, if it takes them group by group
};

struct FrameStep {
  std::variant<LocalRows, WithColumns, DropColumns, RenameColumns, ToSchema, UnionByName, AsOfJoin,
               Deduplicate, Tail, Draw, DrawByKey, Clustered, Kept, Observe, FillNulls, DropNulls,
               ReplaceValues, Melt, Transpose, Summarize, Crosstab, Covariance, Quantiles,
               FrequentItems, PythonTransform>
      node;
};

template <typename Node>
Step StepOf(Node node) {
  return {std::make_shared<const FrameStep>(std::move(node))};
}

}  // namespace bergy::plan
