#pragma once

#include <spark/connect/base.pb.h>

#include <string>

#include "base/error.h"

namespace bergy::connect {

namespace proto = ::spark::connect;

// That the field of this number, in one of the message's `oneof`s, is not supported.
Error Refused(const google::protobuf::Message& message, int field);

}  // namespace bergy::connect
