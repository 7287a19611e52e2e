#pragma once

#include <string>
#include <vector>

#include "spark/types/data_type.h"
#include "spark/types/zone.h"

namespace bergy::spark {

// What df.show() prints. Programs and their tests compare it with Spark's.
struct Show {
  enum class Form : uint8_t { kTable, kVertical, kHtml };

  // `first` has one more than `rows`, if there are more.
  std::string Text(const DataType& row_type, std::vector<Literal::List> first,
                   const Zone& zone) const;

  int64_t rows = 0;
  size_t width = 0;  // of a cell at most, unless it is 0
  Form form = Form::kTable;
};

}  // namespace bergy::spark
