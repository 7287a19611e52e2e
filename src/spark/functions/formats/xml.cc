#include "spark/functions/formats/xml.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/scanner.h"

namespace bergy::spark {
namespace {

constexpr int kDeepest = 1000;

// What is between & and ;
bool IsKnownEntity(std::string_view name) {
  constexpr auto kNamed = std::to_array<std::string_view>({"lt", "gt", "amp", "quot", "apos"});
  if (!name.starts_with('#')) return std::ranges::count(kNamed, name) > 0;
  const bool is_hex = name.starts_with("#x");
  uint32_t code = 0;
  const auto read =
      std::from_chars(name.begin() + (is_hex ? 2 : 1), name.end(), code, is_hex ? 16 : 10);
  return read.ptr == name.end() && code > 0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}

// The library would keep any other as text, or make bytes of it that are not UTF-8.
bool HasOnlyKnownEntities(std::string_view text) {
  if (text.find('&') == std::string_view::npos) return true;
  for (Scanner in{text}; in.Until("&<"), !in.done();) {
    if (in.Accept("&")) {
      if (!IsKnownEntity(in.Until(";")) || in.done()) return false;
    } else if (in.Accept("<![CDATA[")) {
      in.Take(in.rest.find("]]>"));
    } else if (in.Accept("<!--")) {
      in.Take(in.rest.find("-->"));
    } else if (in.Accept("<?")) {
      in.Take(in.rest.find("?>"));
    } else {
      in.Take(1);
    }
  }
  return true;
}

void RequireShallow(pugi::xml_node node, int depth) {
  if (depth > kDeepest)
    throw Unsupported("XML that nests deeper than {} is not supported", kDeepest);
  for (const pugi::xml_node child : node) RequireShallow(child, depth + 1);
}

}  // namespace

pugi::xml_node ParseXml(std::string_view text, pugi::xml_document& document) {
  constexpr unsigned kRules =
      pugi::parse_default | pugi::parse_ws_pcdata | pugi::parse_comments | pugi::parse_fragment;
  if (!HasOnlyKnownEntities(text) ||
      !document.load_buffer(text.data(), text.size(), kRules, pugi::encoding_utf8)) {
    return {};
  }
  const pugi::xml_node root = document.document_element();
  for (const pugi::xml_node node : document) {
    const bool is_blank = node.type() == pugi::node_pcdata && Trim(node.value()).empty();
    if (node != root && !is_blank && node.type() != pugi::node_comment) return {};
  }
  RequireShallow(root, 0);
  return root;
}

}  // namespace bergy::spark
