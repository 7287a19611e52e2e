#include "ingest/text/csv_rows.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "ingest/text/numbers.h"

namespace bergy::ingest {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool StartsField(std::string_view text, size_t quote, char delimiter) {
  while (quote > 0 && text[quote - 1] == ' ' && delimiter != ' ') --quote;
  const char before = quote == 0 ? '\n' : text[quote - 1];
  return before == delimiter || before == '\n' || before == '\r';
}

}  // namespace

CsvRows::CsvRows(std::string text, char delimiter)
    : text_(std::move(text)), size_(text_.size()), delimiter_(delimiter) {
  text_ += '\n';  // so that no loop need test for the end
  for (const char c : {delimiter, '\r', '\n'}) ends_field_[static_cast<uint8_t>(c)] = true;
}

char* CsvRows::SkipSpaces(char* next) const {
  while (*next == ' ' && delimiter_ != ' ') ++next;
  return next;
}

// Doubled quotes are made single in place.
char* CsvRows::TakeQuoted(char* quote) {
  char* const limit = text_.data() + size_;
  char* const first = quote + 1;
  char* written = first;
  char* next = first;
  for (;; ++next) {
    char* found = static_cast<char*>(std::memchr(next, '"', limit - next));
    if (found == nullptr) {
      fault_ = "a quote is never closed";
      next = first;
      break;
    }
    if (written != next) std::memmove(written, next, found - next);
    written += found - next;
    next = found + 1;
    if (*next != '"') break;
    *written++ = '"';
  }
  cells_.push_back({{first, written}, true});
  next = SkipSpaces(next);
  if (fault_ == nullptr && !ends_field_[static_cast<uint8_t>(*next)])
    fault_ = "there is more text after a closing quote";
  while (fault_ != nullptr && *next != '\r' && *next != '\n') ++next;
  return next;
}

bool CsvRows::Next() {
  if (end_ >= size_) return false;
  begin_ = end_;
  cells_.clear();
  fault_ = nullptr;
  char* next = text_.data() + begin_;
  for (;; ++next) {
    if (char* quote = SkipSpaces(next); *quote == '"') {
      next = TakeQuoted(quote);
    } else {
      const char* first = next;
      while (!ends_field_[static_cast<uint8_t>(*next)]) ++next;
      cells_.push_back({{first, next}, false});
    }
    if (*next != delimiter_) break;
  }
  next += next[0] == '\r' && next[1] == '\n' ? 2 : 1;
  end_ = std::min<size_t>(next - text_.data(), size_);
  return true;
}

bool CsvRows::IsBlank() const {
  // Alone on its line, "" is the only way to write an empty string.
  if (fault_ != nullptr || (cells_.size() == 1 && cells_[0].is_quoted)) return false;
  return std::ranges::all_of(cells_, [](const Cell& cell) { return Bare(cell.text).empty(); });
}

size_t WholeCsvRows(std::string_view text, char delimiter) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // a line feed may follow
  size_t whole = 0;
  for (size_t next = 0; next < text.size();) {
    const size_t quote = std::min(text.find('"', next), text.size());
    for (size_t end = quote; end > next && whole < end; --end) {
      if (text[end - 1] == '\n' || text[end - 1] == '\r') whole = end;
    }
    next = quote + 1;
    if (quote == text.size() || !StartsField(text, quote, delimiter)) continue;
    for (;; ++next) {
      next = text.find('"', next);
      if (next == kNone || ++next == text.size()) return whole;
      if (text[next] != '"') break;
    }
  }
  return whole;
}

}  // namespace bergy::ingest
