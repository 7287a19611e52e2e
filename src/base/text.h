#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bergy {

// Letter case is ASCII's throughout.
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);

std::string_view Trim(std::string_view text);
std::vector<std::string> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);

// `text` between two `quote`s, with any that it holds doubled.
std::string Quote(std::string_view text, char quote);

// Both refuse text that holds anything but the number.
std::optional<int64_t> ParseInteger(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);

std::string ToHex(std::string_view bytes);  // upper case
std::optional<std::string> FromHex(std::string_view hex);

// "1 file", "2 files".
std::string Count(int64_t number, std::string_view noun);

// "did you mean X?" for the candidate that `word` is a likely misspelling of, else nothing.
std::string Suggestion(std::string_view word, const std::vector<std::string>& candidates);

// The first `count` code points of UTF-8 `text`.
std::string_view Utf8Prefix(std::string_view text, size_t count);
size_t Utf8Length(std::string_view text);
void AppendUtf8(std::string& out, char32_t code_point);

// Removes the last code point of non-empty, valid UTF-8 `text`, and returns it.
char32_t PopUtf8(std::string& text);

// `text` as a JSON string.
std::string JsonString(std::string_view text);

}  // namespace bergy
