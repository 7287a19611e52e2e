#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "spark/types/data_type.h"
#include "spark/types/zone.h"

// Spark's operators and scalar functions, as tables. A name that starts with '_' is a part of
// something that the translator builds, and is not for users.
namespace bergy::spark {

// One row's arguments. The same Call is used for many rows, on one thread.
struct Call {
  std::vector<Literal> values;
  std::vector<DataType> types;
  DataType result;
  Zone zone;  // the session's

  size_t size() const { return values.size(); }
  const std::string& text(size_t i) const { return values[i].bytes(); }
  int64_t integer(size_t i) const { return values[i].integer(); }
  double real(size_t i) const { return values[i].real(); }
  const Literal::List& list(size_t i) const { return values[i].list(); }

  // For optional arguments.
  std::string_view text(size_t i, std::string_view otherwise) const {
    return i < size() ? text(i) : otherwise;
  }
  int64_t integer(size_t i, int64_t otherwise) const { return i < size() ? integer(i) : otherwise; }

  // What `make` gives for `key`, which each slot keeps for as long as its key stays the same.
  template <typename Make>
  auto& Prepared(std::string_view key, const Make& make, size_t slot = 0) {
    if (slot >= prepared_.size()) prepared_.resize(slot + 1);
    using Value = decltype(make(key));
    if (!prepared_[slot].value || key != prepared_[slot].key) {
      // NOLINTNEXTLINE(modernize-make-shared): the value need not be movable.
      std::shared_ptr<void> value(new Value(make(key)));
      prepared_[slot] = {std::string(key), std::move(value)};
    }
    return *static_cast<Value*>(prepared_[slot].value.get());
  }

 private:
  struct Slot {
    std::string key;
    std::shared_ptr<void> value;
  };
  std::vector<Slot> prepared_;
};

// What is known of an argument before the query runs.
struct Argument {
  DataType type;
  int literal_digits = 0;  // if it is a whole number that was written out
  // Its value as the given type, if that is the same for all rows.
  std::function<std::optional<Literal>(const DataType&)> constant;
};

// How a call is computed.
struct Binding {
  std::string_view name;
  std::span<const Argument> given;
  std::vector<DataType> types;  // that the arguments are cast to; any beyond these are dropped
  DataType result;
  size_t function = 0;  // see FunctionAt
  // If not empty, a function of the engine's that gives the same answer for these types, and
  // sooner.
  std::string_view shortcut;

  std::optional<Literal> Constant(size_t i) const { return given[i].constant(types[i]); }

  // Throws kInvalid unless it is constant.
  Literal RequiredConstant(size_t i) const;

  Error Mismatch() const;
};

// The shortcut that casts the first argument to the result's type.
inline constexpr std::string_view kFirstArgument = "first argument";

enum class Nulls : uint8_t {
  kGiveNull,     // the function is not run if an argument is NULL
  kSeen,         // it is
  kAlsoOnError,  // as the first, and the result is NULL where it throws kInvalid
};

class Accumulator;
class Batch;

// The loop over rows that kernel.h makes of a typed function.
struct Kernel {
  void (*loop)(Batch&) = nullptr;
  uint32_t boxed = 0;  // a bit for each argument that it takes as a Literal
};

// It is computed by `run`, by `kernel`, or over a group of rows by `accumulate`.
struct Function {
  std::string_view names;  // separated by spaces
  // Such as "string, int? -> string", with ';' between alternatives. '?' marks an optional
  // parameter and "..." one that comes any number of times. Arguments are coerced to a type's
  // name, unless '!' follows it, and "any" takes them as they are. A capital stands for the widest
  // of its arguments: N of numbers, I of integers, S of strings or binary, D of timestamps, Y of
  // intervals in months, H of those in days and less, L of either, W of any date, timestamp or
  // interval, E of the elements or keys that a function compares, where a string mixes with nothing
  // else, and the others of any type.
  std::string_view signature;
  Literal (*run)(Call&) = nullptr;
  std::string_view shortcut;
  void (*refine)(Binding&) = nullptr;  // what the signature cannot say
  Nulls nulls = Nulls::kGiveNull;
  Kernel kernel;
  std::unique_ptr<Accumulator> (*accumulate)(const Call&) = nullptr;
  bool never_fails = false;     // for any arguments, and at a small cost: see kernel.h
  bool is_random = false;       // the same arguments may give another result
  std::string_view parameters;  // such as "a b=x", if a call may name them; x is the default text
};

// For the tables of functions.
constexpr Function kNeverFails = {.never_fails = true};
constexpr Nulls kTry = Nulls::kAlsoOnError;

struct FunctionGroup {
  std::string_view title;
  std::span<const Function> functions;
};

std::span<const FunctionGroup> FunctionGroups();
bool IsFunction(std::string_view name);
const Function* FindFunction(std::string_view name);  // the first of that name, or null
const Function& FunctionAt(size_t index);

// Throws kInvalid if the function takes no such arguments.
Binding Bind(std::string_view name, std::span<const Argument> arguments);

Literal Run(const Function& function, Call& call);

}  // namespace bergy::spark
