#include "frontends/cli/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/controls.h"
#include "base/text.h"

namespace bergy::cli {
namespace {

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Removes the last character, and gives its width.
size_t PopWidth(std::string& text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(PopUtf8(text)));
  uselocale(previous);
  return std::abs(width);
}

}  // namespace

Terminal::Terminal(int descriptor) : is_present_(isatty(descriptor) != 0) {
  winsize size{};
  if (is_present_ && ioctl(descriptor, TIOCGWINSZ, &size) == 0) columns_ = size.ws_col;
  has_colors_ = is_present_ && Variable("NO_COLOR").empty() && Variable("TERM") != "dumb";
}

std::string Terminal::Styled(std::string_view code, const std::string& text) const {
  return has_colors_ ? fmt::format("\x1B[{}m{}\x1B[0m", code, text) : text;
}

std::string Visible(std::string_view text) { return EscapeControls(text); }

size_t Width(std::string text) {
  size_t width = 0;
  while (!text.empty()) width += PopWidth(text);
  return width;
}

std::string Shortened(std::string text, size_t width) {
  size_t has = Width(text);
  if (has <= width) return text;
  while (!text.empty() && has >= width) has -= PopWidth(text);
  return text + "…";
}

std::vector<std::string> Wrapped(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (const std::string& word : Split(text, ' ')) {
    if (lines.empty() || Width(lines.back()) + Width(word) >= width) {
      lines.push_back(word);
    } else {
      lines.back() += ' ' + word;
    }
  }
  return lines;
}

}  // namespace bergy::cli
