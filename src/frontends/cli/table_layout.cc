#include "frontends/cli/table_layout.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace bergy::cli {
namespace {

constexpr size_t kNarrowest = 12;

std::string TextOf(const std::optional<std::string>& cell) {
  return cell ? Visible(*cell) : "NULL";
}

size_t Total(const std::vector<size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), 3 * widths.size() + 1);
}

}  // namespace

TableLayout::TableLayout(std::vector<ResultColumn> columns, const std::vector<Cells>& sample,
                         const Terminal& terminal)
    : columns_(std::move(columns)), terminal_(terminal) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    size_t width = Width(Visible(columns_[i].name));
    for (const Cells& row : sample) width = std::max(width, Width(TextOf(row[i])));
    widths_.push_back(width);
  }
  is_cut_ = terminal.columns() > 0 && Total(widths_) > terminal.columns();
  if (is_cut_) Fit();
}

void TableLayout::Fit() {
  const auto capped = [&](size_t cap) {
    std::vector<size_t> widths = widths_;
    for (size_t i = 0; i < widths.size(); ++i)
      widths[i] = columns_[i].is_number ? widths[i] : std::min(widths[i], cap);
    return widths;
  };
  while (widths_.size() > 1 && Total(capped(kNarrowest)) > terminal_.columns()) widths_.pop_back();
  size_t cap = terminal_.columns();
  while (cap > 1 && Total(capped(cap)) > terminal_.columns()) --cap;
  widths_ = capped(cap);
}

std::string TableLayout::Rule() const {
  std::string line = "+";
  for (const size_t width : widths_) line += std::string(width + 2, '-') + '+';
  return line + '\n';
}

std::string TableLayout::Header() const {
  Cells names;
  for (const ResultColumn& column : columns_) names.emplace_back(column.name);
  return Line(names, true);
}

std::string TableLayout::Line(const Cells& cells, bool is_header) const {
  std::string line = "|";
  for (size_t i = 0; i < widths_.size(); ++i) {
    std::string text = TextOf(cells[i]);
    if (is_cut_ && !columns_[i].is_number) text = Shortened(text, widths_[i]);
    const std::string padding(widths_[i] - std::min(widths_[i], Width(text)), ' ');
    text = is_header ? terminal_.Bold(text) : cells[i] ? text : terminal_.Dim(text);
    line += ' ' + (columns_[i].is_number ? padding + text : text + padding) + " |";
  }
  return line + '\n';
}

std::string TableLayout::Omission() const {
  if (!is_cut_) return "";
  const std::string shown =
      widths_.size() == columns_.size()
          ? ", cut to fit"
          : ", " + std::to_string(widths_.size()) + " of " + Count(std::ssize(columns_), "column");
  return shown + " (--format csv shows all)";
}

}  // namespace bergy::cli
