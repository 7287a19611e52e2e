#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bergy {

// These draw on the operating system, so that forked processes do not repeat each other.
std::string RandomBytes(size_t count);
int64_t RandomPositiveLong();
std::string RandomUuid();

// The usual spelling of a UUID's 16 big-endian bytes.
std::string FormatUuid(std::string_view bytes);

}  // namespace bergy
