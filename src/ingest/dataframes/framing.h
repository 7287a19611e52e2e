#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/dataframes/spark_options.h"
#include "ingest/file.h"
#include "spark/functions/formats/record_parser.h"

namespace bergy::ingest {

// Where the records in a file of text start and end. It is for one thread at a time.
class Framing {
 public:
  explicit Framing(const SparkOptions& options);

  // The offsets at which parts of whole records start, and then the file's size.
  std::vector<int64_t> Cut(const File& file, const std::function<void()>& check_cancelled) const;

  // Whether CR LF ends the file's lines, and so stands for LF within quotes.
  bool FoldsLineEnds(const File& file) const;

  // Takes the first record from a part, past any blank lines and comments. Nothing at its end.
  std::optional<std::string_view> Take(std::string_view& text) const;

 private:
  enum class Shape : uint8_t { kLines, kQuotedLines, kElements, kWhole };

  std::string_view TakeAny(std::string_view& text) const;
  std::string_view TakeLine(std::string_view& text, size_t from) const;
  std::string_view TakeElement(std::string_view& text) const;
  bool IsComment(std::string_view text) const;

  Shape shape_ = Shape::kLines;
  bool skips_blanks_;
  std::string line_end_;  // empty for any of the usual three
  std::string comment_;
  std::string tag_;
  std::unique_ptr<spark::CsvParser> csv_;
};

}  // namespace bergy::ingest
