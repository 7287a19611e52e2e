#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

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

// What Bergy throws. Branch on code(), never on the text.
class Exception : public std::runtime_error {
 public:
  ErrorCode code() const { return code_; }

  // The user's next step, if there is a plain one.
  const std::string& hint() const { return hint_; }

  // The place of what is wrong, in bytes from the start of the user's SQL.
  std::optional<size_t> offset() const { return offset_; }

  // The name that Spark gives this error, such as DIVIDE_BY_ZERO, and its SQLSTATE. Both are empty
  // if Spark has no such error.
  const std::string& condition() const { return condition_; }
  const std::string& sqlstate() const { return sqlstate_; }

 protected:
  Exception(ErrorCode code, const std::string& text) : std::runtime_error(text), code_(code) {}

  ErrorCode code_;
  std::string hint_;
  std::string condition_;
  std::string sqlstate_;
  std::optional<size_t> offset_;
};

}  // namespace bergy
