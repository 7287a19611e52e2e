// The parts of a URL by RFC 2396, as Java finds them.

#include <algorithm>
#include <array>
#include <cctype>

#include "base/scanner.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

using Text = std::string_view;
using Part = std::optional<std::string_view>;

struct Url {
  Part protocol;
  Part authority;
  Part user;
  Part host;
  Part path;
  Part file;  // the path and the query
  Part query;
  Part fragment;
};

bool Has(Text text, Text among) { return text.find_first_of(among) != Text::npos; }

bool IsMadeOf(Text text, Text marks) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) != 0 || marks.find(c) != Text::npos;
  });
}

bool HasLegalCharacters(Text text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (static_cast<uint8_t>(text[i]) <= ' ') return false;
    if (text[i] == '%' && (i + 2 >= text.size() || !FromHex(text.substr(i + 1, 2)))) return false;
  }
  return !Has(text, "\"<>\\^`{|}\x7F");
}

// A name, whose last label starts with a letter unless it is alone, or an address.
bool IsHost(Text host) {
  if (host.starts_with('[')) {
    return host.ends_with(']') && Has(host, ":") &&
           IsMadeOf(host.substr(1, host.size() - 2), ":.%");
  }
  std::vector<std::string> labels = Split(host, '.');
  const auto is_byte = [](Text label) {
    return Scanner{label}.CountDigits() == label.size() && ParseInteger(label).value_or(256) < 256;
  };
  if (labels.size() == 4 && std::ranges::all_of(labels, is_byte)) return true;
  if (labels.size() > 1 && labels.back().empty()) labels.pop_back();
  const auto is_label = [](Text label) {
    return !label.empty() && IsMadeOf(label, "-") && label.front() != '-' && label.back() != '-';
  };
  return std::ranges::all_of(labels, is_label) &&
         (labels.size() == 1 || std::isalpha(static_cast<uint8_t>(labels.back()[0])) != 0);
}

// An authority that is not user@host:port is still valid, but has no parts.
void FindServer(Text authority, Url& url) {
  const size_t at = authority.find('@');
  Scanner in{authority.substr(at + 1)};
  const Text host = in.rest.starts_with('[') ? in.Take(in.rest.find(']') + 1) : in.Until(":");
  if (in.Accept(":") && !in.done() && in.Number(1, 18).value_or(INT64_MAX) > INT32_MAX) return;
  if (!in.done() || !IsHost(host)) return;
  url.host = host;
  if (at != Text::npos) url.user = authority.substr(0, at);
}

std::optional<Url> ParseUrl(Text text) {
  if (!HasLegalCharacters(text) || std::ranges::count(text, '#') > 1) return std::nullopt;
  Url url;
  Scanner whole{text};
  Scanner in{whole.Until("#")};
  if (whole.Accept("#")) url.fragment = whole.rest;
  if (const size_t end = in.rest.find_first_of(":/?"); end != Text::npos && in.rest[end] == ':') {
    if (std::isalpha(static_cast<uint8_t>(in.rest[0])) == 0) return std::nullopt;
    url.protocol = in.Take(end);
    in.Take(1);
    if (!IsMadeOf(*url.protocol, "+-.") || in.done()) return std::nullopt;
    if (!in.rest.starts_with('/')) return url;  // such as mailto:someone
  }
  if (in.Accept("//")) {
    if (in.done() && !url.fragment) return std::nullopt;
    const Text authority = in.Until("/?");
    FindServer(authority, url);
    if (!url.host && Has(authority, "[]")) return std::nullopt;
    if (!authority.empty()) url.authority = authority;
  }
  url.file = in.rest;
  url.path = in.Until("?");
  if (in.Accept("?")) url.query = in.rest;
  return Has(*url.path, "[]") ? std::nullopt : std::optional(url);
}

Part ValueIn(Text query, Text key) {
  for (Scanner in{query}; !in.done(); in.Accept("&")) {
    const Text pair = in.Until("&");
    if (pair.starts_with(key) && pair.substr(key.size()).starts_with('='))
      return pair.substr(key.size() + 1);
  }
  return std::nullopt;
}

Part UrlPart(Text text, Text name, Part key) {
  constexpr auto kParts = std::to_array<std::pair<Text, Part Url::*>>({
      {"PROTOCOL", &Url::protocol},
      {"AUTHORITY", &Url::authority},
      {"USERINFO", &Url::user},
      {"HOST", &Url::host},
      {"PATH", &Url::path},
      {"FILE", &Url::file},
      {"QUERY", &Url::query},
      {"REF", &Url::fragment},
  });
  if (key && name != "QUERY") return std::nullopt;
  const std::optional<Url> url = ParseUrl(text);
  if (!url) {
    throw Invalid("'{}' is not a valid URL", Utf8Prefix(text, 200))
        .WithHint("try_parse_url gives NULL instead")
        .As("INVALID_URL");
  }
  if (key) return ValueIn(url->query.value_or(""), *key);
  const auto* part = std::ranges::find(kParts, name, &decltype(kParts)::value_type::first);
  return part == kParts.end() ? std::nullopt : (*url).*part->second;
}

constexpr Text kSignature = "string, string, string? -> string";

constexpr auto kUrls = std::to_array<Function>({
    Typed<UrlPart>("parse_url", kSignature),
    Typed<UrlPart>("try_parse_url", kSignature, {.nulls = Nulls::kAlsoOnError}),
});

}  // namespace

std::span<const Function> Urls() { return kUrls; }

}  // namespace bergy::spark
