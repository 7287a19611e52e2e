#include "exec/session/nanoseconds.h"

#include "base/error.h"

namespace bergy::sql {

std::optional<size_t> FindCutTimestamp(const TokenStream& in) {
  constexpr size_t kKeptDigits = 6;
  for (size_t i = 0; in.Peek(i).kind != Token::Kind::kEnd; ++i) {
    const Token& value = in.Peek(i + 1);
    if (value.kind != Token::Kind::kString || in.Peek(i).kind != Token::Kind::kWord) continue;
    const size_t point = value.text.find('.');
    if (point == std::string::npos || !in.AtAny("TIMESTAMP|TIMESTAMP_LTZ|TIMESTAMP_NTZ", i))
      continue;
    const size_t end = value.text.find_first_not_of("0123456789", point + 1);
    if (value.text.find_first_of("123456789", point + 1 + kKeptDigits) < end)
      return in.Peek(i).offset;
  }
  return std::nullopt;
}

void RefuseCutTimestamp(size_t literal, const Schema& schema) {
  ForEachField(schema.fields, [&](const FieldPath& path) {
    const Type::Kind kind = path.back()->type.kind;
    if (kind != Type::Kind::kTimestampNs && kind != Type::Kind::kTimestampTzNs) return;
    throw Invalid("this literal keeps only microseconds, but column {} has nanoseconds",
                  path.front()->name)
        .WithHint("write TIMESTAMP_NS '...' or TIMESTAMPTZ_NS '...'")
        .At(literal);
  });
}

}  // namespace bergy::sql
