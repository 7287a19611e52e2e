#include "spark/types/show.h"

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "spark/types/cast.h"

namespace bergy::spark {
namespace {

using Line = std::vector<std::string>;

// As a cast to a string, but for NULL and bytes.
std::string Pretty(const Literal& value, const DataType& type, const Zone& zone) {
  if (value.is_null()) return "NULL";
  Line parts;
  if (type.kind == Kind::kBinary) {
    for (const char& byte : value.bytes()) parts.push_back(ToHex({&byte, 1}));
    return '[' + Join(parts, " ") + ']';
  }
  if (!type.is_nested()) return ToText(value, type, zone);
  const Literal::List& items = value.list();
  for (size_t i = 0; i < items.size(); ++i) {
    std::string text = Pretty(items[i], type.children[i % type.children.size()], zone);
    if (type.kind == Kind::kMap && i % 2 == 1) {
      parts.back() += " -> " + text;
    } else {
      parts.push_back(std::move(text));
    }
  }
  return type.kind == Kind::kArray ? '[' + Join(parts, ", ") + ']' : '{' + Join(parts, ", ") + '}';
}

// With each of the `special` characters spelled as its counterpart.
std::string Escaped(std::string_view text, std::string_view special,
                    std::initializer_list<const char*> spelled) {
  std::string escaped;
  for (const char each : text) {
    const size_t place = special.find(each);
    escaped += place == std::string_view::npos ? std::string(1, each) : spelled.begin()[place];
  }
  return escaped;
}

std::string Cell(std::string_view text, size_t most) {
  std::string cell =
      Escaped(text, "\n\r\t\f\b\v\a", {"\\n", "\\r", "\\t", "\\f", "\\b", "\\v", "\\a"});
  if (most == 0 || Utf8Length(cell) <= most) return cell;
  return most < 4 ? std::string(Utf8Prefix(cell, most))
                  : std::string(Utf8Prefix(cell, most - 3)) + "...";
}

// Spark counts UTF-16 units, and East Asian characters twice.
size_t Width(const std::string& text) {
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8(text);
  size_t width = units.length();
  for (int32_t i = 0; i < units.length(); ++i) {
    const int32_t kind = u_getIntPropertyValue(units[i], UCHAR_EAST_ASIAN_WIDTH);
    width += kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 1 : 0;
  }
  return width;
}

std::string Padded(const std::string& text, size_t width, bool to_right = false) {
  const std::string blanks(width - Width(text), ' ');
  return to_right ? blanks + text : text + blanks;
}

constexpr size_t kLeastWidth = 3;

std::string AsTable(const std::vector<Line>& lines, bool to_right) {
  std::vector<size_t> widths(lines[0].size(), kLeastWidth);
  for (const Line& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], Width(line[i]));
  }
  Line dashes;
  for (const size_t width : widths) dashes.emplace_back(width, '-');
  const std::string rule = '+' + Join(dashes, "+") + "+\n";
  std::string text = rule;
  for (Line line : lines) {
    const bool is_first = text.size() == rule.size();
    for (size_t i = 0; i < line.size(); ++i) line[i] = Padded(line[i], widths[i], to_right);
    text += '|' + Join(line, "|") + "|\n" + (is_first ? rule : "");
  }
  return text + rule;
}

std::string AsRecords(const std::vector<Line>& lines) {
  size_t names = kLeastWidth;
  size_t values = kLeastWidth;
  for (const Line& line : lines) {
    size_t& most = &line == lines.data() ? names : values;
    for (const std::string& cell : line) most = std::max(most, Width(cell));
  }
  std::string text = lines.size() == 1 ? "(0 rows)" : "";
  for (size_t row = 1; row < lines.size(); ++row) {
    text += fmt::format("{:-<{}}\n", fmt::format("-RECORD {}", row - 1), names + values + 5);
    for (size_t i = 0; i < lines[0].size(); ++i)
      text += fmt::format(" {} | {} \n", Padded(lines[0][i], names), Padded(lines[row][i], values));
  }
  return text;
}

std::string AsHtml(const std::vector<Line>& lines) {
  std::string text = "<table border='1'>\n";
  for (const Line& line : lines) {
    text += "<tr>";
    for (const std::string& cell : line) {
      text += fmt::format("<{0}>{1}</{0}>", &line == lines.data() ? "th" : "td",
                          Escaped(cell, "&<>\"", {"&amp;", "&lt;", "&gt;", "&quot;"}));
    }
    text += "</tr>\n";
  }
  return text + "</table>\n";
}

}  // namespace

std::string Show::Text(const DataType& row_type, std::vector<Literal::List> first,
                       const Zone& zone) const {
  using enum Form;
  const bool has_more = std::ssize(first) > rows;
  if (has_more) first.pop_back();
  std::vector<Line> lines(1);
  for (const std::string& name : row_type.names) lines[0].push_back(Cell(name, 0));
  for (const Literal::List& row : first) {
    Line& line = lines.emplace_back();
    for (const DataType& type : row_type.children)
      line.push_back(Cell(Pretty(row[line.size()], type, zone), width));
  }
  std::string text = form == kTable      ? AsTable(lines, width > 0)
                     : form == kVertical ? AsRecords(lines)
                                         : AsHtml(lines);
  if (has_more) text += "only showing top " + Count(rows, "row") + (form == kHtml ? "\n" : "");
  return text;
}

}  // namespace bergy::spark
