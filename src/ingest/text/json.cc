#include <algorithm>

#include "base/text.h"
#include "ingest/text/numbers.h"
#include "ingest/text/records.h"

namespace bergy::ingest {
namespace {

// The length of the object that `text` starts with, or 0 if it does not end. Only brackets and
// quotes are looked at, so the object may still be malformed.
size_t ObjectLength(std::string_view text) {
  int64_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) {
        if (text[i] == '\n') return i + 1;
        if (text[i] == '\\') ++i;
      }
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return i + 1;
    }
  }
  return 0;
}

class JsonRecords final : public Records {
 public:
  JsonRecords(const File& source, const Context& context) : Records(source) {
    Divide(file.start, context, [&](std::string_view block, int64_t offset, bool is_last) {
      return WholeRows(block, offset, is_last);
    });
    if (in_array_) throw Invalid("{}: the file ends inside an array", file.Place(file.size - 1));
    if (is_blank_) throw Invalid("{} is empty", file.name);
  }

  LeftOut Read(const Part& part, const Visit& visit) const override {
    const std::string block = file.Read(part.begin, part.end - part.begin);
    JsonDocument document;
    for (size_t next = 0; (next = block.find('{', next)) != std::string::npos;) {
      const std::string_view rest = std::string_view(block).substr(next);
      const std::string_view object = rest.substr(0, ObjectLength(rest));
      const int64_t offset = part.begin + static_cast<int64_t>(next);
      Parse(object, offset, document);
      visit(document.root(), offset);
      next += object.size();
    }
    return {};
  }

 private:
  void Parse(std::string_view object, int64_t offset, JsonDocument& document) const {
    const std::optional<JsonDocument::Fault> fault = ParseRecord(object, document);
    if (!fault) return;
    const size_t within = std::min(fault->offset, std::max<size_t>(object.size(), 1) - 1);
    const int64_t first = file.LineAt(offset);
    const int64_t line = file.LineAt(offset + static_cast<int64_t>(within));
    const size_t column = within - (object.substr(0, within).find_last_of("\r\n") + 1) + 1;
    throw Invalid("{}, line {}: the JSON is malformed at byte {} of the {}: {}", file.name, line,
                  column, line == first ? "object" : "line", fault->message)
        .WithHint(line == first ? "" : fmt::format("the object starts at line {}", first));
  }

  // It also checks all that lies between the objects, which Read then skips.
  size_t WholeRows(std::string_view block, int64_t offset, bool is_last) {
    const auto check = [&](std::string_view object) {
      JsonDocument document;
      Parse(object, offset + (object.data() - block.data()), document);
    };
    std::string_view previous;
    for (size_t next = 0; (next = block.find_first_not_of(" \t\r\n,", next)) < block.size();) {
      const std::string_view rest = block.substr(next);
      is_blank_ = false;
      if (rest[0] == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
        ++next;
      } else if (rest[0] == '{') {
        const size_t length = ObjectLength(rest);
        if (length == 0 && is_last) check(rest);
        if (length == 0) return next;
        previous = rest.substr(0, length);
        next += length;
      } else {
        // A malformed object may have seemed to end early.
        if (!previous.empty()) check(previous);
        throw Invalid("{}: a row must be a JSON object, not {}",
                      file.Place(offset + static_cast<int64_t>(next)),
                      Shown(rest.substr(0, rest.find_first_of("\r\n"))));
      }
    }
    return block.size();
  }

  bool in_array_ = false;
  bool is_blank_ = true;
};

// Only a line's end can tell where a malformed row ends.
class ForgivenLines final : public Records {
 public:
  ForgivenLines(const File& source, const Context& context) : Records(source) {
    constexpr int64_t kHead = 4096;
    const std::string head = file.Read(file.start, kHead);
    const std::string_view start = Trim(head);
    if (start.starts_with('[') || Trim(start.substr(0, start.find('\n'))) == "{") {
      throw Unsupported("{}: malformed rows can be left out only if each object is one line",
                        file.name);
    }
    Divide(file.start, context, [](std::string_view block, int64_t /*offset*/, bool is_last) {
      return is_last ? block.size() : block.find_last_of("\r\n") + 1;
    });
  }

  LeftOut Read(const Part& part, const Visit& visit) const override {
    const std::string block = file.Read(part.begin, part.end - part.begin);
    LeftOut left_out;
    JsonDocument document;
    for (auto next = block.begin(); next != block.end();) {
      const auto end =
          std::find_if(next, block.end(), [](char c) { return c == '\n' || c == '\r'; });
      const int64_t offset = part.begin + (next - block.begin());
      const std::string_view line = Trim({next, end});
      next = end == block.end() ? end : end + 1;
      if (line.empty()) continue;
      if (line.starts_with('{') && !ParseRecord(line, document)) {
        visit(document.root(), offset);
      } else {
        left_out.Add({0, 1, offset});
      }
    }
    return left_out;
  }
};

}  // namespace

std::optional<JsonDocument::Fault> ParseRecord(std::string_view text, JsonDocument& document) {
  const auto is_non_finite = [](std::string_view word) { return ReadNonFinite(word).has_value(); };
  return document.Parse(text, {.trailing_commas = true, .is_non_finite = is_non_finite});
}

std::unique_ptr<Records> OpenJson(const File& file, const Context& context) {
  if (context.options.skips_malformed_rows) return std::make_unique<ForgivenLines>(file, context);
  return std::make_unique<JsonRecords>(file, context);
}

}  // namespace bergy::ingest
