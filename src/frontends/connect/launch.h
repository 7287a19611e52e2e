#pragma once

#include <string>
#include <vector>

#include "base/text.h"

// How `bergy spark` gives its options to the server's program. They go in a variable, since other
// users can see a process's arguments.
namespace bergy::connect {

inline constexpr const char* kLaunchVariable = "BERGY_SPARK_LAUNCH";

struct Launch {
  std::string warehouse;
  std::string host = "localhost";
  std::string port = "15002";
  std::string certificate;  // a file, as is the key
  std::string key;
  bool is_attached = false;           // it stops when standard input ends
  std::vector<std::string> settings;  // KEY=VALUE

  std::string Encoded() const {
    std::vector<std::string> parts = {warehouse,   host, port,
                                      certificate, key,  is_attached ? "1" : ""};
    parts.insert(parts.end(), settings.begin(), settings.end());
    for (std::string& part : parts) part = ToHex(part);
    return Join(parts, ",");
  }

  static Launch Decoded(std::string_view text) {
    std::vector<std::string> parts = Split(text, ',');
    for (std::string& part : parts) part = FromHex(part).value();
    const bool is_attached = !parts.at(5).empty();
    return {parts[0],
            parts[1],
            parts[2],
            parts[3],
            parts[4],
            is_attached,
            {parts.begin() + 6, parts.end()}};
  }
};

}  // namespace bergy::connect
