#pragma once

#include <exception>
#include <string>

#include "frontends/connect/decode/protocol.h"
#include "frontends/connect/decode/texts.h"
#include "frontends/connect/transport/listener.h"

namespace bergy::connect {

// An error as Spark would have thrown it.
struct Thrown {
  // `texts` is what its offset is into.
  static Thrown Of(const std::exception_ptr& error, const Texts& texts);

  // A status has room only for the start of a long text. The client then asks for the rest by `id`.
  bool is_long() const;
  Fault AsFault(const std::string& id) const;
  void Describe(proto::FetchErrorDetailsResponse& out) const;

  std::string java_class;
  std::string condition;
  std::string sqlstate;
  std::string text;
};

}  // namespace bergy::connect
