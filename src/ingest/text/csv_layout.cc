#include "ingest/text/csv_layout.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <tuple>

#include "base/text.h"
#include "ingest/columns.h"
#include "ingest/text/csv_rows.h"
#include "ingest/text/numbers.h"
#include "ingest/text/times.h"

namespace bergy::ingest {
namespace {

constexpr int64_t kSampleBytes = 1 << 20;
constexpr size_t kSampleRows = 100;

// One that is not blank.
struct Row {
  int64_t begin = 0;
  int64_t end = 0;
  bool follows_blank = false;
  const char* fault = nullptr;
  bool is_spaced = true;
  bool has_stray_quote = false;    // in a field that is not quoted
  std::vector<std::string> cells;  // without the spaces around them
  size_t filled = 0;

  bool Has(size_t column) const { return column < cells.size() && !cells[column].empty(); }
};
using Rows = std::vector<Row>;

Rows Sample(const File& file, int64_t begin, char delimiter) {
  Rows rows;
  const std::string text = file.Read(begin, kSampleBytes);
  const bool is_cut = begin + kSampleBytes < file.size;
  bool follows_blank = false;
  for (CsvRows in(text, delimiter); rows.size() < kSampleRows && in.Next();) {
    if (is_cut && in.end() == text.size()) break;
    if (!in.IsBlank()) {
      Row& row = rows.emplace_back(begin + in.begin(), begin + in.end(), follows_blank, in.fault());
      for (const CsvRows::Cell& cell : in.cells()) {
        if (!row.cells.empty() && !cell.is_quoted && !cell.text.starts_with(' '))
          row.is_spaced = false;
        row.has_stray_quote |= !cell.is_quoted && cell.text.find('"') != std::string_view::npos;
        row.filled += row.cells.emplace_back(Bare(cell.text)).empty() ? 0 : 1;
      }
      const std::string_view line =
          std::string_view(text).substr(in.begin(), in.end() - in.begin());
      row.is_spaced = row.is_spaced && line.find(std::string{delimiter, ' '}) != std::string::npos;
    }
    follows_blank = in.IsBlank();
  }
  return rows;
}

struct Width {
  size_t fields = 1;
  size_t rows = 0;
};

// The count of fields that most of the fields' rows have. Titles are outweighed for being narrow.
Width UsualWidth(const Rows& rows) {
  std::map<size_t, size_t> counts;
  for (const Row& row : rows) counts[row.cells.size()] += row.fault == nullptr ? 1 : 0;
  Width usual;
  for (const auto& [fields, count] : counts) {
    const bool is_candidate = fields > 1 && (count > 1 || fields == rows[0].cells.size());
    if (is_candidate && fields * count > usual.fields * usual.rows) usual = {fields, count};
  }
  return usual;
}

size_t Matches(const Row& row, const std::vector<Field>& columns) {
  return std::ranges::count_if(
      row.cells, [&](const std::string& cell) { return FindNamed(columns, cell) != nullptr; });
}

// The one that splits the most rows alike. Quotes, the columns' names or the file's may break a
// tie.
char FindDelimiter(const File& file, int64_t begin, const std::vector<Field>& columns,
                   const ReadOptions& options) {
  std::string best;
  std::tuple<size_t, bool, bool, bool, size_t> best_score;
  for (const char delimiter : {'\t', ';', '|', ','}) {
    const Rows rows = Sample(file, begin, delimiter);
    const Width width = UsualWidth(rows);
    if (width.rows == 0) continue;
    // What splits a few values of a single column is no delimiter.
    const bool splits_first = rows[0].cells.size() == width.fields;
    const auto first_split = std::ranges::find_if(
        rows, [&](const Row& row) { return row.cells.size() == width.fields; });
    if (!splits_first && width.rows * 2 <= static_cast<size_t>(rows.end() - first_split)) continue;
    const std::tuple score(width.rows, splits_first,
                           std::ranges::none_of(rows, &Row::has_stray_quote),
                           width.fields == options.columns.size(), Matches(rows[0], columns));
    if (score < best_score) continue;
    if (score > best_score) best.clear();
    best += delimiter;
    best_score = score;
  }
  if (best.size() < 2) return best.empty() ? ',' : best[0];
  std::string name = Lower(file.name);
  if (name.ends_with(".gz") || name.ends_with(".zst")) name.erase(name.rfind('.'));
  if (name.ends_with(".tsv") && best[0] == '\t') return '\t';
  // Spreadsheets give this name to files with semicolons and tabs too.
  if (name.ends_with(".csv") && best == "|,") return ',';
  const auto shown = [](char c) { return c == '\t' ? "a tab" : Shown({&c, 1}); };
  throw Invalid("{}: the delimiter may be {} or {}", file.name, shown(best[0]), shown(best.back()))
      .WithHint("say which with --delimiter");
}

bool IsValue(const std::string& cell) {
  return ReadNumber(cell, DecimalMark::kPoint) || ReadNumber(cell, DecimalMark::kComma) ||
         ReadMoment(cell);
}

// A header may have a column for each of several years.
bool IsData(const Row& row) {
  const auto values = std::ranges::count_if(row.cells, IsValue);
  const auto years = std::ranges::count_if(row.cells, [](const std::string& cell) {
    return cell.size() == 4 && (cell.starts_with("19") || cell.starts_with("20")) && IsValue(cell);
  });
  return values > 0 && (years < values || years < 2 || IsValue(row.cells[0]));
}

// Whether it has a text that stands for no value, which is no heading.
bool HasNull(const Row& row, const ReadOptions& options) {
  constexpr auto kUsual = std::to_array<std::string_view>(
      {"na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "?"});
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    return !cell.empty() && (std::ranges::count(options.nulls, cell) > 0 ||
                             std::ranges::count(kUsual, Lower(cell)) > 0);
  });
}

// Whether most of some column below it is numbers or dates.
bool IsAboveValues(const Rows& rows, size_t index) {
  const auto below = std::span(rows).subspan(index + 1);
  for (size_t column = 0; column < rows[index].cells.size(); ++column) {
    const auto values = std::ranges::count_if(
        below, [&](const Row& row) { return row.Has(column) && IsValue(row.cells[column]); });
    if (values * 2 > std::ssize(below)) return true;
  }
  return false;
}

// Whether it has a heading for every column with values below it, but perhaps an index at the left.
bool HeadsAll(const Rows& rows, size_t index, size_t width) {
  for (size_t i = index + 1; i < rows.size(); ++i) {
    for (size_t column = 1; column < width && rows[i].cells.size() == width; ++column) {
      if (rows[i].Has(column) && !rows[index].Has(column)) return false;
    }
  }
  return rows[index].cells.size() <= width;
}

Error TwoHeaders(const File& file, const Row& first, const Row& second) {
  const int64_t line = file.LineAt(second.begin);
  return Invalid("{}: the header may be line {} or line {}", file.name, file.LineAt(first.begin),
                 line)
      .WithHint(fmt::format("--skip 0 takes the first, and --skip {} the second", line - 1));
}

// A row near the top that could be the header too: it has only words, and it alone comes after an
// empty line, or it has a word above a column of numbers or dates.
const Row* SecondHeader(const Rows& rows, size_t width, const ReadOptions& options) {
  constexpr size_t kLongestTitle = 8;
  const auto heads_values = [&](Rows::const_iterator row) {
    for (size_t column = 0; column < width; ++column) {
      const auto is_value = [&](const Row& each) {
        return each.Has(column) && IsValue(each.cells[column]);
      };
      if (rows.end() - row > 2 && std::all_of(row + 1, rows.end(), is_value)) return true;
    }
    return false;
  };
  for (auto row = rows.begin() + 1;
       row + 1 < rows.end() && row <= rows.begin() + std::min(kLongestTitle, rows.size()); ++row) {
    if (row->filled != width || width == 1 || IsData(*row) || row->cells == rows[0].cells) continue;
    if (HasNull(*row, options)) continue;
    const bool is_second = row == rows.begin() + 1;
    const bool is_apart =
        row->follows_blank && std::none_of(row + 1, rows.end(), std::mem_fn(&Row::follows_blank));
    const bool is_short = width == 2 && (is_apart || (is_second && heads_values(row)));
    const bool is_marked =
        is_second && IsData(row[1]) && (row->follows_blank || rows[0].cells[0].starts_with("# "));
    if (is_short || is_marked) return &*row;
  }
  return nullptr;
}

size_t FindHeader(const File& file, const Rows& rows, const std::vector<Field>& columns,
                  const ReadOptions& options) {
  const size_t width = UsualWidth(rows).fields;
  const auto is_named = [&](const Row& row) { return Matches(row, columns) * 2 > row.filled; };
  if (is_named(rows[0]) && (rows[0].filled > 1 || width == 1)) return 0;
  size_t index =
      std::ranges::find_if(
          rows, [&](const Row& row) { return row.cells.size() == width && is_named(row); }) -
      rows.begin();
  const bool is_known = index < rows.size();
  for (size_t i = 0; i < rows.size() && index == rows.size(); ++i) {
    if (!IsData(rows[i]) && HeadsAll(rows, i, width)) index = i;
  }
  // A title may have as many fields as the table.
  if (const Row* other = index == 0 ? SecondHeader(rows, width, options) : nullptr)
    throw TwoHeaders(file, rows[0], *other);
  if (index == 0 || index == rows.size() || width == 1) return 0;

  // What is left out must not be rows of the table.
  const Row& header = rows[index];
  const auto all_above = [&](const auto& test) {
    return std::all_of(rows.begin(), rows.begin() + static_cast<int64_t>(index), test);
  };
  if (!all_above([&](const Row& row) { return row.filled < header.filled; }) &&
      !(is_known && header.follows_blank)) {
    return 0;
  }
  if (!all_above([](const Row& row) { return row.filled == 1 || !IsValue(row.cells[0]); }))
    throw TwoHeaders(file, rows[0], header);
  const bool has_data = index + 1 < rows.size() && IsData(rows[index + 1]);
  const bool heads_values = IsAboveValues(rows, index) && !HasNull(header, options);
  if (is_known || header.follows_blank || all_above([&](const Row& row) {
        // A line as wide as the table may be a header that lacks some headings.
        if (row.cells.size() >= width && !heads_values) return false;
        return row.cells[0].starts_with('#') || (row.filled == 1 && (has_data || width > 2));
      })) {
    return index;
  }
  throw TwoHeaders(file, rows[0], header);
}

int64_t SkipLines(const File& file, int64_t lines) {
  int64_t offset = file.start;
  while (lines > 0 && offset < file.size) {
    const std::string block = file.Read(offset, kSampleBytes + 1);
    int64_t next = 0;
    for (; lines > 0 && next < std::min(std::ssize(block), kSampleBytes); ++next) {
      if (block[next] == '\n' || (block[next] == '\r' && block[next + 1] != '\n')) --lines;
    }
    offset += next;
  }
  return offset;
}

// For names that the user gives to a file that may have a header too.
bool IsHeader(const File& file, const Row& row, const std::vector<std::string>& names) {
  if (std::ranges::equal(row.cells, names, {}, Folded, Folded)) return true;
  if (IsData(row)) return false;
  throw Invalid("{}: this may be a header or a row", file.Place(row.begin))
      .WithHint("say which with header = true or header = false");
}

std::vector<std::string> Numbered(const std::string& prefix, size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = prefix + std::to_string(i);
  return names;
}

}  // namespace

Error MalformedRow(const std::string& place, const char* fault) {
  return Invalid("{}: {}", place, fault).WithHint(R"(within quotes, a quote is written "")");
}

CsvLayout FindLayout(const File& file, const std::vector<Field>& columns, const Context& context) {
  const ReadOptions& options = context.options;
  int64_t begin = SkipLines(file, options.skip.value_or(0));
  std::optional<char> delimiter = options.delimiter;
  // Excel's way to name the delimiter.
  if (const std::string line = file.Read(begin, 6);
      line.starts_with("sep=") && (line.ends_with('\r') || line.ends_with('\n'))) {
    delimiter = delimiter.value_or(line[4]);
    begin += std::ssize(line);
  }
  if (!delimiter) delimiter = FindDelimiter(file, begin, columns, options);
  if (*delimiter == '"' || *delimiter == '\r' || *delimiter == '\n')
    throw Invalid("{}: the delimiter cannot be a quote or a line's end", file.name);
  const bool is_named = !options.columns.empty();
  if (is_named && !options.header.value_or(options.may_have_header))
    return {*delimiter, options.columns, begin};

  const Rows rows = Sample(file, begin, *delimiter);
  if (rows.empty()) {
    throw Invalid("{} has no header{}", file.name,
                  begin + kSampleBytes < file.size ? " in its first megabyte" : "");
  }
  if (options.header == false)
    return {*delimiter, Numbered(options.unnamed_prefix, rows[0].cells.size()), begin};
  if (is_named) {
    const bool has_header = options.header || IsHeader(file, rows[0], options.columns);
    return {*delimiter, options.columns, has_header ? rows[0].end : begin};
  }
  const bool is_stated = options.skip || options.header;
  const size_t index = is_stated ? 0 : FindHeader(file, rows, columns, options);
  const Row& header = rows[index];
  if (header.fault != nullptr) throw MalformedRow(file.Place(header.begin), header.fault);
  if (!is_stated && IsData(header) && Matches(header, columns) * 2 <= header.filled) {
    throw Invalid("{}: this looks like a row of values, not a header", file.Place(header.begin))
        .WithHint(options.is_query
                      ? "say which it is with header = true or header = false"
                      : "name the columns with --columns, or say where the header is: on the first "
                        "line with --header, or further down with --skip");
  }
  if (index > 0) {
    context.note(fmt::format("{} is taken as the header, and what is above it is left out",
                             file.Place(header.begin)));
  }
  return {*delimiter, header.cells, header.end, header.is_spaced};
}

}  // namespace bergy::ingest
