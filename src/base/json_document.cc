#include "base/json_document.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <new>

#include "base/scanner.h"

namespace bergy {
namespace {

namespace ondemand = simdjson::ondemand;
using Fault = JsonDocument::Fault;

constexpr std::string_view kSpace = " \t\r\n";
constexpr const char* kMisplaced = "a comma, a colon, a key or a bracket is missing or misplaced";

// simdjson checks a number only by converting it, which would limit its size.
bool IsNumber(std::string_view word) {
  const auto take = [&](char a, char b) {
    const bool is_next = !word.empty() && (word[0] == a || word[0] == b);
    word.remove_prefix(is_next ? 1 : 0);
    return is_next;
  };
  const auto take_digits = [&] {
    const size_t count = Scanner{word}.CountDigits();
    word.remove_prefix(count);
    return count > 0;
  };
  take('-', '-');
  if (!take('0', '0') && !take_digits()) return false;
  if (take('.', '.') && !take_digits()) return false;
  if (!take('e', 'E')) return word.empty();
  take('+', '-');
  return take_digits() && word.empty();
}

enum class Surrogate : uint8_t { kNone, kHigh, kLow };

Surrogate SurrogateEscape(std::string_view text) {
  const auto unit = text.starts_with("\\u") ? FromHex(text.substr(2, 4)) : std::nullopt;
  if (!unit || unit->size() != 2 || (unit->front() & 0xF8) != 0xD8) return Surrogate::kNone;
  return (unit->front() & 4) == 0 ? Surrogate::kHigh : Surrogate::kLow;
}

// Copies the string that comes next. Returns why it cannot, with `in` just past the fault.
const char* RespellString(Scanner& in, const JsonSyntax& syntax, std::string& out) {
  const char quote = in.Take(1)[0];
  for (out += '"'; !in.done();) {
    if (const Surrogate half = SurrogateEscape(in.rest);
        half != Surrogate::kNone && syntax.lone_surrogates) {
      const bool is_pair =
          half == Surrogate::kHigh && SurrogateEscape(in.rest.substr(6)) == Surrogate::kLow;
      const std::string_view escapes = in.Take(is_pair ? 12 : 6);
      out += is_pair ? escapes : "?";
      continue;
    }
    const std::string_view piece = in.Take(in.rest[0] == '\\' ? 2 : 1);
    if (piece[0] == quote) {
      out += '"';
      return nullptr;
    }
    if (static_cast<uint8_t>(piece[0]) >= ' ') {
      out += piece == "\"" ? "\\\"" : piece == "\\'" && syntax.single_quotes ? "'" : piece;
    } else if (syntax.bare_controls) {
      out += fmt::format("\\u{:04x}", int{piece[0]});
    } else {
      return "a string has a line break or another control character";
    }
  }
  return "a string is never closed";
}

// simdjson takes only standard JSON, so what else `syntax` allows is put that way. This also places
// the faults in strings, as simdjson does not.
std::optional<Fault> Respell(std::string_view text, const JsonSyntax& syntax, std::string& out) {
  Scanner in{text};
  char last = '[';
  for (int64_t depth = 0; out += in.While(kSpace), !in.done();) {
    const char c = in.rest[0];
    if (c == '"' || (c == '\'' && syntax.single_quotes)) {
      if (const char* problem = RespellString(in, syntax, out))
        return Fault{text.size() - in.rest.size() - 1, problem};
    } else if (c == ',') {
      const bool follows_item = last != '[' && last != '{';
      in.Take(1);
      const std::string_view space = in.While(kSpace);
      const bool is_last = in.rest.starts_with(']') || in.rest.starts_with('}');
      out += syntax.trailing_commas && follows_item && is_last ? ' ' : ',';
      out += space;
    } else if (std::string_view("[]{}:").find(c) != std::string_view::npos) {
      depth += c == ':' ? 0 : c == '[' || c == '{' ? 1 : -1;
      out += in.Take(1);
    } else {
      out += in.Until(" \t\r\n,]}");
    }
    if (depth <= 0 && syntax.trailing_text) break;
    last = c;
  }
  return std::nullopt;
}

}  // namespace

class JsonDocument::Reader {
 public:
  explicit Reader(std::vector<JsonNode>& nodes) : nodes_(nodes) {}

  // In brackets, a text that is just a scalar is read like any other value.
  std::optional<Fault> Read(std::string_view text, const JsonSyntax& syntax) {
    padded_.assign(1, '[').append(text).append(1, ']').append(simdjson::SIMDJSON_PADDING, ' ');
    syntax_ = syntax;
    fault_.reset();
    nodes_.clear();
    ondemand::document document;
    const auto error =
        parser_.iterate(padded_.data(), text.size() + 2, padded_.size()).get(document);
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    if (error != simdjson::SUCCESS) return Fault{0, simdjson::error_message(error)};
    ondemand::array whole;
    if (Ok(document.get_array().get(whole)) && AddItems(whole, 0) && !nodes_.empty() &&
        nodes_[0].span == nodes_.size() && document.at_end()) {
      return std::nullopt;
    }
    if (fault_) return fault_;
    const char* place = nullptr;
    return Fault{Ok(document.current_location().get(place)) ? Offset(place) : text.size(),
                 kMisplaced};
  }

 private:
  static bool Ok(simdjson::error_code error) { return error == simdjson::SUCCESS; }

  size_t Offset(const char* place) const {
    return std::max<int64_t>(place - padded_.data() - 1, 0);
  }

  bool Refuse(const char* place, std::string message, bool is_too_deep = false) {
    fault_ = {Offset(place), std::move(message), is_too_deep};
    return false;
  }

  bool AddItems(ondemand::array& array, int depth) {
    for (auto item : array) {
      if (!Ok(item.error()) || !Add(item.value_unsafe(), "", depth)) return false;
    }
    return true;
  }

  bool AddMembers(ondemand::object& object, int depth) {
    for (auto member : object) {
      if (!Ok(member.error())) return false;
      ondemand::field& field = member.value_unsafe();
      const char* place = field.key().raw();
      std::string_view key;
      if (!Ok(field.unescaped_key(false).get(key))) return Refuse(place, "a key has a bad escape");
      if (!Add(field.value(), key, depth)) return false;
    }
    return true;
  }

  bool Add(ondemand::value& value, std::string_view key, int depth) {
    std::string_view text = value.raw_json_token();
    const char* start = text.data();
    if (*start == '"') {
      if (!Ok(value.get_string().get(text))) return Refuse(start, "a string has a bad escape");
      nodes_.emplace_back(JsonNode::kString, key, text);
      return true;
    }
    if (*start != '[' && *start != '{') {
      while (text.size() > 1 && (text.back() == ' ' || text.back() == '\n' || text.back() == '\r' ||
                                 text.back() == '\t'))
        text.remove_suffix(1);
      return AddWord(text, key);
    }
    if (depth == syntax_.deepest)
      return Refuse(start, fmt::format("it nests more than {} deep", depth), true);
    const size_t self = nodes_.size();
    nodes_.emplace_back(*start == '[' ? JsonNode::kArray : JsonNode::kObject, key, "null");
    ondemand::array array;
    ondemand::object object;
    const bool is_whole = *start == '['
                              ? Ok(value.get_array().get(array)) && AddItems(array, depth + 1)
                              : Ok(value.get_object().get(object)) && AddMembers(object, depth + 1);
    nodes_[self].span = nodes_.size() - self;
    return is_whole;
  }

  bool AddWord(std::string_view word, std::string_view key) {
    if (IsNumber(word) || (syntax_.is_non_finite != nullptr && syntax_.is_non_finite(word))) {
      nodes_.emplace_back(JsonNode::kNumber, key, word);
    } else if (word == "null" || word == "true" || word == "false") {
      nodes_.emplace_back(word == "null" ? JsonNode::kNull : JsonNode::kBoolean, key, word);
    } else {
      return Refuse(word.data(), "a value is expected");
    }
    return true;
  }

  std::vector<JsonNode>& nodes_;
  ondemand::parser parser_;
  std::string padded_;
  JsonSyntax syntax_;
  std::optional<Fault> fault_;
};

std::string JsonNode::ToJson() const {
  if (kind == kString) return JsonString(text);
  if (kind < kArray) return std::string(text);
  std::string json = kind == kArray ? "[" : "{";
  ForEach([&](const JsonNode& item) {
    if (json.size() > 1) json += ',';
    if (kind == kObject) json += JsonString(item.key) + ':';
    json += item.ToJson();
  });
  return json + (kind == kArray ? ']' : '}');
}

JsonDocument::JsonDocument() : reader_(std::make_unique<Reader>(nodes_)) {}
JsonDocument::~JsonDocument() = default;

std::optional<Fault> JsonDocument::Parse(std::string_view text, const JsonSyntax& syntax) {
  if (!reader_->Read(text, syntax)) return std::nullopt;
  std::string standard;
  if (std::optional<Fault> fault = Respell(text, syntax, standard)) return fault;
  return reader_->Read(standard, syntax);
}

}  // namespace bergy
