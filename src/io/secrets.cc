#include "io/secrets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "io/storage.h"
#include "util/text.h"

namespace bergy {
namespace {

constexpr std::string_view kMark = "*********(redacted)";
constexpr std::string_view kSpace = " \t\r\n";

bool IsQuote(char c) { return c == '\'' || c == '"' || c == '`'; }

bool IsKeyCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-' || c == '_';
}

// Where the quote at `open` is closed, or the end of the text.
size_t ClosingQuote(std::string_view sql, size_t open) {
  size_t place = open + 1;
  for (; place < sql.size(); ++place) {
    const bool is_doubled = place + 1 < sql.size() && sql[place + 1] == sql[place];
    if (sql[place] == sql[open] && !is_doubled) break;
    if (sql[place] == sql[open] || sql[place] == '\\') ++place;
  }
  return std::min(place, sql.size());
}

// Stars out the value that follows a key, if one does.
void MaskValue(std::string& sql, size_t key_end, bool may_be_in_map) {
  size_t start = sql.find_first_not_of(kSpace, key_end);
  const bool has_sign =
      start != std::string::npos && (sql[start] == '=' || (may_be_in_map && sql[start] == ','));
  if (has_sign) start = sql.find_first_not_of(kSpace, start + 1);
  if (start == std::string::npos || (!has_sign && !IsQuote(sql[start]))) return;
  size_t end = std::min(sql.find_first_of(";,)\r\n", start), sql.size());
  if (IsQuote(sql[start])) end = ClosingQuote(sql, start++);
  for (size_t i = start; i < end; ++i) {
    if (sql[i] != '\n') sql[i] = '*';
  }
}

// Stars out the passwords and signatures in URLs. A password may hold a slash or an @.
void MaskUrls(std::string& text) {
  for (size_t start = 0; (start = text.find("://", start)) != std::string::npos;) {
    start += 3;
    const size_t end = std::min(text.find_first_of(" \t\r\n'\"`", start), text.size());
    const std::string url = Lower(text.substr(start, end - start));
    const auto mask = [&](size_t from, size_t to) {
      const size_t count = std::min(to, url.size()) - from;
      text.replace(start + from, count, count, '*');
    };
    const size_t colon = url.find(':');
    if (const size_t at = url.rfind('@'); at != url.npos && colon < std::min(at, url.find('/'))) {
      mask(colon + 1, at);
    }
    for (const std::string_view name : {"password=", "sig="}) {
      if (const size_t at = url.find(name); at != url.npos)
        mask(at + name.size(), url.find('&', at));
    }
  }
}

bool HoldsPassword(const std::string& value) {
  std::string masked = value;
  MaskUrls(masked);
  return masked != value;
}

}  // namespace

bool IsSecret(std::string_view key) {
  constexpr std::array<std::string_view, 13> kWords = {
      "secret",        "password",         "token",        "credential", "accesskey",
      "ssekey",        "accountkey",       "apikey",       "privatekey", "encryptionkey",
      "decryptionkey", "connectionstring", "authorization"};
  std::string letters = Lower(key);
  // These end in the name of a column, which may be anything.
  if (letters.starts_with("write.") && letters.find(".column.") != std::string::npos) return false;
  std::erase_if(letters, [](char c) { return c == '.' || c == '-' || c == '_'; });
  const auto has = [&](std::string_view word) { return letters.find(word) != std::string::npos; };
  return std::ranges::any_of(kWords, has) && !has("expiresat") && !letters.ends_with("keyid") &&
         !letters.ends_with("enabled");
}

Properties Redacted(Properties properties) {
  for (auto& [key, value] : properties) {
    if (IsSecret(key) || key.ends_with("access-key-id") || HoldsPassword(value)) value = kMark;
  }
  return properties;
}

std::string Scrubbed(std::string message, const Properties& properties) {
  // Anything shorter would be found in innocent words.
  constexpr size_t kShortest = 6;
  for (const auto& [key, value] : properties) {
    if (value.size() < kShortest || !(IsSecret(key) || HoldsPassword(value))) continue;
    for (size_t place = 0; (place = message.find(value, place)) != std::string::npos;
         place += kMark.size()) {
      message.replace(place, value.size(), kMark);
    }
  }
  for (size_t url = 0; (url = message.find("://", url)) != std::string::npos; ++url) {
    const size_t end = std::min(message.find_first_of(" \t\r\n'\"", url), message.size());
    if (const size_t query = message.find('?', url); query < end) message.erase(query, end - query);
  }
  return message;
}

std::string MaskSecrets(std::string_view sql) {
  std::string masked(sql);
  for (size_t start = 0; start < masked.size(); ++start) {
    size_t end = start;
    while (end < masked.size() && IsKeyCharacter(masked[end])) ++end;
    const std::string key = masked.substr(start, end - start);
    const bool is_quoted = start > 0 && end < masked.size() && masked[end] == masked[start - 1] &&
                           (masked[end] == '\'' || masked[end] == '"');
    // A bare word may well be a column's name.
    const bool is_key =
        is_quoted || IsStorageProperty(key) || key.find("catalog.") != std::string::npos;
    if (is_key && IsSecret(key))
      MaskValue(masked, is_quoted ? end + 1 : end, is_quoted && key.find('.') != std::string::npos);
    start = end;
  }
  MaskUrls(masked);
  return masked;
}

}  // namespace bergy
