#pragma once

#include "spark/analyzer/analyzer.h"

// The functions that make many rows of one.
namespace bergy::spark {

inline constexpr std::string_view kOuterGenerators =
    "explode_outer posexplode_outer inline_outer variant_explode_outer";

bool IsGenerator(std::string_view name);
bool IsGenerator(const plan::Expression& expression);

struct Generator {
  Expr items;  // an array, with an item for each row
  bound::Column item;
  std::vector<bound::Column> columns;  // the item itself, or else its fields

  // Throws unless there is a name for each column, or none.
  void Rename(const std::vector<std::string>& names);

  // Each row of `input` with each that it makes.
  bound::Rel Apply(bound::Rel input) const;
};

// With `is_outer`, it makes a row of NULLs in place of none.
Generator AnalyzeGenerator(Analyzer& analyzer, const plan::Expression& call, const Site& site,
                           bool is_outer = false);

}  // namespace bergy::spark
