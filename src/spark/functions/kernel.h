#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "spark/functions/function.h"
#include "spark/types/numbers.h"

// A function that is written once, for one row, in plain C++ types:
//
//   int32_t DateAdd(int32_t day, int32_t days);
//   Typed<DateAdd>("date_add", "date, int -> date")
//   Typed<DateAdd>("try_date_add", "date, int -> date", {.nulls = Nulls::kAlsoOnError})
//
// Its parameters take the call's arguments in order, and may be fewer than those:
//
//   bool, float, double
//   an integer        any integer that it holds; a date in days; a time or timestamp; an interval
//                     in months or microseconds; a decimal, unscaled
//   Decimal           a decimal or an integer, with its scale
//   std::string_view  a string, binary or variant, valid until the result is stored
//   const Literal&    a value of any type, boxed
//   std::optional<T>  of the above, empty if the argument is left out, or NULL under Nulls::kSeen
//   T&, T*            any other class is prepared: made from the argument's text, as T(text) or
//                     T(text, call), and again only when that changes. A pointer is optional
//   Call&             takes no argument. It has the types and the zone, but not the values
//
// A NULL gives NULL, but for the optional and boxed parameters of a function with Nulls::kSeen.
//
// The result is a number as above (a decimal is an Int128 at the result's scale), a std::string or
// std::string_view, a std::vector of those, a Literal, or a std::optional of any of these.
namespace bergy::spark {

// How values lie in memory.
enum class Form : uint8_t {
  kBoolean,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kFloat,
  kDouble,
  kText,   // 16 bytes: a 4-byte size, and then the text if it fits, or else 4 bytes and a pointer
  kBoxed,  // Literals
};

template <typename T>
inline constexpr Form kFormOf = std::is_same_v<T, bool>      ? Form::kBoolean
                                : std::is_same_v<T, int8_t>  ? Form::kInt8
                                : std::is_same_v<T, int16_t> ? Form::kInt16
                                : std::is_same_v<T, int32_t> ? Form::kInt32
                                : std::is_same_v<T, int64_t> ? Form::kInt64
                                : std::is_same_v<T, Int128>  ? Form::kInt128
                                : std::is_same_v<T, float>   ? Form::kFloat
                                : std::is_same_v<T, double>  ? Form::kDouble
                                                             : Form::kBoxed;

// One argument's values, which belong to the engine.
struct Column {
  Form form = Form::kBoxed;
  const void* values = nullptr;
  const uint32_t* positions = nullptr;  // of each row among the values; null if they are in order
  const uint64_t* validity = nullptr;   // a bit for each value; null if none is NULL, or if boxed

  size_t Position(size_t row) const { return positions == nullptr ? row : positions[row]; }

  // These take a position.
  const Literal& Boxed(size_t at) const { return static_cast<const Literal*>(values)[at]; }

  bool IsNull(size_t at) const {
    if (validity != nullptr) return (validity[at / 64] >> (at % 64) & 1) == 0;
    return form == Form::kBoxed && Boxed(at).is_null();
  }

  std::string_view Text(size_t at) const {
    if (form == Form::kBoxed) return Boxed(at).bytes();
    const char* cell = static_cast<const char*>(values) + at * 16;
    const auto size = LoadLittleEndian<uint32_t>({cell, 4});
    return {size <= 12 ? cell + 4 : LoadLittleEndian<const char*>({cell + 8, 8}), size};
  }

  template <typename T>
  T Number(size_t at) const {
    if (form == kFormOf<T>)
      return LoadLittleEndian<T>({static_cast<const char*>(values) + at * sizeof(T), sizeof(T)});
    if constexpr (std::is_floating_point_v<T>) return static_cast<T>(AnyReal(at));
    return static_cast<T>(AnyInteger(at));
  }

  Int128 AnyInteger(size_t at) const;
  double AnyReal(size_t at) const;
};

// Where a kernel's results go.
class Results {
 public:
  virtual ~Results() = default;

  virtual void Set(size_t row, const Literal& value) = 0;
  virtual void SetText(size_t row, std::string_view text) = 0;
  virtual void SetTexts(size_t row, std::span<const std::string_view> texts) = 0;

  // Numbers of this form are stored straight into `numbers`.
  Form form = Form::kBoxed;
  void* numbers = nullptr;
};

// The rows from `row` until `size` are still to do.
struct Batch {
  Call& call;
  std::span<const Column> columns;
  Results& results;
  size_t size = 0;
  size_t row = 0;
  bool sees_nulls = false;
};

// These run a function that has a kernel.
void RunOnColumns(const Function& function, Call& call, std::span<const Column> columns,
                  size_t size, Results& results);
Literal RunOnBoxedRow(const Function& function, Call& call);

namespace kernel {

template <typename T>
concept IsNumber = kFormOf<T> != Form::kBoxed;

template <typename T>
concept IsPlain = IsNumber<T> || std::is_same_v<T, Decimal> || std::is_same_v<T, Literal> ||
                  std::is_same_v<T, std::string_view>;

// Reads the argument `index` for a parameter of type T.
template <typename T>
struct Reader {
  static constexpr bool kIsBoxed = std::is_same_v<T, Literal>;

  Reader(Batch& batch, size_t index) : batch(batch), index(index) {
    if (is_given()) column = batch.columns[index];
  }

  bool is_given() const { return index < batch.columns.size(); }
  bool Has(size_t row) const { return is_given() && !column.IsNull(column.Position(row)); }
  bool Takes(size_t row) const {
    return (kIsBoxed && batch.sees_nulls) || !column.IsNull(column.Position(row));
  }
  bool TakesOptional(size_t row) const { return batch.sees_nulls || !is_given() || Has(row); }

  decltype(auto) Get(size_t row) {
    const size_t at = column.Position(row);
    if constexpr (IsNumber<T>) {
      return column.Number<T>(at);
    } else if constexpr (std::is_same_v<T, Decimal>) {
      return Decimal{column.Number<Int128>(at), batch.call.types[index].scale};
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      return column.Text(at);
    } else if constexpr (kIsBoxed) {
      return column.Boxed(at);
    } else {
      const auto make = [&](std::string_view text) {
        if constexpr (std::is_constructible_v<T, std::string_view, Call&>) {
          return T(text, batch.call);
        } else {
          return T(text);
        }
      };
      // Slot 0 is left to the function itself.
      if (prepared == nullptr || at != prepared_at)
        prepared = &batch.call.Prepared(column.Text(at), make, index + 1);
      prepared_at = at;
      return *prepared;
    }
  }

  Batch& batch;
  size_t index;
  Column column;
  T* prepared = nullptr;
  size_t prepared_at = 0;
};

template <IsPlain T>
struct Reader<std::optional<T>> : Reader<T> {
  using Reader<T>::Reader;
  bool Takes(size_t row) const { return this->TakesOptional(row); }
  std::optional<T> Get(size_t row) {
    return this->Has(row) ? std::optional<T>(std::in_place, Reader<T>::Get(row)) : std::nullopt;
  }
};

template <typename T>
struct Reader<T*> : Reader<std::remove_const_t<T>> {
  using Base = Reader<std::remove_const_t<T>>;
  using Base::Base;
  bool Takes(size_t row) const { return this->TakesOptional(row); }
  T* Get(size_t row) { return this->Has(row) ? &Base::Get(row) : nullptr; }
};

template <>
struct Reader<Call> {
  static constexpr bool kIsBoxed = false;
  Reader(Batch& batch, size_t /*index*/) : call(batch.call) {}
  static bool Takes(size_t /*row*/) { return true; }
  Call& Get(size_t /*row*/) const { return call; }
  Call& call;
};

void StoreInteger(const Batch& batch, Int128 value);
void StoreReal(const Batch& batch, double value);
void Store(const Batch& batch, const std::vector<std::string>& texts);

inline void Store(const Batch& batch, const std::vector<std::string_view>& texts) {
  batch.results.SetTexts(batch.row, texts);
}
inline void Store(const Batch& batch, std::string_view text) {
  batch.results.SetText(batch.row, text);
}
inline void Store(const Batch& batch, const std::string& text) {
  batch.results.SetText(batch.row, text);
}
inline void Store(const Batch& batch, const Literal& value) { batch.results.Set(batch.row, value); }

template <IsNumber T>
void Store(const Batch& batch, T value) {
  if (batch.results.form == kFormOf<T>) {
    std::memcpy(static_cast<char*>(batch.results.numbers) + batch.row * sizeof(T), &value,
                sizeof(T));
  } else if constexpr (std::is_floating_point_v<T>) {
    StoreReal(batch, value);
  } else {
    StoreInteger(batch, value);
  }
}

template <typename T>
void Store(const Batch& batch, const std::optional<T>& value) {
  value ? Store(batch, *value) : Store(batch, Literal());
}

// Whether one of the arguments from `first` on makes this row NULL.
bool HasNullFrom(const Batch& batch, size_t first);

template <auto F, typename... Parameters>
struct Loop {
  // The argument that a parameter takes.
  static constexpr size_t ArgumentOf([[maybe_unused]] size_t parameter) {
    size_t argument = 0;
    [[maybe_unused]] size_t i = 0;
    ((argument += i++ < parameter && !std::is_same_v<Parameters, Call> ? 1 : 0), ...);
    return argument;
  }

  static void Rows(Batch& batch, Reader<Parameters>... readers) {
    constexpr size_t kTaken = ArgumentOf(sizeof...(Parameters));
    const bool has_more = batch.columns.size() > kTaken && !batch.sees_nulls;
    for (; batch.row < batch.size; ++batch.row) {
      if ((readers.Takes(batch.row) && ...) && !(has_more && HasNullFrom(batch, kTaken))) {
        Store(batch, F(readers.Get(batch.row)...));
      } else {
        Store(batch, Literal());
      }
    }
  }

  template <size_t... I>
  static constexpr Kernel Make(std::index_sequence<I...> /*indices*/) {
    return {[](Batch& batch) { Rows(batch, Reader<Parameters>(batch, ArgumentOf(I))...); },
            (0U | ... | (Reader<Parameters>::kIsBoxed ? 1U << ArgumentOf(I) : 0U))};
  }
};

template <auto F, typename Result, typename... Parameters>
constexpr Kernel KernelOf(Result (* /*function*/)(Parameters...)) {
  return Loop<F, std::remove_cvref_t<Parameters>...>::Make(
      std::index_sequence_for<Parameters...>());
}

}  // namespace kernel

// A row of a table of functions. `rest` has its other members.
template <auto F>
constexpr Function Typed(std::string_view names, std::string_view signature, Function rest = {}) {
  rest.names = names;
  rest.signature = signature;
  rest.kernel = kernel::KernelOf<F>(+F);
  return rest;
}

}  // namespace bergy::spark
