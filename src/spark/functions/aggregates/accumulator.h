#pragma once

#include <memory>
#include <type_traits>

#include "spark/functions/kernel.h"

// An aggregate that is written as a plain class, which holds what is known of some rows:
//
//   class Longest {
//    public:
//     static void Bind(Binding& call);    // if the signature cannot say all
//     explicit Longest(const Call& call); // if it needs the types, or the constant arguments
//     void Add(std::string_view text);    // takes a row, as a function in kernel.h does
//     void Merge(const Longest& other);   // several threads may read `other` at once
//     Literal Result(const Call& call) const;
//   };
//   Accumulated<Longest>("longest", "string -> string")
//
// A result of any other type that makes a Literal is never NULL. That of no rows is asked for too.
// The Call outlives the object, and has the values of all constant arguments but the first.
namespace bergy::spark {

// What the engine sees of such a class.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void Add(Call& call, std::span<const Column> columns, size_t first, size_t end,
                   bool sees_nulls) = 0;
  virtual void Merge(const Accumulator& other) = 0;
  virtual Literal Result(const Call& call) const = 0;
};

namespace kernel {

template <typename State, typename... Parameters>
class AccumulatorOf final : public Accumulator {
 public:
  explicit AccumulatorOf(const Call& call) : state_(Start(call)) {}

  static constexpr uint32_t Boxed() {
    uint32_t bits = 0;
    uint32_t argument = 0;
    ((bits |= (Reader<Parameters>::kIsBoxed ? 1U : 0U) << argument++), ...);
    return bits;
  }

  static void Bind(Binding& call) {
    if constexpr (requires { State::Bind(call); }) State::Bind(call);
    call.result.nullable = std::is_same_v<decltype(state_.Result(Call())), Literal>;
  }

  void Add(Call& call, std::span<const Column> columns, size_t first, size_t end,
           bool sees_nulls) override {
    const CallColumns arguments{call, columns, sees_nulls};
    [&]<size_t... I>(std::index_sequence<I...> /*indices*/) {
      AddRows(first, end, Reader<Parameters>(arguments, I)...);
    }(std::index_sequence_for<Parameters...>());
  }

  void Merge(const Accumulator& other) override {
    state_.Merge(static_cast<const AccumulatorOf&>(other).state_);
  }

  Literal Result(const Call& call) const override { return Literal(state_.Result(call)); }

 private:
  static State Start(const Call& call) {
    if constexpr (std::is_constructible_v<State, const Call&>) {
      return State(call);
    } else {
      return State();
    }
  }

  void AddRows(size_t first, size_t end, Reader<Parameters>... readers) {
    for (size_t row = first; row < end; ++row) {
      if ((readers.Takes(row) && ...)) state_.Add(readers.Get(row)...);
    }
  }

  State state_;
};

template <typename State, typename Owner, typename... Parameters>
AccumulatorOf<State, std::remove_cvref_t<Parameters>...> Deduce(void (Owner::*add)(Parameters...));

}  // namespace kernel

// A row of a table of functions. `rest` has its other members.
template <typename State>
constexpr Function Accumulated(std::string_view names, std::string_view signature,
                               Function rest = {}) {
  using Made = decltype(kernel::Deduce<State>(&State::Add));
  rest.names = names;
  rest.signature = signature;
  rest.refine = Made::Bind;
  rest.kernel.boxed = Made::Boxed();
  rest.accumulate = [](const Call& call) -> std::unique_ptr<Accumulator> {
    return std::make_unique<Made>(call);
  };
  return rest;
}

// The constant argument `i`, which must be from `least` to `most`, or `otherwise` if it is left
// out. `condition` is Spark's for any other value.
int64_t Bounded(const Binding& call, size_t i, int64_t least, int64_t most, int64_t otherwise,
                std::string_view condition);

}  // namespace bergy::spark
