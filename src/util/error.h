#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace bergy {

enum class ErrorCode : uint8_t {
  kInvalid,        // the caller's input is wrong
  kNotFound,       // a named table, file or other thing does not exist
  kAlreadyExists,  // a name is taken
  kUnsupported,    // valid, but not something that Bergy does
  kCorrupt,        // stored bytes break their format
  kIo,             // storage failed
  kForbidden,      // a catalog does not allow it
  kStale,          // the catalog rejected a commit built on an old state; it may be built again
  kConflict,       // another commit made this change invalid
  kCommitUnknown,  // a commit may or may not have been applied, so its files must be kept
  kCancelled,      // the user interrupted the work
};

// Bergy's one exception. Branch on code(), never on the text.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(ErrorCode code, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), code_(code) {}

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

  // The same error, with `context` before its text.
  Error Within(const std::string& context) const {
    Error result(code_, "{}: {}", context, what());
    result.hint_ = hint_;
    result.offset_ = offset_;
    return result;
  }

  ErrorCode code() const { return code_; }
  const std::string& hint() const { return hint_; }
  std::optional<size_t> offset() const { return offset_; }

 private:
  ErrorCode code_;
  std::string hint_;
  std::optional<size_t> offset_;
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
