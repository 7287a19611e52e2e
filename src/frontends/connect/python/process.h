#pragma once

#include <arrow/type_fwd.h>
#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace bergy::connect {

// A Python that runs the package bergy_worker, whose channel.py has the other side of this. The two
// take turns: each puts a message's parts in a file in memory, and then sends its kind and their
// sizes over a socket. The process and its children end with this object, or with the server.
class PythonProcess {
 public:
  // Throws kIo if there is no such program.
  explicit PythonProcess(const std::string& program);
  ~PythonProcess();

  // These make one message.
  void AddPart(std::string_view bytes);
  void AddPart(const arrow::RecordBatch& rows);
  void Send(int64_t kind);

  // Whether a message has come by then, or the process has ended.
  bool IsReadyBy(std::chrono::steady_clock::time_point time) const;

  struct Message {
    int64_t kind = 0;
    std::shared_ptr<arrow::Buffer> bytes;
  };

  // Throws, with how the process ended, if it has.
  Message Receive(const std::function<void()>& poll);

  bool HasEnded() const;

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    explicit Descriptor(int number);
    Descriptor& operator=(Descriptor&& other) noexcept;
    ~Descriptor();
    int operator*() const { return number_; }

   private:
    int number_ = -1;
  };

  int End();

  Descriptor socket_;
  Descriptor memory_;
  Descriptor lifeline_;  // the kernel kills the process once this is closed
  pid_t id_ = 0;
  std::vector<int64_t> sizes_;  // of the parts so far
};

}  // namespace bergy::connect
