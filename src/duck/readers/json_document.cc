#include "duck/readers/json_document.h"

#include <fmt/format.h>

#include <yyjson.hpp>

#include "base/text.h"

namespace bergy {
namespace {

using namespace duckdb_yyjson;  // NOLINT: its macros name its functions unqualified

constexpr int kDeepest = 64;
constexpr size_t kMostPooled = 1 << 20;

// Returns false if it nests too deeply.
bool Flatten(yyjson_val* value, std::string_view key, int depth, std::vector<JsonNode>& nodes) {
  const size_t self = nodes.size();
  JsonNode& node = nodes.emplace_back(JsonNode::kNull, key, "null");
  const auto text_of = [](yyjson_val* text) {
    return std::string_view(unsafe_yyjson_get_str(text), unsafe_yyjson_get_len(text));
  };
  if (yyjson_is_bool(value)) {
    node = {JsonNode::kBoolean, key, yyjson_is_true(value) ? "true" : "false"};
  } else if (yyjson_is_raw(value) || yyjson_is_str(value)) {
    node = {yyjson_is_raw(value) ? JsonNode::kNumber : JsonNode::kString, key, text_of(value)};
  } else if (yyjson_is_ctn(value)) {
    if (depth == kDeepest) return false;
    const bool is_object = yyjson_is_obj(value);
    node.kind = is_object ? JsonNode::kObject : JsonNode::kArray;
    yyjson_val* item = unsafe_yyjson_get_first(value);
    for (size_t left = unsafe_yyjson_get_len(value); left > 0; --left) {
      const std::string_view name = is_object ? text_of(item++) : "";
      if (!Flatten(item, name, depth + 1, nodes)) return false;
      item = unsafe_yyjson_get_next(item);
    }
    nodes[self].span = nodes.size() - self;
  }
  return true;
}

}  // namespace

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

std::optional<JsonDocument::Fault> JsonDocument::Parse(std::string_view text) {
  const yyjson_read_flag flags =
      YYJSON_READ_NUMBER_AS_RAW | YYJSON_READ_ALLOW_INF_AND_NAN | YYJSON_READ_ALLOW_TRAILING_COMMAS;
  const size_t needed = yyjson_read_max_memory_usage(text.size(), flags);
  const bool pooled = needed <= kMostPooled;
  yyjson_alc pool{};
  if (pooled) {
    if (memory_.size() < needed) memory_.resize(needed);
    yyjson_alc_pool_init(&pool, memory_.data(), memory_.size());
  }
  yyjson_read_err error{};
  yyjson_doc* document = yyjson_read_opts(const_cast<char*>(text.data()), text.size(), flags,
                                          pooled ? &pool : nullptr, &error);
  if (document == nullptr) return Fault{error.pos, error.msg};
  if (!pooled) large_ = std::shared_ptr<yyjson_doc>(document, yyjson_doc_free);
  nodes_.clear();
  if (Flatten(yyjson_doc_get_root(document), "", 0, nodes_)) return std::nullopt;
  return Fault{0, fmt::format("it nests more than {} deep", kDeepest)};
}

}  // namespace bergy
