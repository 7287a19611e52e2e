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

#include "spark/functions/batch.h"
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
//   std::string_view  a string, binary or variant
//   ListView          an array of any type
//   MapView           a map of any types
//   Item              a value of any type
//   const Literal&    the same, boxed, which is slower
//   std::optional<T>  of the above, empty if the argument is left out, or NULL under Nulls::kSeen
//   Others            all the arguments that are left
//   T&, T*            a class that is prepared: made from the argument, as T(text), T(text, call)
//                     or else T(integer, call), and again only when that changes. A pointer is
//                     optional
//
// These take no argument:
//
//   Call&             has the types and the zone, but not the values
//   const T&          a class that is made as T(call), once for many rows
//   TextWriter&       builds text in place. Return it as a std::string_view
//   ListWriter&       takes the result, an array, a map or a struct. Return void
//
// A NULL gives NULL, but for the optional, Item, Literal and Others parameters of a function with
// Nulls::kSeen.
//
// The result is a number as above (a decimal is an Int128 at the result's scale), a std::string or
// std::string_view, an Item, a Literal, or a std::optional of any of these. Text that is part of an
// argument is not copied.
//
// The engine may reorder a noexcept function, and run it on values that no row has. One that
// allocates must not be noexcept, and says the same with `never_fails`.
//
// A `void F(Batch&)` chooses a function by the call's types, and runs it with RunRows<G>(batch).
namespace bergy::spark {
namespace kernel {

template <typename T, typename... Any>
concept IsAnyOf = (std::is_same_v<T, Any> || ...);

template <typename T>
concept IsNumber = kFormOf<T> != Form::kBoxed;

template <typename T>
concept IsPlain =
    IsNumber<T> || IsAnyOf<T, Decimal, std::string_view, ListView, MapView, Item, Literal>;

template <typename T>
concept IsMadeOfCall = !IsPlain<T> && !IsAnyOf<T, Call> && requires(Call& call) { T(call); } &&
                       !std::is_aggregate_v<T>;

template <typename T>
[[gnu::noinline]] T* Prepare(Call& call, size_t index, Form form, const void* values, size_t at) {
  const Column column{form, values};
  // Slot 0 is left to the function itself.
  if constexpr (std::is_constructible_v<T, std::string_view, Call&>) {
    return &call.Prepared(
        column.Text(at), [&](std::string_view text) { return T(text, call); }, index + 1);
  } else if constexpr (std::is_constructible_v<T, std::string_view>) {
    return &call.Prepared(
        column.Text(at), [](std::string_view text) { return T(text); }, index + 1);
  } else {
    const auto integer = column.Number<int64_t>(at);
    return &call.Prepared(
        LittleEndianBytes(integer), [&](std::string_view) { return T(integer, call); }, index + 1);
  }
}

// Reads any row of the argument `index` for a parameter of type T.
template <typename T>
struct Reader {
  static constexpr bool kIsBoxed = std::is_same_v<T, Literal>;
  static constexpr bool kMayBeNull = IsAnyOf<T, Literal, Item>;
  static constexpr bool kNeverFails = IsPlain<T> ||
                                      std::is_nothrow_constructible_v<T, std::string_view> ||
                                      std::is_nothrow_constructible_v<T, std::string_view, Call&> ||
                                      std::is_nothrow_constructible_v<T, int64_t, Call&>;

  Reader(const CallColumns& all, size_t index)
      : call(all.call),
        index(index),
        sees_nulls(all.sees_nulls),
        is_given(index < all.columns.size()),
        column(is_given ? all.columns[index] : Column()) {}

  bool Has(size_t row) const { return is_given && !column.IsNull(column.Position(row)); }
  bool Takes(size_t row) const {
    return (kMayBeNull && sees_nulls) || !column.IsNull(column.Position(row));
  }
  bool TakesOptional(size_t row) const { return sees_nulls || !is_given || Has(row); }

  // Of a row that it takes.
  bool HasOptional(size_t row) const { return sees_nulls ? Has(row) : is_given; }

  // Whether `part` lies in this row's text, which lasts as long as the results.
  bool Holds(size_t row, std::string_view part) const {
    if constexpr (std::is_same_v<T, std::string_view>)
      return column.form == Form::kText &&
             TextWriter::IsPart(part, column.Text(column.Position(row)));
    return false;
  }

  [[gnu::always_inline]] decltype(auto) Get(size_t row) {
    const size_t at = column.Position(row);
    if constexpr (IsNumber<T>) {
      return column.Number<T>(at);
    } else if constexpr (std::is_same_v<T, Decimal>) {
      return Decimal{column.Number<Int128>(at), call.types[index].scale};
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      return column.Text(at);
    } else if constexpr (std::is_same_v<T, ListView>) {
      return Nested(at).list();
    } else if constexpr (std::is_same_v<T, MapView>) {
      const Item map = Nested(at);
      return MapView{map.list(0, 2), map.list(1, 2)};
    } else if constexpr (std::is_same_v<T, Item>) {
      return column.ItemAt(at);
    } else if constexpr (kIsBoxed) {
      return column.Boxed(at);
    } else {
      if (at != prepared_at) [[unlikely]] {
        prepared = Prepare<T>(call, index, column.form, column.values, at);
        prepared_at = at;
      }
      return *prepared;
    }
  }

  Item Nested(size_t at) const {
    if (column.form == Form::kBoxed) [[unlikely]]
      return Item::Of(column.Boxed(at));
    return {*static_cast<const Parts*>(column.values), at};
  }

  Call& call;
  size_t index;
  bool sees_nulls;
  bool is_given;
  Column column;
  T* prepared = nullptr;
  size_t prepared_at = SIZE_MAX;
};

// A parameter that may be left out, as `Optional`, on top of one that may not.
template <typename Optional, typename Base>
struct OrNone : Base {
  static constexpr bool kMayBeNull = true;

  using Base::Base;
  bool Takes(size_t row) const { return this->TakesOptional(row); }
  bool Holds(size_t row, std::string_view part) const {
    return this->HasOptional(row) && Base::Holds(row, part);
  }
  [[gnu::always_inline]] Optional Get(size_t row) {
    if (!this->HasOptional(row)) return {};
    if constexpr (std::is_pointer_v<Optional>) {
      return &Base::Get(row);
    } else {
      return Optional(std::in_place, Base::Get(row));
    }
  }
};

template <IsPlain T>
struct Reader<std::optional<T>> : OrNone<std::optional<T>, Reader<T>> {
  using OrNone<std::optional<T>, Reader<T>>::OrNone;
};

template <typename T>
struct Reader<T*> : OrNone<T*, Reader<std::remove_const_t<T>>> {
  using OrNone<T*, Reader<std::remove_const_t<T>>>::OrNone;
};

// Reads the rows of a batch for a parameter of type T.
template <typename T>
struct Input : Reader<T> {
  using Reader<T>::Reader;
};

// Numbers are first put in order and in the parameter's own form, so that the loop has no branch.
template <typename T>
  requires IsNumber<T> || std::is_same_v<T, Decimal>
struct Input<T> : Reader<T> {
  using Number = std::conditional_t<IsNumber<T>, T, Int128>;

  Input(Batch& batch, size_t index)
      : Reader<T>(batch, index),
        numbers(this->is_given ? batch.Numbers(index, kFormOf<Number>) : nullptr),
        scale(!IsNumber<T> && this->is_given ? batch.call.types[index].scale : 0) {}

  T Get(size_t row) const {
    if constexpr (IsNumber<T>) {
      return LoadAt<T>(numbers, row);
    } else {
      return {LoadAt<Int128>(numbers, row), scale};
    }
  }

  const void* numbers;
  decltype(Decimal::scale) scale;
};

template <IsPlain T>
struct Input<std::optional<T>> : OrNone<std::optional<T>, Input<T>> {
  using OrNone<std::optional<T>, Input<T>>::OrNone;
};

// The traits of a parameter that is not just one argument.
struct Extra {
  static constexpr bool kIsBoxed = false;
  static constexpr bool kMayBeNull = true;
  static constexpr bool kNeverFails = true;
  static bool Holds(size_t /*row*/, std::string_view /*part*/) { return false; }
};

template <>
struct Input<Others> : Extra {
  Input(Batch& batch, size_t index) : columns(batch.columns.subspan(index)) {}
  Others Get(size_t row) const { return {columns, row}; }

  std::span<const Column> columns;
};

template <IsAnyOf<Call, TextWriter, ListWriter> T>
struct Input<T> : Extra {
  Input(Batch& batch, size_t /*index*/)
      : value(std::get<T&>(std::tie(batch.call, batch.text, batch.list))) {}
  T& Get(size_t /*row*/) const { return value; }

  T& value;
};

template <IsMadeOfCall T>
struct Input<T> : Extra {
  static constexpr bool kNeverFails = std::is_nothrow_constructible_v<T, Call&>;

  Input(Batch& batch, size_t /*index*/) : value(batch.call) {}
  T& Get(size_t /*row*/) { return value; }

  T value;
};

template <typename T>
inline constexpr bool kTakesArgument =
    !IsAnyOf<T, Call, TextWriter, ListWriter> && !IsMadeOfCall<T>;

template <typename T>
struct Unwrapped {
  using Type = T;
};
template <typename T>
struct Unwrapped<std::optional<T>> {
  using Type = T;
};

template <auto F, typename Result, bool IsNoexcept, typename... Parameters>
struct Loop {
  using Value = typename Unwrapped<Result>::Type;
  using Indices = std::index_sequence_for<Parameters...>;
  static constexpr bool kIsText = IsAnyOf<Value, std::string, std::string_view>;
  static_assert(IsNumber<Value> || kIsText || IsAnyOf<Value, void, Item, Literal>);
  static_assert(!IsNoexcept || !(IsAnyOf<Parameters, TextWriter, ListWriter> || ...),
                "a writer may run out of memory");

  // The argument that a parameter takes.
  static constexpr size_t ArgumentOf([[maybe_unused]] size_t parameter) {
    size_t argument = 0;
    [[maybe_unused]] size_t i = 0;
    ((argument += i++ < parameter && kTakesArgument<Parameters> ? 1 : 0), ...);
    return argument;
  }

  [[gnu::always_inline]] static void Store(Batch& batch, void* out, size_t row, const auto& value,
                                           [[maybe_unused]] const Input<Parameters>&... inputs) {
    if constexpr (kIsText) {
      const std::string_view text = value;
      const bool stays =
          text.size() <= TextCell::kInline ||
          (std::is_same_v<Value, std::string_view> && (false || ... || inputs.Holds(row, text)));
      static_cast<TextCell*>(out)[row].Set(stays ? text : batch.text.Keep(text));
    } else if constexpr (std::is_same_v<Value, Literal>) {
      batch.Set(row, value);
    } else {
      StoreAt(out, row, value);
    }
  }

  static void Rows(Batch& batch, Input<Parameters>... inputs) {
    void* const out = std::is_same_v<Value, Literal>
                          ? nullptr
                          : batch.Output(std::is_void_v<Value> ? Form::kList
                                         : kIsText             ? Form::kText
                                                               : kFormOf<Value>);
    for (size_t row = 0;;) {
      const Batch::Rows rows = batch.NextRows(row);
      if (rows.first == rows.end) return;
      try {
        for (row = rows.first; row < rows.end; ++row) {
          if constexpr (std::is_void_v<Result>) {
            F(inputs.Get(row)...);
            batch.EndList(row);
          } else if constexpr (std::is_same_v<Result, Value>) {
            Store(batch, out, row, F(inputs.Get(row)...), inputs...);
          } else if (Result result = F(inputs.Get(row)...)) {  // GCC keeps a const one in memory
            Store(batch, out, row, *result, inputs...);
          } else {
            batch.SetNull(row);
          }
          if constexpr ((std::is_same_v<Parameters, TextWriter> || ...)) batch.text.Clear();
        }
      } catch (const Error& error) {
        batch.Recover(row++, error);
      }
    }
  }

  static void Run(Batch& batch) {
    [&]<size_t... I>(std::index_sequence<I...> /*indices*/) {
      if (batch.sees_nulls)
        ((Input<Parameters>::kMayBeNull ? void() : batch.Require(ArgumentOf(I))), ...);
      Rows(batch, Input<Parameters>(batch, ArgumentOf(I))...);
    }(Indices());
  }

  static constexpr Kernel kKernel = []<size_t... I>(std::index_sequence<I...> /*indices*/) {
    return Kernel{Run, (0U | ... | (Input<Parameters>::kIsBoxed ? 1U << ArgumentOf(I) : 0U))};
  }(Indices());

  static constexpr bool kNeverFails = IsNoexcept && (Input<Parameters>::kNeverFails && ...);
};

template <auto F, typename Result, bool IsNoexcept, typename... Parameters>
Loop<F, Result, IsNoexcept, std::remove_cvref_t<Parameters>...> Deduce(
    Result (*function)(Parameters...) noexcept(IsNoexcept));

template <auto F>
using LoopOf = decltype(Deduce<F>(+F));

}  // namespace kernel

template <auto F>
void RunRows(Batch& batch) {
  kernel::LoopOf<F>::Run(batch);
}

// A row of a table of functions. `rest` has its other members.
template <auto F>
constexpr Function Typed(std::string_view names, std::string_view signature, Function rest = {}) {
  rest.names = names;
  rest.signature = signature;
  if constexpr (std::is_convertible_v<decltype(+F), void (*)(Batch&)>) {
    rest.kernel.loop = F;
  } else {
    rest.kernel = kernel::LoopOf<F>::kKernel;
    rest.never_fails = rest.never_fails || kernel::LoopOf<F>::kNeverFails;
  }
  return rest;
}

}  // namespace bergy::spark
