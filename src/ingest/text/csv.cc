#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "ingest/columns.h"
#include "ingest/decoding.h"
#include "ingest/text/csv_layout.h"
#include "ingest/text/csv_rows.h"
#include "ingest/text/numbers.h"
#include "ingest/text/records.h"

namespace bergy::ingest {
namespace {

constexpr auto kTotals = std::to_array<std::string_view>(
    {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"});

class CsvRecords final : public Records {
 public:
  CsvRecords(const File& source, const CsvLayout& layout, const Context& context)
      : Records(source), options_(context.options), is_spaced_(layout.is_spaced) {
    delimiter = layout.delimiter;
    Name(layout.names);
    Divide(layout.data, context, [&](std::string_view block, int64_t /*offset*/, bool is_last) {
      return is_last ? block.size() : WholeCsvRows(block, delimiter);
    });
    if (const std::optional<int64_t> footer = context.options.skip_footer) {
      for (int64_t left = *footer; left > 0 && !parts.empty();) left -= DropLastRows(left);
    } else if (!options_.header) {
      RefuseTotals();
    }
  }

  LeftOut Read(const Part& part, const Visit& visit) const override {
    LeftOut left_out;
    std::vector<JsonNode> nodes;
    for (CsvRows in = RowsOf(part); in.Next();) {
      if (!options_.header && (in.IsBlank() || RepeatsHeader(in.cells()))) {
        ++left_out.empty;
        continue;
      }
      const int64_t offset = part.begin + static_cast<int64_t>(in.begin());
      if (in.fault() != nullptr || in.cells().size() != header.size()) {
        if (in.cells().size() == 1 && in.IsBlank()) continue;
        if (!HasShape(in, offset)) {
          left_out.Add({0, 1, offset});
          continue;
        }
      }
      nodes.resize(1);
      for (size_t i = 0; i < std::min(header.size(), in.cells().size()); ++i) {
        auto [text, is_quoted] = in.cells()[i];
        if (is_spaced_ && !is_quoted && i > 0 && text.starts_with(' ')) text.remove_prefix(1);
        if (!header[i].is_given && Bare(text).empty()) continue;
        const bool is_null = text.empty() && !is_quoted;
        nodes.push_back({is_null ? JsonNode::kNull : JsonNode::kString, header[i].name, text});
      }
      nodes[0] = {.kind = JsonNode::kObject, .span = nodes.size()};
      visit(nodes[0], offset);
    }
    return left_out;
  }

 private:
  CsvRows RowsOf(const Part& part) const {
    return {file.Read(part.begin, part.end - part.begin), delimiter};
  }

  void Name(const std::vector<std::string>& names) {
    std::map<std::string, size_t> seen;
    for (const std::string& name : names) {
      // As Spark names them.
      header.push_back({name.empty() ? fmt::format("_c{}", header.size()) : name, !name.empty()});
      if (!name.empty()) least_fields_ = header.size();
      const auto [first, is_new] = seen.try_emplace(Folded(header.back().name), header.size());
      if (is_new) continue;
      throw Invalid("{}: columns {} and {} are both called {}", file.name, first->second,
                    header.size(), name)
          .WithHint("name them all with --columns, and leave the header out with --skip");
    }
  }

  // As where files were joined end to end.
  bool RepeatsHeader(const std::vector<CsvRows::Cell>& cells) const {
    if (least_fields_ < 2 || cells.size() != header.size()) return false;
    for (size_t i = cells.size(); i-- > 0;) {
      std::string_view text = cells[i].text;
      if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
      if (Bare(text) != (header[i].is_given ? std::string_view(header[i].name) : "")) return false;
    }
    return true;
  }

  // A row and the header may differ by delimiters at their ends. Throws unless a row that
  // differs by more is to be left out. Where a quote is at fault, nothing says where the row ends.
  bool HasShape(const CsvRows& in, int64_t offset) const {
    const std::vector<CsvRows::Cell>& cells = in.cells();
    const auto place = [&](size_t column) {
      return fmt::format("{}, column {}", file.Place(offset),
                         column < header.size() ? header[column].name : std::to_string(column + 1));
    };
    if (in.fault() != nullptr) throw MalformedRow(place(cells.size() - 1), in.fault());
    size_t fields = cells.size();
    while (fields > header.size() && Bare(cells[fields - 1].text).empty()) --fields;
    if (fields >= least_fields_ && fields <= header.size()) return true;
    if (options_.skips_malformed_rows) return false;
    throw Invalid("{}: the row has {}, but the header has {}",
                  place(std::min(fields, header.size())), Count(std::ssize(cells), "field"),
                  header.size())
        .WithHint(fields > header.size()
                      ? "quote a value that holds the delimiter, or see --delimiter and --skip"
                      : "if it is a note below the table, leave it out with --skip-footer");
  }

  // Drops up to `count` rows that are not blank from the last part, and returns how many.
  int64_t DropLastRows(int64_t count) {
    Part& part = parts.back();
    std::vector<int64_t> starts;
    for (CsvRows in = RowsOf(part); in.Next();) {
      if (!in.IsBlank()) starts.push_back(part.begin + static_cast<int64_t>(in.begin()));
    }
    if (std::ssize(starts) > count) {
      part.end = starts[starts.size() - count];
      return count;
    }
    parts.pop_back();
    return std::ssize(starts);
  }

  // Loaded as a row, it would double every sum.
  void RefuseTotals() const {
    std::optional<int64_t> offset;
    std::string_view label;
    for (auto part = parts.rbegin(); part != parts.rend() && !offset; ++part) {
      CsvRows in = RowsOf(*part);
      while (in.Next()) {
        const auto filled = std::ranges::find_if(
            in.cells(), [](const CsvRows::Cell& cell) { return !Bare(cell.text).empty(); });
        if (filled == in.cells().end()) continue;
        offset = part->begin + static_cast<int64_t>(in.begin());
        label = Bare(filled->text);
      }
      const std::string word = Lower(label.substr(0, label.size() - label.ends_with(':')));
      if (header.size() == 1 || std::ranges::count(kTotals, word) == 0) continue;
      throw Invalid("{}: the last row starts with {}, so it may hold totals", file.Place(*offset),
                    Shown(label))
          .WithHint("--skip-footer 1 leaves it out, and --skip-footer 0 loads it");
    }
  }

  const ReadOptions& options_;
  bool is_spaced_;
  size_t least_fields_ = 0;
};

}  // namespace

std::unique_ptr<Records> OpenCsv(const File& file, const std::vector<Field>& columns,
                                 const Context& context) {
  return std::make_unique<CsvRecords>(file, FindLayout(file, columns, context), context);
}

}  // namespace bergy::ingest
