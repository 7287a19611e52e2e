#include "ingest/dataframes/framing.h"

#include <algorithm>
#include <cstring>

#include "base/scanner.h"
#include "base/text.h"

namespace bergy::ingest {
namespace {

constexpr int64_t kPartSize = 2 << 20;
constexpr int64_t kFirstLook = 16 << 10;

// In steps, so that a file whose lines end in CR is not searched to its end for each of them.
size_t FindLineEnd(std::string_view text, size_t from) {
  constexpr size_t kStep = 512;
  for (; from < text.size(); from += kStep) {
    const std::string_view some = text.substr(from, kStep);
    const size_t feed = some.find('\n');
    const size_t end = std::min(feed, some.substr(0, feed).find('\r'));
    if (end != std::string::npos) return from + end;
  }
  return text.size();
}

void SkipPast(Scanner& in, std::string_view end) {
  in.Take(in.rest.find(end));
  in.Take(end.size());
}

// The rest of a tag, in which quotes may hold its closing bracket. Returns whether it ends in />.
bool SkipTag(Scanner& in) {
  while (true) {
    const bool has_slash = in.Until("\"'>").ends_with('/');
    const std::string_view mark = in.Take(1);
    if (mark.empty() || mark == ">") return has_slash;
    SkipPast(in, mark);
  }
}

}  // namespace

Framing::Framing(const SparkOptions& options)
    : skips_blanks_(options.format != "text"), line_end_(options.Option("lineSep").value_or("")) {
  const std::string& format = options.format;
  if (format == "csv") comment_ = options.Option("comment").value_or("");
  if (format == "xml") {
    shape_ = Shape::kElements;
    tag_ = options.Option("rowTag").value_or("");
    if (tag_.empty()) throw Invalid("XML needs the option rowTag").As("XML_ROW_TAG_MISSING");
  } else if (options.Flag(format == "text" ? "wholetext" : "multiLine", false)) {
    shape_ = format == "csv" ? Shape::kQuotedLines : Shape::kWhole;
  }
  if (shape_ != Shape::kQuotedLines) return;
  csv_ = spark::MakeCsvParser(options.pairs, options.zone());
  if (line_end_.size() > 1 && line_end_ != "\r\n")
    throw Unsupported("with multiLine, the option lineSep must be one ASCII character, or CR LF");
  if (line_end_ == "\r\n") line_end_.clear();
}

bool Framing::FoldsLineEnds(const File& file) const {
  if (!csv_ || !line_end_.empty()) return false;
  const std::string head = file.Read(file.start, kFirstLook);
  return head.substr(FindLineEnd(head, 0), 2) == "\r\n";
}

bool Framing::IsComment(std::string_view text) const {
  return !comment_.empty() && text.starts_with(comment_);
}

std::string_view Framing::TakeLine(std::string_view& text, size_t from) const {
  const std::string_view line =
      text.substr(0, line_end_.empty() ? FindLineEnd(text, from) : text.find(line_end_, from));
  text.remove_prefix(line.size());
  const size_t end = !line_end_.empty() ? line_end_.size() : text.starts_with("\r\n") ? 2 : 1;
  text.remove_prefix(std::min(end, text.size()));
  return line;
}

// An element that is not closed goes to the end of the text, and so is malformed.
std::string_view Framing::TakeElement(std::string_view& text) const {
  Scanner in{text};
  const char* start = nullptr;
  for (int depth = 0;
       (start == nullptr || depth > 0) && (in.Take(in.rest.find('<')), !in.done());) {
    const char* here = in.rest.data();
    if (in.Accept("<!--")) {
      SkipPast(in, "-->");
    } else if (in.Accept("<![CDATA[")) {
      SkipPast(in, "]]>");
    } else {
      const bool closes = in.Accept("<") && in.Accept("/");
      if (in.Until(" \t\r\n/<>") != tag_) continue;
      const bool is_empty = SkipTag(in);
      if (start == nullptr && !closes) start = here;
      if (start != nullptr && !is_empty) depth += closes ? -1 : 1;
    }
  }
  text = in.rest;
  return start == nullptr ? std::string_view() : std::string_view(start, text.data());
}

std::string_view Framing::TakeAny(std::string_view& text) const {
  if (shape_ == Shape::kElements) return TakeElement(text);
  if (shape_ == Shape::kWhole) return std::exchange(text, {});
  return TakeLine(text, csv_ && !IsComment(text) ? csv_->RecordLength(text) : 0);
}

std::optional<std::string_view> Framing::Take(std::string_view& text) const {
  while (!text.empty()) {
    const std::string_view record = TakeAny(text);
    // With multiLine, Spark takes a line of spaces for a row.
    const bool is_blank = csv_ ? record.empty() : Trim(record).empty();
    if (!(skips_blanks_ && is_blank) && !IsComment(record)) return record;
  }
  return std::nullopt;
}

std::vector<int64_t> Framing::Cut(const File& file,
                                  const std::function<void()>& check_cancelled) const {
  // The end of a line can be found from anywhere, unless it could overlap another.
  const bool jumps = shape_ == Shape::kLines && line_end_.size() <= 1;
  std::vector<int64_t> cuts = {file.start};
  for (int64_t size = 0; shape_ != Shape::kWhole && file.size - cuts.back() > kPartSize;) {
    check_cancelled();
    const int64_t from = cuts.back() + (jumps ? kPartSize : 0);
    size = std::max(2 * size, jumps ? kFirstLook : kPartSize);
    const std::string block = file.Read(from, size);
    // A record that reaches the end of the block may go on.
    int64_t whole = 0;
    for (std::string_view rest = block; TakeAny(rest), !rest.empty();)
      whole = std::ssize(block) - std::ssize(rest);
    if (whole > 0) {
      cuts.push_back(from + whole);
      size = 0;
    } else if (from + size >= file.size) {
      break;
    }
  }
  cuts.push_back(file.size);
  return cuts;
}

}  // namespace bergy::ingest
