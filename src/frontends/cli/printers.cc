#include "frontends/cli/printers.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "frontends/cli/formulas.h"
#include "frontends/cli/table_layout.h"
#include "iceberg/io/secrets.h"

namespace bergy::cli {
namespace {

class Printer : public Output {
 public:
  Printer(bool echo, std::ostream& results, std::ostream& messages)
      : echo_(echo), results_(results), messages_(messages) {}

  CellFormat format() const override { return CellFormat::kText; }

  void Status(const std::string& message) override {
    ClearProgress();
    messages_ << MaskUrls(message) << '\n';
  }

  void Statement(std::string_view text) override {
    start_ = Clock::now();
    next_progress_ = start_ + kQuietStart;
    if (echo_) messages_ << '\n' << MaskSecrets(text) << '\n';
  }

  void Progress(std::string_view activity, int64_t done, int64_t total) override {
    if (activity.empty()) return ClearProgress();
    if (!on_terminal_ || Clock::now() < next_progress_) return;
    next_progress_ = Clock::now() + kProgressPause;
    std::string line(activity);
    if (total > 0) {
      const int64_t filled = std::clamp<int64_t>(done, 0, total) * kBarWidth / total;
      line += fmt::format(" [{:#<{}}{:.<{}}] {}%", "", filled, "", kBarWidth - filled,
                          std::min(done, total) * 100 / total);
    } else if (done > 0) {
      line += fmt::format(": {}", done);
    }
    const std::chrono::duration<double> taken = Clock::now() - start_;
    line += fmt::format("  {:.1f} s", taken.count());
    const size_t columns = Terminal(STDERR_FILENO).columns();
    messages_ << kEraseLine << (columns > 1 ? Shortened(line, columns - 1) : line) << std::flush;
    shows_progress_ = true;
  }

 protected:
  // A bar must not come between the rows, nor land in the middle of one.
  void Write(const std::string& text) {
    if (shares_terminal_) {
      ClearProgress();
      next_progress_ = Clock::time_point::max();
    }
    Check(results_ << text);
  }

  void Flush() { Check(results_.flush()); }

  // A stream of the host's own leads to no terminal.
  int descriptor() const { return &results_ == &std::cout ? STDOUT_FILENO : -1; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kQuietStart{300};
  static constexpr std::chrono::milliseconds kProgressPause{100};
  static constexpr int64_t kBarWidth = 30;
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
  bool shares_terminal_ = on_terminal_ && isatty(descriptor()) != 0;
  bool shows_progress_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_progress_ = start_ + kQuietStart;
};

// RFC 4180, but with plain newlines. NULL is an empty field, and the empty string is "".
class CsvPrinter : public Printer {
 public:
  using Printer::Printer;

  void Begin(const std::vector<ResultColumn>& columns) override {
    Cells names;
    for (const ResultColumn& column : columns) names.emplace_back(column.name);
    Row(std::move(names));
  }

  void Row(Cells cells) override {
    std::string line;
    for (std::optional<std::string>& cell : cells) {
      if (cell) Prepare(*cell);
      const bool needs_quotes =
          cell && (cell->empty() || cell->find_first_of(quoted_characters()) != std::string::npos);
      line += needs_quotes ? Quote(*cell, '"') : cell.value_or("");
      line += ',';
    }
    line.back() = '\n';
    Write(line);
  }

  void End() override { Flush(); }

 private:
  virtual const char* quoted_characters() const { return ",\"\r\n"; }

  // A file may be for a program, which needs the exact values, so this only tells.
  virtual void Prepare(std::string& cell) {
    if (!watches_ || !HoldsFormula(cell)) return;
    watches_ = false;
    Warn(
        "a spreadsheet would run some of these values as formulas; for one, use "
        "--format spreadsheet");
  }

  // The warning must not land among the rows.
  bool WritesFileOfItsOwn() const {
    struct stat results{};
    struct stat messages{};
    return fstat(descriptor(), &results) == 0 && S_ISREG(results.st_mode) &&
           fstat(STDERR_FILENO, &messages) == 0 &&
           (results.st_dev != messages.st_dev || results.st_ino != messages.st_ino);
  }

  bool watches_ = WritesFileOfItsOwn();
};

class SpreadsheetPrinter final : public CsvPrinter {
 public:
  using CsvPrinter::CsvPrinter;

  // Excel reads UTF-8 only after a byte-order mark.
  void Begin(const std::vector<ResultColumn>& columns) override {
    if (!std::exchange(begun_, true)) Write("\xEF\xBB\xBF");
    CsvPrinter::Begin(columns);
  }

 private:
  // A spreadsheet that splits at semicolons takes -5,0+F(A1) for one formula. In quotes, text
  // can call nothing.
  const char* quoted_characters() const override { return ",\"\r\n(|!["; }
  void Prepare(std::string& cell) override { cell = WithoutFormulas(cell); }

  bool begun_ = false;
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
    layout_.reset();
    count_ = 0;
  }

  void Row(Cells cells) override {
    ++count_;
    if (layout_) return Write(layout_->Line(cells));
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
      if (!layout_) WriteHeld();
      Write(layout_->Rule() + Count(count_, "row") + layout_->Omission() + '\n');
    }
    Flush();
  }

 private:
  static constexpr size_t kSampleRows = 10'000;

  void WriteHeld() {
    layout_.emplace(columns_, held_, Terminal(descriptor()));
    Write(layout_->Rule() + layout_->Header() + (held_.empty() ? "" : layout_->Rule()));
    for (const Cells& row : std::exchange(held_, {})) Write(layout_->Line(row));
  }

  std::vector<ResultColumn> columns_;
  std::vector<Cells> held_;
  std::optional<TableLayout> layout_;
  int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<Output> MakePrinter(Format format, bool echo, std::ostream& results,
                                    std::ostream& messages) {
  if (format == Format::kCsv) return std::make_unique<CsvPrinter>(echo, results, messages);
  if (format == Format::kSpreadsheet)
    return std::make_unique<SpreadsheetPrinter>(echo, results, messages);
  if (format == Format::kJson) return std::make_unique<JsonPrinter>(echo, results, messages);
  return std::make_unique<TablePrinter>(echo, results, messages);
}

}  // namespace bergy::cli
