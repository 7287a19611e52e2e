#pragma once

#include <string>
#include <string_view>

#include "format/ids.h"

// Keeping keys, tokens and passwords out of what is shown.
namespace bergy {

// Judges by a property's name alone.
bool IsSecret(std::string_view key);

// `properties` with Spark's mark in place of each secret.
Properties Redacted(Properties properties);

// A message from another library, without the secrets of `properties` or any URL's query.
std::string Scrubbed(std::string message, const Properties& properties);

// SQL with a star for each byte of a value that it gives to a secret property.
std::string MaskSecrets(std::string_view sql);

}  // namespace bergy
