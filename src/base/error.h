#pragma once

#include <bergy/exception.h>
#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace bergy {

// The one kind of Exception, with the means to build it.
class Error : public Exception {
 public:
  template <typename... Args>
  Error(ErrorCode code, fmt::format_string<Args...> format, Args&&... args)
      : Exception(code, fmt::format(format, std::forward<Args>(args)...)) {}

  // Adds the user's next step.
  Error WithHint(std::string hint) && {
    hint_ = std::move(hint);
    return std::move(*this);
  }

  // Adds the byte offset, in the user's SQL text, of what is wrong.
  Error At(size_t offset) && {
    offset_ = offset;
    return std::move(*this);
  }

  // Adds the name of Spark's condition. base/error.cc has the SQLSTATE of each.
  Error As(std::string_view condition) &&;

  // The same error, with another text.
  Error Reworded(const std::string& text) const;

  // The same error, with `context` before its text.
  Error Within(const std::string& context) const { return Reworded(context + ": " + what()); }
};

template <typename... Args>
Error Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return Error(ErrorCode::kInvalid, format, std::forward<Args>(args)...);
}

template <typename... Args>
Error NotFound(fmt::format_string<Args...> format, Args&&... args) {
  return Error(ErrorCode::kNotFound, format, std::forward<Args>(args)...);
}

template <typename... Args>
Error Unsupported(fmt::format_string<Args...> format, Args&&... args) {
  return Error(ErrorCode::kUnsupported, format, std::forward<Args>(args)...);
}

template <typename... Args>
Error Corrupt(fmt::format_string<Args...> format, Args&&... args) {
  return Error(ErrorCode::kCorrupt, format, std::forward<Args>(args)...);
}

// Runs `work`, and gives `offset` as the place of any Error that it throws without one.
template <typename Work>
decltype(auto) Placed(size_t offset, const Work& work) {
  try {
    return work();
  } catch (Error& error) {
    if (error.offset()) throw;
    throw std::move(error).At(offset);
  }
}

// Runs `work`, and puts `context` before the text of any Error that it throws.
template <typename Work>
decltype(auto) Within(const std::string& context, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.Within(context);
  }
}

}  // namespace bergy
