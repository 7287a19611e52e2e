#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace bergy::ingest {

// Splits text by RFC 4180, but a line may end in any way, spaces may surround a quoted field, and a
// quote within a bare field is itself.
class CsvRows {
 public:
  struct Cell {
    std::string_view text;  // it lasts as long as this does
    bool is_quoted = false;
  };

  CsvRows(std::string text, char delimiter);

  // Moves to the next row. Returns false at the end.
  bool Next();

  const std::vector<Cell>& cells() const { return cells_; }
  size_t begin() const { return begin_; }
  size_t end() const { return end_; }

  // Null, or what is wrong with the last of the cells. The row then ends with that line.
  const char* fault() const { return fault_; }

  // Whether it has nothing but spaces and delimiters.
  bool IsBlank() const;

 private:
  char* SkipSpaces(char* next) const;
  char* TakeQuoted(char* quote);

  std::string text_;
  size_t size_;
  char delimiter_;
  std::array<bool, 256> ends_field_{};
  std::vector<Cell> cells_;
  size_t begin_ = 0;
  size_t end_ = 0;
  const char* fault_ = nullptr;
};

// How many bytes at the start of `text` are whole rows. It is much faster than splitting them.
size_t WholeCsvRows(std::string_view text, char delimiter);

}  // namespace bergy::ingest
