#include "iceberg/io/secrets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "iceberg/io/stores/store_settings.h"

namespace bergy {
namespace {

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

void Star(std::string& text, size_t start, size_t end) {
  for (size_t i = start; i < std::min(end, text.size()); ++i) {
    if (text[i] != '\n') text[i] = '*';
  }
}

size_t KeyEnd(std::string_view text, size_t start) {
  while (start < text.size() && IsKeyCharacter(text[start])) ++start;
  return start;
}

// Stars out the value that follows a key, after one of `signs` or in quotes.
void MaskValue(std::string& sql, size_t key_end, std::string_view signs) {
  size_t start = sql.find_first_not_of(kSpace, key_end);
  const bool has_sign = start != std::string::npos && signs.find(sql[start]) != signs.npos;
  if (has_sign) start = sql.find_first_not_of(kSpace, start + 1);
  if (start == std::string::npos || (!has_sign && !IsQuote(sql[start]))) return;
  if (IsQuote(sql[start])) return Star(sql, start + 1, ClosingQuote(sql, start));
  Star(sql, start, sql.find_first_of(";,)\r\n", start));
}

// Just past the comment that starts there, or `start` if none does.
size_t CommentEnd(std::string_view sql, size_t start) {
  const std::string_view mark = sql.substr(start, 2);
  if (mark != "--" && mark != "/*") return start;
  const std::string_view close = mark == "--" ? "\n" : "*/";
  return std::min(sql.find(close, start + 2), sql.size()) + close.size();
}

bool IsPropertyName(std::string_view key) {
  return IsStorageProperty(key) || key.find("catalog.") != key.npos;
}

// No setting is a secret, but a key that is mistyped or misplaced may have been meant for one.
// `start` is after the word SET. Within a statement, as in a string that will be run, the key must
// be a secret's.
void MaskSetting(std::string& sql, size_t start, bool opens_statement) {
  start = std::min(sql.find_first_not_of(" \t\r\n'\"`", start), sql.size());
  size_t end = KeyEnd(sql, start);
  const std::string written = sql.substr(start, end - start);
  if (!opens_statement && !(IsPropertyName(written) && IsSecret(written))) return;
  const std::string key = Lower(written);
  const bool is_sparks = key.starts_with("spark.") && !key.starts_with("spark.hadoop.") &&
                         !key.starts_with("spark.sql.catalog.") && !IsSecret(key);
  constexpr auto kOwn =
      std::to_array<std::string_view>({"cache_limit", "catalog", "memory_limit", "optimizer",
                                       "threads", "time", "var", "variable"});
  if (is_sparks || std::ranges::count(kOwn, key) > 0) return;
  if (end < sql.size() && IsQuote(sql[start - 1]) && sql[end] == sql[start - 1]) ++end;
  start = end = std::min(sql.find_first_not_of(" \t\r\n=", end), sql.size());
  for (; end < sql.size() && sql[end] != ';'; ++end) {
    if (IsQuote(sql[end])) end = ClosingQuote(sql, end);
  }
  Star(sql, start, end);
}

// Services name their signatures as they like, but all are long and mix letters with digits.
bool LooksRandom(std::string_view value) {
  constexpr size_t kShortest = 24;
  return value.size() >= kShortest &&
         std::ranges::any_of(value, [](unsigned char c) { return std::isdigit(c) != 0; }) &&
         std::ranges::any_of(value, [](unsigned char c) { return std::isalpha(c) != 0; });
}

bool IsSecretParameter(const std::string& name) {
  constexpr auto kShort =
      std::to_array<std::string_view>({"sig", "key", "code", "auth", "pass", "hmac", "jwt"});
  return std::ranges::count(kShort, Lower(name)) > 0 || IsSecret(name);
}

// In a URL's query, or in a list such as a connection string. `word` has no spaces or quotes.
void MaskParameters(std::string& word) {
  if (word.find('=') == std::string::npos) return;
  for (size_t start = 0; start < word.size();) {
    const char before = start == 0 ? ' ' : word[start - 1];
    const bool in_query = before == '?' || before == '&' || before == '#';
    const size_t sign = KeyEnd(word, start);
    size_t end = std::min(word.find_first_of("?&#;", start), word.size());
    if (sign < word.size() && word[sign] == '=') {
      const std::string name = word.substr(start, sign - start);
      // One pair by itself is more likely a comparison.
      const bool in_list = start > 0 || word.find('=', end) != std::string::npos;
      if (in_list && IsSecretParameter(name)) {
        end = std::min(word.find_first_of(in_query     ? "&"
                                          : start == 0 ? "&;"
                                                       : ";",
                                          sign),
                       word.size());
        Star(word, sign + 1, end);
      } else if (in_query && Lower(name) != "id" &&
                 LooksRandom(word.substr(sign + 1, end - sign - 1))) {
        Star(word, sign + 1, end);
      }
    }
    start = end + 1;
  }
}

// In a list with spaces between its pairs, as PostgreSQL, ODBC and Kafka take them.
void MaskSpacedPairs(std::string& text) {
  for (size_t sign = text.find('='); sign != text.npos; sign = text.find('=', sign + 1)) {
    const size_t gap = text.find_first_of(" =", sign + 1);
    if (gap == text.npos || text[gap] == '=' || text[gap - 1] == ',') continue;
    const size_t key = std::min(text.find_first_not_of(' ', gap), text.size());
    const size_t end = KeyEnd(text, key);
    if (text[end] != '=' || !IsSecret(text.substr(key, end - key))) continue;
    const bool is_quoted = IsQuote(text[end + 1]);
    Star(text, end + 1 + (is_quoted ? 1 : 0),
         is_quoted ? ClosingQuote(text, end + 1) : text.find_first_of(" ;'\"\r\n", end));
  }
}

// A password may hold a slash or an @. On the web, a token may stand in the user's place.
void MaskLogin(std::string& word) {
  const size_t slashes = word.find("://");
  const size_t at = word.rfind('@');
  if (word.starts_with("jdbc:oracle:") && at != word.npos && word.find('/') < at)
    return Star(word, word.find('/') + 1, at);
  if (slashes == word.npos || at == word.npos || at < slashes) return;
  const size_t start = slashes + 3;
  const size_t path = word.find('/', start);
  const std::string scheme = Lower(word.substr(0, slashes));
  const bool is_web = scheme.ends_with("http") || scheme.ends_with("https");
  if (const size_t colon = word.find(':', start); colon < std::min(at, path)) {
    const bool is_port = is_web && word.find('.', start) < colon &&
                         word.find_first_not_of("0123456789", colon + 1) == path;
    if (!is_port) Star(word, colon + 1, at);
  } else if (is_web && word.find('@', start) < path) {
    Star(word, start, word.find('@', start));
  }
}

// In a URL, a connection string or a JSON object, or as the first of some pairs.
bool HoldsPassword(const std::string& value) {
  for (size_t start = 0; start < value.size(); ++start) {
    const size_t end = KeyEnd(value, start);
    const bool has_value = (start == 0 && value[end] == '=') ||
                           value.compare(end, 3, R"(":")") == 0 ||
                           value.compare(end, 4, R"(": ")") == 0;
    if (has_value && IsSecret(value.substr(start, end - start))) return true;
    start = end;
  }
  return MaskUrls(value) != value;
}

// Whether a word of the key is a slip away from one that marks a secret.
bool HasMistypedWord(std::string key) {
  std::ranges::replace_if(key, [](char c) { return c == '-' || c == '_'; }, '.');
  const auto is_near = [](const std::string& word, std::string_view right) {
    if (word.size() == right.size()) return std::ranges::is_permutation(word, right);
    const auto [shorter, longer] = std::minmax<std::string_view>(
        {word, right}, [](auto a, auto b) { return a.size() < b.size(); });
    const size_t same = std::ranges::mismatch(shorter, longer).in1 - shorter.begin();
    return shorter.substr(same) == longer.substr(same + 1);
  };
  return std::ranges::any_of(Split(key, '.'), [&](const std::string& word) {
    return std::ranges::any_of(std::array{"secret", "password", "token", "credential"},
                               [&](const char* right) { return is_near(word, right); });
  });
}

}  // namespace

bool IsSecret(std::string_view key) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"secret", "password", "passwd", "pwd", "passphrase", "token", "credential", "signature",
       "accesskey", "ssekey", "accountkey", "apikey", "privatekey", "encryptionkey",
       "decryptionkey", "connectionstring", "authorization"});
  std::string letters = Lower(key);
  // These end in the name of a column, which may be anything.
  if (letters.starts_with("write.") && letters.find(".column.") != std::string::npos) return false;
  const bool is_mistyped =
      HasMistypedWord(letters) || (IsStorageProperty(key) && letters.ends_with("key"));
  if (letters.starts_with("fs.azure.sas.")) return true;
  std::erase_if(letters, [](char c) { return c == '.' || c == '-' || c == '_'; });
  if (const size_t place = letters.find("tokeniz"); place != std::string::npos)
    letters.erase(place, 1);
  const auto has = [&](std::string_view word) { return letters.find(word) != std::string::npos; };
  return (is_mistyped || std::ranges::any_of(kWords, has)) && !has("expiresat") &&
         !letters.ends_with("keyid") && !letters.ends_with("enabled");
}

Properties Redacted(Properties properties) {
  for (auto& [key, value] : properties) {
    if (IsSecret(key) || key.ends_with("access-key-id") || HoldsPassword(value)) value = kRedacted;
  }
  return properties;
}

std::string Scrubbed(std::string message, const Properties& properties) {
  // Anything shorter would be found in innocent words.
  constexpr size_t kShortest = 6;
  for (const auto& [key, value] : properties) {
    if (value.size() < kShortest || !(IsSecret(key) || HoldsPassword(value))) continue;
    for (size_t place = 0; (place = message.find(value, place)) != std::string::npos;
         place += kRedacted.size()) {
      message.replace(place, value.size(), kRedacted);
    }
  }
  for (size_t url = 0; (url = message.find("://", url)) != std::string::npos; ++url) {
    const size_t end = std::min(message.find_first_of(" \t\r\n'\"", url), message.size());
    if (const size_t query = message.find('?', url); query < end) message.erase(query, end - query);
  }
  return message;
}

std::string MaskUrls(std::string text) {
  if (text.find_first_of("=@") == std::string::npos) return text;
  for (size_t start = 0; start < text.size(); ++start) {
    const size_t end = std::min(text.find_first_of(" \t\r\n'\"`", start), text.size());
    std::string word = text.substr(start, end - start);
    MaskParameters(word);
    MaskLogin(word);
    text.replace(start, word.size(), word);
    start = end;
  }
  MaskSpacedPairs(text);
  return text;
}

Error MaskUrls(const Error& error) {
  Error masked = Error(error.code(), "{}", MaskUrls(error.what()))
                     .WithHint(MaskUrls(error.hint()))
                     .As(error.condition());
  return error.offset() ? std::move(masked).At(*error.offset()) : std::move(masked);
}

std::string ShownKey(std::string_view key) {
  const size_t end = KeyEnd(key, 0);
  return std::string(key.substr(0, end)) + (end < key.size() ? "..." : "");
}

std::string MaskSecrets(std::string_view sql) {
  std::string masked = MaskUrls(std::string(sql));
  bool opens_statement = true;
  bool in_properties = false;
  size_t comment_end = 0;  // of one that stands before a statement
  for (size_t start = 0; start < masked.size(); ++start) {
    if (opens_statement && start >= comment_end) comment_end = CommentEnd(masked, start);
    const size_t end = KeyEnd(masked, start);
    const std::string key = masked.substr(start, end - start);
    if (EqualsIgnoreCase(key, "SET") || EqualsIgnoreCase(key, "RESET"))
      MaskSetting(masked, end, opens_statement);
    const bool is_quoted = start > 0 && end < masked.size() && masked[end] == masked[start - 1] &&
                           (masked[end] == '\'' || masked[end] == '"');
    // A bare word may well be a column's name.
    const bool is_key = is_quoted || in_properties || IsPropertyName(key);
    const bool may_be_in_map = is_quoted && key.find('.') != std::string::npos;
    if (is_key && IsSecret(key))
      MaskValue(masked, is_quoted ? end + 1 : end, may_be_in_map ? "=:," : "=:");
    in_properties = Lower(key).ends_with("properties") || EqualsIgnoreCase(key, "OPTIONS") ||
                    (in_properties && masked[end] != ')' && masked[end] != ';');
    const bool is_gap = IsQuote(masked[end])
                            ? key.empty() || EqualsIgnoreCase(key, "r")
                            : key.empty() && kSpace.find(masked[end]) != kSpace.npos;
    opens_statement = masked[end] == ';' || end + 1 == comment_end ||
                      EqualsIgnoreCase(key, "IMMEDIATE") || (opens_statement && is_gap);
    start = end;
  }
  return masked;
}

}  // namespace bergy
