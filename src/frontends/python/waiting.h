#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <utility>

#include "base/aside.h"
#include "frontends/api/client.h"
#include "iceberg/io/secrets.h"

// How Python waits for Bergy: without the GIL, and with an ear for Ctrl-C.
namespace bergy::python {

namespace nb = nanobind;

// Lets the GIL go while it lives, if this thread has it.
class Unlocked {
 public:
  Unlocked() {
    if (Py_IsInitialized() != 0 && PyGILState_Check() != 0) release_.emplace();
  }

 private:
  std::optional<nb::gil_scoped_release> release_;
};

// Its destructor may wait for threads that need the GIL to give a data frame back.
template <typename T>
std::shared_ptr<T> FreedUnlocked(std::shared_ptr<T> value) {
  T* const pointer = value.get();
  if (pointer == nullptr) return nullptr;
  return {pointer, [owner = std::move(value)](T* /*value*/) mutable {
            const Unlocked unlocked;
            owner.reset();
          }};
}

// Runs Python's signal handlers, and throws what they raise. The GIL is not held.
inline void CheckSignals() {
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

// What a caller who is told only of an interruption could not know about the work, if anything.
template <typename Result>
std::string Aftermath(std::future<Result>& work) {
  try {
    work.get();
    return "the work was finished before it could be stopped";
  } catch (const Error& error) {
    return error.code() == ErrorCode::kCommitUnknown ? MaskUrls(error.what()) : "";
  } catch (const std::exception&) {
    return "";
  }
}

// Runs `work` on another thread. If a signal handler raises, that is thrown once the work has
// stopped, with its Aftermath as a note.
template <typename Work>
auto Interruptibly(api::Client& client, const Work& work) {
  constexpr std::chrono::milliseconds kPause(20);
  const Unlocked unlocked;
  auto result = Aside(std::cref(work));
  try {
    while (result.wait_for(kPause) != std::future_status::ready) CheckSignals();
  } catch (const nb::python_error& raised) {
    do {
      client.session().Interrupt();
    } while (result.wait_for(kPause) != std::future_status::ready);
    if (const std::string note = Aftermath(result); !note.empty()) {
      const nb::gil_scoped_acquire gil;
      raised.value().attr("add_note")(
          nb::steal(PyUnicode_DecodeUTF8(note.data(), std::ssize(note), "replace")));
    }
    throw;
  }
  return result.get();
}

}  // namespace bergy::python
