#include "frontends/connect/transport/operation.h"

#include <utility>

#include "base/error.h"

namespace bergy::connect {
namespace {

// Of the replies that have been written, and that the client has not yet said that it has.
constexpr size_t kMostKeptBytes = 64 << 20;
constexpr auto kTimeToReattach = std::chrono::minutes(5);

}  // namespace

int64_t Operation::sent() const {
  const std::scoped_lock lock(mutex_);
  return end();
}

void Operation::Send(Message reply) {
  std::unique_lock lock(mutex_);
  while (first_ < next_ && (kept_bytes_ > kMostKeptBytes || !is_reattachable_)) DropFirst();
  kept_bytes_ += kept_.emplace_back(std::move(reply)).size;
  Flush(lock);
}

void Operation::Finish(Message last) {
  std::unique_lock lock(mutex_);
  kept_bytes_ += kept_.emplace_back(std::move(last)).size;
  has_ended_ = true;
  Flush(lock);
}

void Operation::Fail(Fault fault) {
  std::unique_lock lock(mutex_);
  fault_ = std::move(fault);
  has_ended_ = true;
  Flush(lock);
}

void Operation::AwaitReader() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return next_ >= end() || is_interrupted_; });
  Check();
}

void Operation::Check() const {
  if (is_interrupted_) throw Error(ErrorCode::kCancelled, "interrupted");
}

void Operation::Attach(const std::shared_ptr<Call>& reader, int64_t first) {
  std::unique_lock lock(mutex_);
  if (first < first_ || first > end() || (has_ended_ && !fault_ && first == end())) {
    throw NotFound("the replies from that one on are no longer kept")
        .As("INVALID_CURSOR.POSITION_NOT_AVAILABLE");
  }
  const std::shared_ptr<Call> earlier = std::exchange(reader_, reader);
  next_ = first;
  lock.unlock();
  if (earlier) earlier->Cancel();
  lock.lock();
  Flush(lock);
}

void Operation::Release(int64_t last) {
  const std::scoped_lock lock(mutex_);
  while (first_ <= std::min(last, next_ - 1)) DropFirst();
}

bool Operation::Interrupt() {
  const std::scoped_lock lock(mutex_);
  is_interrupted_ = true;
  changed_.notify_all();
  return !has_ended_;
}

void Operation::Abandon() {
  Interrupt();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Call> reader = std::exchange(reader_, nullptr);
  lock.unlock();
  if (reader) reader->Cancel();
}

bool Operation::IsAbandoned() {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (reader_ && !reader_->is_over()) last_read_ = now;
  return is_reattachable_ ? now - last_read_ > kTimeToReattach : now != last_read_;
}

// Whichever thread comes writes all that the reader lacks.
void Operation::Flush(std::unique_lock<std::mutex>& lock) {
  changed_.wait(lock, [&] { return !is_writing_; });
  while (reader_ && (next_ < end() || fault_)) {
    const std::shared_ptr<Call> reader = reader_;
    const bool fails = next_ == end();
    const bool is_last = has_ended_ && !fault_ && next_ + 1 == end();
    const Message reply = fails ? Message() : kept_[next_ - first_];
    is_writing_ = true;
    lock.unlock();
    if (fails) reader->Fail(*fault_);
    if (is_last) reader->Finish(reply);
    const bool goes_on = !fails && !is_last && reader->Write(reply);
    if (!goes_on) reader->Cancel();
    lock.lock();
    is_writing_ = false;
    if (reader == reader_ && goes_on) ++next_;
    if (reader == reader_ && !goes_on) reader_ = nullptr;
    changed_.notify_all();
  }
}

void Operation::DropFirst() {
  kept_bytes_ -= kept_.front().size;
  kept_.pop_front();
  ++first_;
}

}  // namespace bergy::connect
