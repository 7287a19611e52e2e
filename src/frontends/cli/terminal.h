#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace bergy::cli {

// What an output stream leads to, at this moment.
class Terminal {
 public:
  explicit Terminal(int descriptor);

  bool is_present() const { return is_present_; }
  size_t columns() const { return columns_; }  // 0 if it is no terminal, or will not say

  // These give the text as it is unless the terminal takes colours, and NO_COLOR is not set.
  std::string Bold(const std::string& text) const { return Styled("1", text); }
  std::string Dim(const std::string& text) const { return Styled("2", text); }
  std::string Red(const std::string& text) const { return Styled("1;31", text); }

 private:
  std::string Styled(std::string_view code, const std::string& text) const;

  bool is_present_ = false;
  bool has_colors_ = false;
  size_t columns_ = 0;
};

// With control characters spelt out, as they would break the layout, or command the terminal.
std::string Visible(std::string_view text);

// The columns that a terminal gives it.
size_t Width(std::string text);

// Cut to that width, with an ellipsis if anything is lost.
std::string Shortened(std::string text, size_t width);

// Broken into lines at spaces.
std::vector<std::string> Wrapped(std::string_view text, size_t width);

}  // namespace bergy::cli
