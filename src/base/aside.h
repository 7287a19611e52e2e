#pragma once

#include <functional>
#include <future>
#include <memory>
#include <type_traits>
#include <utility>

namespace bergy {

// Aside, for work that throws nothing.
void StartAside(std::function<void()> work);

// Runs `work` at once on another thread. Unlike std::async, it uses a thread again if that has only
// just become idle, and the future does not wait when it is destroyed.
template <typename Work>
auto Aside(Work work) {
  using Task = std::packaged_task<std::invoke_result_t<Work&>()>;
  const auto task = std::make_shared<Task>(std::move(work));
  auto result = task->get_future();
  StartAside([task] { (*task)(); });
  return result;
}

}  // namespace bergy
