#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../unit/support.h"
#include "exec/session/session.h"

namespace bergy {

using Lines = std::vector<std::string>;

// A session in UTC, on a warehouse that goes with this object.
class TestSession {
 public:
  explicit TestSession(Properties configuration = {});

  explicit TestSession(const SessionOptions& options);

  // Another session on the warehouse of `owner`, which must outlive it.
  static TestSession Beside(const TestSession& owner) { return {owner.warehouse(), {}}; }

  // Runs statements, and returns the rows of the last as CSV: NULL is an empty field, and the empty
  // string is "".
  Lines Run(std::string_view script);

  // The one row of the last statement. Throws kInvalid if it has none, or more.
  std::string Value(std::string_view script);

  // Of the last statement that ran: its column names as CSV, and its status messages.
  const std::string& header() const { return header_; }
  const Lines& messages() const { return messages_; }

  const std::string& warehouse() const { return warehouse_; }

  // A scratch folder. Unless this session is Beside another, the warehouse lies within it.
  const TempFolder& folder() const { return folder_; }

  Session& session() { return session_; }

 private:
  class Recorder;

  TestSession(const std::string& warehouse, Properties configuration);

  TempFolder folder_;
  std::string warehouse_;
  Session session_;
  std::string header_;
  Lines messages_;
};

}  // namespace bergy
