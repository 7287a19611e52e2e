#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// gRPC, as calls that block and carry bytes.
namespace bergy::connect {

inline constexpr int kLargestRequest = 128 << 20;

// Bytes that are sent where they lie.
struct Piece {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

struct Message {
  void Add(std::string bytes);

  std::vector<Piece> pieces;
  size_t size = 0;
};

// How a call has failed.
struct Fault {
  std::string text;
  std::string details;  // a google.rpc.Status, with the same text and kFaultCode
};

inline constexpr int kFaultCode = 13;  // INTERNAL, as Spark has for all

// Thread-safe, but only one thread may read, and one write, at a time.
class Call {
 public:
  virtual ~Call() = default;

  // Such as "ExecutePlan".
  virtual std::string_view method() const = 0;

  // Nothing once the client has sent all.
  virtual std::optional<std::string> Read() = 0;

  // Waits while the client is slow to read. Returns false if it has gone.
  virtual bool Write(const Message& message) = 0;

  // Ends the call, unless it has ended.
  virtual void Finish(const Message& last) = 0;
  virtual void Fail(const Fault& fault) = 0;
  virtual void Cancel() = 0;

  virtual bool is_over() const = 0;
};

struct ListenOptions {
  std::string host;
  int port = 0;
  std::string token;
  std::string certificate;  // in PEM, as is the key; empty for no TLS
  std::string key;
  // Runs on a thread of its own, for each call that has the token. It must end the call, and throw
  // nothing.
  std::function<void(const std::shared_ptr<Call>&)> answer;
};

// Serves until the process ends. Gives the port, or throws kIo.
int Listen(ListenOptions options);

}  // namespace bergy::connect
