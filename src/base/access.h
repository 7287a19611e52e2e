#pragma once

#include <string>
#include <string_view>

// What the servers share, to tell who may use them.
namespace bergy {

// By its text alone: no name is looked up.
bool IsLoopback(const std::string& host);

// Whether the value of an Authorization header has the token, which must not be empty.
bool Bears(std::string_view authorization, const std::string& token);

}  // namespace bergy
