// Typed literals, and casts.

#include "spark/analyzer/expressions.h"
#include "spark/plan/folding.h"
#include "spark/types/cast.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

// The date or timestamp that a word such as 'today' stands for, or else null.
Expr WordForTime(Analyzer& analyzer, std::string_view text, const DataType& type) {
  const auto time = ReadSpecialTime(text, type, analyzer.zone(), analyzer.env.Now());
  return time ? bound::ConstantOf(*time, type) : nullptr;
}

// The same, for a cast of a constant.
Expr WordForTime(Analyzer& analyzer, const Expr& cast) {
  if (!cast->is_constant || !cast->type.is_datetime() || cast->If<Conversion>() == nullptr ||
      cast->operands[0]->type.kind != Kind::kString) {
    return nullptr;
  }
  const std::optional<Literal> text = bound::TryFold(cast->operands[0], analyzer.zone());
  return text && !text->is_null() ? WordForTime(analyzer, text->bytes(), cast->type) : nullptr;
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
  if (Expr time = WordForTime(analyzer, literal.text, type)) return time;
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
  // A number that is cast is no longer one that was written out.
  return bound::Cast(bound::ConstantOf(constant->value, value->type), cast.type, cast.is_try);
}

Expr ReadWordsForTimes(Analyzer& analyzer, Expr value) {
  if (Expr time = WordForTime(analyzer, value)) return time;
  std::vector<Expr> operands;
  for (size_t i = 0; i < value->operands.size(); ++i) {
    Expr time = WordForTime(analyzer, value->operands[i]);
    if (!time) continue;
    if (operands.empty()) operands = value->operands;
    operands[i] = std::move(time);
  }
  if (operands.empty()) return value;
  return bound::Make(value->operation, std::move(operands), value->type, value->offset);
}

}  // namespace bergy::spark
