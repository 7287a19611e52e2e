// Typed literals, and casts.

#include <algorithm>
#include <array>

#include "base/text.h"
#include "spark/analyzer/expressions.h"
#include "spark/types/cast.h"

namespace bergy::spark {
namespace {

// Spark gives these a meaning, but only in a constant.
void RefuseWordsForTimes(const std::string& text, const DataType& to) {
  constexpr auto kWords = std::to_array<std::string_view>({"epoch", "now", "today", "yesterday", "tomorrow"});
  const std::string word = Lower(Trim(text));
  if (!to.is_datetime() || std::ranges::count(kWords, word) == 0) return;
  throw Unsupported("'{}' is not supported as a date or timestamp", word)
      .WithHint("use current_date or current_timestamp");
}

bool HasNanoseconds(const std::string& text) {
  constexpr size_t kKeptDigits = 6;
  const size_t point = text.find('.');
  return point != std::string::npos && text.find_first_of("123456789", point + 1 + kKeptDigits) <
                                           text.find_first_not_of("0123456789", point + 1);
}

}  // namespace

Expr AnalyzeTypedText(Analyzer& analyzer, const plan::TypedText& literal, size_t offset) {
  const DataType& type = literal.type;
  RefuseWordsForTimes(literal.text, type);
  if ((type.kind == Kind::kLocal || type.kind == Kind::kInstant) && HasNanoseconds(literal.text))
    analyzer.env.NoteCutTimestamp(offset);
  try {
    return bound::ConstantOf(Cast(literal.text, {Kind::kString}, type, analyzer.zone()), type);
  } catch (Error& error) {
    throw std::move(error).WithHint("").As("INVALID_TYPED_LITERAL");
  }
}

Expr AnalyzeCast(Analyzer& /*analyzer*/, const Expr& value, const plan::Cast& cast) {
  const auto* constant = value->If<bound::Constant>();
  if (constant == nullptr) return bound::Cast(value, cast.type, cast.is_try);
  if (const auto* text = constant->value.If<std::string>()) RefuseWordsForTimes(*text, cast.type);
  // A number that is cast is no longer one that was written out.
  return bound::Cast(bound::ConstantOf(constant->value, value->type), cast.type, cast.is_try);
}

}  // namespace bergy::spark
