#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "iceberg/spec/ids.h"

// Keeping keys, tokens and passwords out of what is shown.
namespace bergy {

// Judges by a property's name alone, which may be mistyped.
bool IsSecret(std::string_view key);

// Spark's mark.
inline constexpr std::string_view kRedacted = "*********(redacted)";

// `properties` with that mark in place of each secret.
Properties Redacted(Properties properties);

// A message from another library, without the secrets of `properties` or any URL's query.
std::string Scrubbed(std::string message, const Properties& properties);

// Any text, with a star for each byte of a password, token or signature in a URL or a connection
// string.
std::string MaskUrls(std::string text);

// The error, with MaskUrls of its text and hint.
Error MaskUrls(const Error& error);

// What may be shown of an unknown key or option: after a slip, its value may be part of it.
std::string ShownKey(std::string_view key);

// SQL with a star for each byte of a value that it gives to a secret property or an unknown
// setting, and for those that MaskUrls hides.
std::string MaskSecrets(std::string_view sql);

}  // namespace bergy
