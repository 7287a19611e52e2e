#include "cli/printers.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <clocale>
#include <cwchar>
#include <iostream>
#include <utility>

#include "io/secrets.h"
#include "util/error.h"
#include "util/text.h"

namespace bergy::cli {
namespace {

class Printer : public Output {
 public:
  Printer(bool echo, std::ostream& results, std::ostream& messages)
      : echo_(echo), results_(results), messages_(messages) {}

  CellFormat format() const override { return CellFormat::kText; }

  void Status(const std::string& message) override {
    ClearProgress();
    messages_ << message << '\n';
  }

  void Statement(std::string_view text) override {
    next_progress_ = Clock::now() + kQuietStart;
    if (echo_) messages_ << '\n' << MaskSecrets(text) << '\n';
  }

  void Progress(std::string_view activity, int64_t done, int64_t total) override {
    if (activity.empty()) return ClearProgress();
    if (!on_terminal_ || Clock::now() < next_progress_) return;
    next_progress_ = Clock::now() + kProgressPause;
    const std::string amount =
        total > 0 ? fmt::format("{}%", std::min(done, total) * 100 / total) : std::to_string(done);
    messages_ << kEraseLine << activity << ": " << amount << std::flush;
    shows_progress_ = true;
  }

 protected:
  void Write(const std::string& text) { Check(results_ << text); }
  void Flush() { Check(results_.flush()); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kQuietStart{300};
  static constexpr std::chrono::milliseconds kProgressPause{100};
  static constexpr const char* kEraseLine = "\r\x1B[K";

  void ClearProgress() {
    if (std::exchange(shows_progress_, false)) messages_ << kEraseLine << std::flush;
  }

  static void Check(const std::ostream& stream) {
    if (!stream) throw Error(ErrorCode::kIo, "cannot write the result");
  }

  bool echo_;
  std::ostream& results_;
  std::ostream& messages_;
  bool on_terminal_ = &messages_ == &std::cerr && isatty(STDERR_FILENO) != 0;
  bool shows_progress_ = false;
  Clock::time_point next_progress_;
};

// RFC 4180, but with plain newlines. NULL is an empty field, and the empty string is "".
class CsvPrinter final : public Printer {
 public:
  using Printer::Printer;

  void Begin(const std::vector<ResultColumn>& columns) override {
    Cells names;
    for (const ResultColumn& column : columns) names.emplace_back(column.name);
    Row(std::move(names));
  }

  void Row(Cells cells) override {
    std::string line;
    for (const std::optional<std::string>& cell : cells) {
      const bool needs_quotes =
          cell && (cell->empty() || cell->find_first_of(",\"\r\n") != std::string::npos);
      line += needs_quotes ? Quote(*cell, '"') : cell.value_or("");
      line += ',';
    }
    line.back() = '\n';
    Write(line);
  }

  void End() override { Flush(); }
};

// An array of objects, one to a line.
class JsonPrinter final : public Printer {
 public:
  using Printer::Printer;

  CellFormat format() const override { return CellFormat::kJson; }

  void Begin(const std::vector<ResultColumn>& columns) override {
    keys_.clear();
    for (const ResultColumn& column : columns) {
      // Readers keep only one of two members with the same name.
      std::string key = JsonString(column.name);
      for (int copy = 1; std::ranges::count(keys_, key) > 0; ++copy) {
        key = JsonString(fmt::format("{}_{}", column.name, copy));
      }
      keys_.push_back(std::move(key));
    }
    any_rows_ = false;
  }

  void Row(Cells cells) override {
    std::string line = std::exchange(any_rows_, true) ? ",\n{" : "[{";
    for (size_t i = 0; i < cells.size(); ++i)
      line += keys_[i] + ':' + cells[i].value_or("null") + ',';
    line.back() = '}';
    Write(line);
  }

  void End() override {
    Write(any_rows_ ? "]\n" : "[]\n");
    Flush();
  }

 private:
  std::vector<std::string> keys_;
  bool any_rows_ = false;
};

// Aligned columns. The first rows settle their widths, so a long result need not fit in memory.
class TablePrinter final : public Printer {
 public:
  using Printer::Printer;

  void Begin(const std::vector<ResultColumn>& columns) override {
    columns_ = columns;
    held_.clear();
    widths_.clear();
    count_ = 0;
  }

  void Row(Cells cells) override {
    ++count_;
    if (!widths_.empty()) return WriteRow(cells);
    held_.push_back(std::move(cells));
    if (held_.size() == kSampleRows) WriteHeld();
  }

  void End() override {
    // A plan or a CREATE TABLE statement reads best as it is.
    const std::string& name = columns_[0].name;
    if (count_ == 1 && columns_.size() == 1 && (name == "plan" || name == "createtab_stmt") &&
        held_[0][0].value_or("").ends_with('\n')) {
      Write(*held_[0][0]);
    } else {
      if (widths_.empty()) WriteHeld();
      WriteRule();
      Write(Count(count_, "row") + '\n');
    }
    Flush();
  }

 private:
  static constexpr size_t kSampleRows = 10'000;

  // Control characters would break the layout, or command the terminal.
  static std::string Visible(const std::optional<std::string>& cell) {
    if (!cell) return "NULL";
    std::string text;
    for (const char c : *cell) {
      const bool is_control = static_cast<uint8_t>(c) < ' ' || c == '\x7F';
      text += c == '\n'    ? "\\n"
              : c == '\t'  ? "\\t"
              : is_control ? "\\x" + ToHex({&c, 1})
                           : std::string(1, c);
    }
    return text;
  }

  // The columns that a terminal gives it.
  static size_t Width(std::string text) {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t previous = uselocale(utf8);
    size_t width = 0;
    while (!text.empty()) width += std::abs(wcwidth(static_cast<wchar_t>(PopUtf8(text))));
    uselocale(previous);
    return width;
  }

  void WriteHeld() {
    Cells names;
    for (size_t i = 0; i < columns_.size(); ++i) {
      size_t width = Width(Visible(names.emplace_back(columns_[i].name)));
      for (const Cells& row : held_) width = std::max(width, Width(Visible(row[i])));
      widths_.push_back(width);
    }
    WriteRule();
    WriteRow(names);
    if (!held_.empty()) WriteRule();
    for (const Cells& row : std::exchange(held_, {})) WriteRow(row);
  }

  void WriteRule() {
    std::string line = "+";
    for (const size_t width : widths_) line += std::string(width + 2, '-') + '+';
    Write(line + '\n');
  }

  void WriteRow(const Cells& cells) {
    std::string line = "|";
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string text = Visible(cells[i]);
      const std::string padding(widths_[i] - std::min(widths_[i], Width(text)), ' ');
      line += ' ' + (columns_[i].is_number ? padding + text : text + padding) + " |";
    }
    Write(line + '\n');
  }

  std::vector<ResultColumn> columns_;
  std::vector<Cells> held_;
  std::vector<size_t> widths_;
  int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<Output> MakePrinter(Format format, bool echo, std::ostream& results,
                                    std::ostream& messages) {
  if (format == Format::kCsv) return std::make_unique<CsvPrinter>(echo, results, messages);
  if (format == Format::kJson) return std::make_unique<JsonPrinter>(echo, results, messages);
  return std::make_unique<TablePrinter>(echo, results, messages);
}

}  // namespace bergy::cli
