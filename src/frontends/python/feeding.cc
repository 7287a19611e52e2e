#include "frontends/python/feeding.h"

#include <atomic>
#include <cerrno>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>

namespace bergy::python {
namespace {

using namespace std::chrono_literals;

struct Feed {
  ArrowArrayStream inner;
  const api::Client* client;
};

thread_local const api::Client* fed = nullptr;
std::atomic<bool> stopped = false;

std::atomic<int>& UnderWay() {
  struct Calls {
    std::atomic<int> count = 0;
  };
  return OfThisProcess<Calls>().count;
}

Feed& FeedOf(ArrowArrayStream* stream) { return *static_cast<Feed*>(stream->private_data); }

int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
  ArrowArrayStream& inner = FeedOf(stream).inner;
  return inner.get_schema(&inner, out);
}

int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
  Feed& feed = FeedOf(stream);
  const api::Client* const outer = std::exchange(fed, feed.client);
  ++UnderWay();
  const int status = stopped ? ECANCELED : feed.inner.get_next(&feed.inner, out);
  --UnderWay();
  fed = outer;
  return status;
}

const char* GetLastError(ArrowArrayStream* stream) {
  ArrowArrayStream& inner = FeedOf(stream).inner;
  return stopped ? "Python is exiting" : inner.get_last_error(&inner);
}

void Release(ArrowArrayStream* stream) {
  const std::unique_ptr<Feed> feed(&FeedOf(stream));
  stream->release = nullptr;
  ++UnderWay();
  if (!stopped) feed->inner.release(&feed->inner);
  --UnderWay();
}

}  // namespace

ArrowArrayStream Feeding(ArrowArrayStream* stream, const api::Client* client) {
  if (stream->release == nullptr) throw Invalid("the stream has been read already");
  auto feed = std::make_unique<Feed>(*stream, client);
  stream->release = nullptr;
  return {GetSchema, GetNext, GetLastError, Release, feed.release()};
}

bool IsFeeding(const api::Client* client) { return fed == client; }

void StopFeeding() {
  stopped = true;
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  while (UnderWay() > 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

}  // namespace bergy::python
