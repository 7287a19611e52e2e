#include "frontends/rest/exchange.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/catalog/rest/rest_messages.h"
#include "iceberg/io/secrets.h"

namespace bergy::server {
namespace {

rest::Failure Describe(const std::exception& failure) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure)) {
    return {refusal->status(), refusal->type(), failure.what()};
  }
  const auto* error = dynamic_cast<const Error*>(&failure);
  switch (error != nullptr ? error->code() : ErrorCode::kIo) {
    case ErrorCode::kInvalid:
    case ErrorCode::kUnsupported:
      return {400, kBadRequest, failure.what()};
    case ErrorCode::kAlreadyExists:
      return {409, "AlreadyExistsException", failure.what()};
    case ErrorCode::kStale:
    case ErrorCode::kConflict:
      return {409, "CommitFailedException", failure.what()};
    case ErrorCode::kCommitUnknown:
      return {500, "CommitStateUnknownException", failure.what()};
    default:
      // A missing file too, since clients take 404 to mean that there is no such table.
      return {500, "InternalServerError", failure.what()};
  }
}

}  // namespace

Reply ReplyTo(const std::exception& failure) {
  rest::Failure described = Describe(failure);
  described.message = MaskUrls(std::move(described.message));
  try {
    return {described.code, rest::Encode(described), described.message};
  } catch (const Error&) {
    // The message quotes bytes that are not UTF-8.
    std::ranges::replace_if(described.message, [](uint8_t byte) { return byte > 0x7F; }, '?');
    return {described.code, rest::Encode(described), described.message};
  }
}

std::optional<std::string> Lookup(const Properties& values, std::string_view key) {
  const auto found = values.find(key);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

std::string Unescape(std::string_view segment) {
  std::string text;
  for (size_t i = 0; i < segment.size(); ++i) {
    if (segment[i] != '%') {
      text += segment[i] == '+' ? ' ' : segment[i];
      continue;
    }
    const std::string byte = FromHex(segment.substr(i + 1, 2)).value_or("");
    if (byte.empty()) throw Invalid("{} has a % with no two hex digits after it", segment);
    text += byte;
    i += 2;
  }
  return text;
}

}  // namespace bergy::server
