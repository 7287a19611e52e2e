#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "frontends/connect/transport/listener.h"

namespace bergy::connect {

// The replies to one ExecutePlan. They outlast the call that asked for them, so that a client that
// has lost it can go on from the last reply that it saw, and nothing runs twice. Thread-safe.
class Operation {
 public:
  Operation(std::shared_ptr<Call> reader, bool is_reattachable)
      : reader_(std::move(reader)), is_reattachable_(is_reattachable) {}

  // For the thread that does the work. Replies are numbered from 0.
  int64_t sent() const;
  void Send(Message reply);
  void Finish(Message last);
  void Fail(Fault fault);

  // Waits until some call has taken all that was sent. Throws as Check does.
  void AwaitReader();

  // Throws kCancelled once it has been interrupted.
  void Check() const;

  // Has `reader` take the replies from that number on. Throws kNotFound if they are gone.
  void Attach(const std::shared_ptr<Call>& reader, int64_t first);

  // Forgets the replies up to this number.
  void Release(int64_t last);

  // Returns false if the work had ended.
  bool Interrupt();

  // Interrupts it, and ends any call that is reading.
  void Abandon();

  // Whether nobody has read it for so long that nobody will.
  bool IsAbandoned();

  bool is_reattachable() const { return is_reattachable_; }

 private:
  int64_t end() const { return first_ + std::ssize(kept_); }
  void Flush(std::unique_lock<std::mutex>& lock);
  void DropFirst();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Call> reader_;
  const bool is_reattachable_;
  std::deque<Message> kept_;
  size_t kept_bytes_ = 0;
  int64_t first_ = 0;  // the number of the first that is kept
  int64_t next_ = 0;   // that the reader takes
  bool is_writing_ = false;
  bool has_ended_ = false;
  std::optional<Fault> fault_;
  std::atomic<bool> is_interrupted_ = false;
  std::chrono::steady_clock::time_point last_read_ = std::chrono::steady_clock::now();
};

}  // namespace bergy::connect
