#include "spark/functions/kernel.h"

#include <algorithm>

namespace bergy::spark {
namespace {

class BoxedResult final : public Results {
 public:
  void Set(size_t /*row*/, const Literal& value) override { value_ = value; }
  void SetText(size_t /*row*/, std::string_view text) override { value_ = text; }
  void SetTexts(size_t /*row*/, std::span<const std::string_view> texts) override {
    value_ = Literal(Literal::List(texts.begin(), texts.end()));
  }

  Literal Take() { return std::move(value_); }

 private:
  Literal value_;
};

}  // namespace

Int128 Column::AnyInteger(size_t at) const {
  switch (form) {
    case Form::kBoolean:
    case Form::kInt8:
      return static_cast<const int8_t*>(values)[at];  // NOLINT(bugprone-signed-char-misuse)
    case Form::kInt16:
      return Number<int16_t>(at);
    case Form::kInt32:
      return Number<int32_t>(at);
    case Form::kInt64:
      return Number<int64_t>(at);
    case Form::kInt128:
      return Number<Int128>(at);
    case Form::kBoxed:
      if (const auto* integer = Boxed(at).If<int64_t>()) return *integer;
      if (const auto* truth = Boxed(at).If<bool>()) return *truth ? 1 : 0;
      return Boxed(at).unscaled();
    default:
      throw Unsupported("a function that takes an integer was given another type");
  }
}

double Column::AnyReal(size_t at) const {
  if (form == Form::kFloat) return Number<float>(at);
  if (form == Form::kDouble) return Number<double>(at);
  if (form == Form::kBoxed && Boxed(at).If<double>() != nullptr) return Boxed(at).real();
  return static_cast<double>(AnyInteger(at));
}

void RunOnColumns(const Function& function, Call& call, std::span<const Column> columns,
                  size_t size, Results& results) {
  Batch batch{call, columns, results, size, 0, function.nulls == Nulls::kSeen};
  while (batch.row < size) {
    try {
      function.kernel.loop(batch);
    } catch (const Error& error) {
      if (function.nulls != Nulls::kAlsoOnError || error.code() != ErrorCode::kInvalid) throw;
      results.Set(batch.row++, {});
    }
  }
}

Literal RunOnBoxedRow(const Function& function, Call& call) {
  std::vector<Column> columns;
  columns.reserve(call.size());
  for (const Literal& value : call.values) columns.push_back({Form::kBoxed, &value});
  BoxedResult result;
  RunOnColumns(function, call, columns, 1, result);
  return result.Take();
}

namespace kernel {

void StoreInteger(const Batch& batch, Int128 value) {
  switch (batch.results.form) {
    case Form::kInt8:
      return Store(batch, static_cast<int8_t>(value));
    case Form::kInt16:
      return Store(batch, static_cast<int16_t>(value));
    case Form::kInt32:
      return Store(batch, static_cast<int32_t>(value));
    case Form::kInt64:
      return Store(batch, static_cast<int64_t>(value));
    case Form::kInt128:
      return Store(batch, value);
    default:
      const Kind kind = batch.call.result.kind;
      Store(batch, kind == Kind::kBoolean   ? Literal(value != 0)
                   : kind == Kind::kDecimal ? Literal(value)
                                            : Literal(static_cast<int64_t>(value)));
  }
}

void StoreReal(const Batch& batch, double value) {
  if (batch.call.result.kind == Kind::kFloat) value = static_cast<float>(value);
  Store(batch, Literal(value));
}

void Store(const Batch& batch, const std::vector<std::string>& texts) {
  Store(batch, std::vector<std::string_view>(texts.begin(), texts.end()));
}

bool HasNullFrom(const Batch& batch, size_t first) {
  return std::ranges::any_of(batch.columns.subspan(first), [&](const Column& column) {
    return column.IsNull(column.Position(batch.row));
  });
}

}  // namespace kernel
}  // namespace bergy::spark
