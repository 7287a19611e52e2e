#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "spark/functions/formats/xml.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

class Path {
 public:
  explicit Path(std::string_view text) {
    try {
      if (!text.empty()) query_ = pugi::xpath_query(std::string(text).c_str());
    } catch (const pugi::xpath_exception& error) {
      throw Invalid("'{}' is not a valid XPath: {}", text, Lower(error.what()));
    }
  }

  const pugi::xpath_query& query() const { return query_; }
  const pugi::xml_document& document() const { return document_; }

  // False if the text or the path is empty, which gives NULL.
  bool Load(std::string_view xml) {
    if (xml.empty() || !query_) return false;
    if (!ParseXml(xml, document_)) throw Invalid("'{}' is not valid XML", Utf8Prefix(xml, 200));
    return true;
  }

 private:
  pugi::xpath_query query_;
  pugi::xml_document document_;
};

std::optional<bool> Truth(std::string_view xml, Path& path) {
  if (!path.Load(xml)) return std::nullopt;
  return path.query().evaluate_boolean(path.document());
}

std::optional<std::string> Text(std::string_view xml, Path& path) {
  if (!path.Load(xml)) return std::nullopt;
  return path.query().evaluate_string(path.document());
}

std::optional<double> Real(std::string_view xml, Path& path) {
  if (!path.Load(xml)) return std::nullopt;
  return path.query().evaluate_number(path.document());
}

// As Java converts a double: NaN is 0, and one out of range is the nearest `Through`.
template <typename T, typename Through = T>
std::optional<T> Whole(std::string_view xml, Path& path) {
  using Limits = std::numeric_limits<Through>;
  const std::optional<double> value = Real(xml, path);
  if (!value) return std::nullopt;
  if (std::isnan(*value)) return 0;
  const auto whole = static_cast<Int128>(std::clamp(*value, -0x1p64, 0x1p64));
  return static_cast<T>(std::clamp<Int128>(whole, Limits::min(), Limits::max()));
}

// An element has no value of its own.
Literal Values(std::string_view xml, Path& path) {
  if (!path.Load(xml)) return {};
  if (path.query().return_type() != pugi::xpath_type_node_set)
    throw Invalid("xpath takes a path to nodes").WithHint("use xpath_string or xpath_double");
  pugi::xpath_node_set found = path.query().evaluate_node_set(path.document());
  found.sort();
  Literal::List values;
  for (const pugi::xpath_node& each : found) {
    const pugi::xml_node_type kind = each.node().type();
    if (kind == pugi::node_element || kind == pugi::node_document) {
      values.emplace_back();
    } else {
      values.emplace_back(each.attribute() ? each.attribute().value() : each.node().value());
    }
  }
  return Literal(std::move(values));
}

constexpr Function kByPath = {.refine = [](Binding& call) { call.RequiredConstant(1); }};

constexpr auto kXPaths = std::to_array<Function>({
    Typed<Values>("xpath", "string, string -> array<string>", kByPath),
    Typed<Truth>("xpath_boolean", "string, string -> boolean", kByPath),
    Typed<Text>("xpath_string", "string, string -> string", kByPath),
    Typed<Real>("xpath_double xpath_number", "string, string -> double", kByPath),
    Typed<Real>("xpath_float", "string, string -> float", kByPath),
    Typed<Whole<int16_t, int32_t>>("xpath_short", "string, string -> smallint", kByPath),
    Typed<Whole<int32_t>>("xpath_int", "string, string -> int", kByPath),
    Typed<Whole<int64_t>>("xpath_long", "string, string -> bigint", kByPath),
});

}  // namespace

std::span<const Function> XPaths() { return kXPaths; }

}  // namespace bergy::spark
