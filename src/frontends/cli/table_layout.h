#pragma once

#include <string>
#include <vector>

#include "duck/result_sink.h"
#include "frontends/cli/terminal.h"

namespace bergy::cli {

// The lines of a result as aligned columns. On a terminal that is too narrow, the widest text is
// cut short, and then the last columns are left out. A number is never cut.
class TableLayout {
 public:
  // `sample` settles the widths.
  TableLayout(std::vector<ResultColumn> columns, const std::vector<Cells>& sample,
              const Terminal& terminal);

  std::string Rule() const;
  std::string Header() const;
  std::string Line(const Cells& cells) const { return Line(cells, false); }

  // Says what does not fit, if anything does not.
  std::string Omission() const;

 private:
  std::string Line(const Cells& cells, bool is_header) const;
  void Fit();

  std::vector<ResultColumn> columns_;
  Terminal terminal_;
  std::vector<size_t> widths_;  // of the columns that are shown
  bool is_cut_ = false;
};

}  // namespace bergy::cli
