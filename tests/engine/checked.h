#pragma once

#include <functional>

#include "exec/tools/reports.h"
#include "support.h"

namespace bergy {

// A check gives its results as a value, and tells its Output only of progress.
class ProgressOutput final : public Output {
 public:
  std::function<void(std::string_view)> on_progress = [](std::string_view) {};

  CellFormat format() const override { return CellFormat::kText; }
  void Begin(const std::vector<ResultColumn>& /*columns*/) override { ADD_FAILURE(); }
  void Row(Cells /*cells*/) override {}
  void End() override {}
  void Statement(std::string_view /*text*/) override {}
  void Status(const std::string& /*message*/) override {}
  void Progress(std::string_view activity, int64_t /*done*/, int64_t /*total*/) override {
    on_progress(activity);
  }
};

inline CheckReport Checked(TestSession& session, const std::string& table, bool deep = true) {
  ProgressOutput output;
  return CheckTable(session.session(), table, {deep}, output);
}

// Such as "damage size: the data file has 1 byte, ... [PATH]".
inline Lines FaultsOf(const CheckReport& report) {
  Lines lines;
  for (const Fault& fault : report.faults) {
    lines.push_back(fmt::format("{} {}: {} [{}]", ToString(fault.severity), ToString(fault.kind),
                                fault.problem, fault.file));
  }
  return lines;
}

}  // namespace bergy
