#pragma once

#include <cstddef>
#include <cstdint>

// FormatDate and the like, for a caller that has room for the text. Each returns its end.
namespace bergy {

inline constexpr size_t kLongestTimestamp = 48;

char* PutDate(char* out, int64_t days);
char* PutTime(char* out, int64_t micros);
char* PutTimestamp(char* out, int64_t micros, char separator);

}  // namespace bergy
