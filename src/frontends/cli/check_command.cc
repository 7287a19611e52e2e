#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8_check.h"
#include "exec/tools/reports.h"
#include "frontends/cli/command.h"
#include "frontends/cli/terminal.h"

namespace bergy::cli {
namespace {

constexpr const char* kCheckExamples =
    R"help(It names each fault and the newest snapshot that is whole, and exits 1 if there is a fault.
It changes nothing.

Examples:
  bergy check shop.orders
  bergy check --deep shop.orders
  bergy check --format json /data/some_table)help";

struct CheckArguments {
  std::string table;
  CheckOptions options;
};

// Text from a damaged file may not be UTF-8.
std::string AsUtf8(std::string_view text) {
  if (IsUtf8(text)) return std::string(text);
  std::string result;
  for (const char c : text)
    result += static_cast<uint8_t>(c) < 0x80 ? std::string(1, c) : "\\x" + ToHex({&c, 1});
  return result;
}

std::string Shown(std::string_view text) { return Visible(AsUtf8(text)); }

std::string JsonText(std::string_view text) { return JsonString(AsUtf8(text)); }

std::string JsonTexts(std::vector<std::string> texts) {
  for (std::string& text : texts) text = JsonText(text);
  return '[' + Join(texts, ",") + ']';
}

std::string JsonId(std::optional<SnapshotId> id) { return id ? std::to_string(*id) : "null"; }

std::string AsJson(const CheckReport& report, bool deep) {
  std::vector<std::string> faults;
  faults.reserve(report.faults.size());
  for (const Fault& fault : report.faults) {
    faults.push_back(
        fmt::format("\n"
                    R"({{"severity":"{}","kind":"{}","file":{},"problem":{},"snapshots":{},)"
                    R"("newest_snapshot":{},"refs":{}}})",
                    ToString(fault.severity), ToString(fault.kind), JsonText(fault.file),
                    JsonText(fault.problem), fault.snapshots, JsonId(fault.newest_snapshot),
                    JsonTexts(fault.refs)));
  }
  return fmt::format(
      R"({{"table":{},"deep":{},"snapshots":{},"manifests":{},"files":{},"rows_read":{},)"
      R"("current_snapshot":{},"newest_whole_snapshot":{},"way_back":{},"not_checked":{},)"
      R"("faults":[{}]}})",
      JsonText(report.table), deep, report.snapshots, report.manifests, report.files,
      report.rows_read, JsonId(report.current_snapshot), JsonId(report.newest_whole_snapshot),
      JsonTexts(report.way_back), JsonTexts(report.not_checked), Join(faults, ","));
}

void PrintFindings(const CheckReport& report, Output& output) {
  output.Begin({{"severity"},
                {"kind"},
                {"file"},
                {"problem"},
                {"snapshots", true},
                {"newest_snapshot", true},
                {"refs"}});
  for (const Fault& fault : report.faults) {
    output.Row({std::string(ToString(fault.severity)), std::string(ToString(fault.kind)),
                AsUtf8(fault.file), AsUtf8(fault.problem), std::to_string(fault.snapshots),
                fault.newest_snapshot ? std::optional(JsonId(fault.newest_snapshot)) : std::nullopt,
                Join(fault.refs, " ")});
  }
  output.End();
}

std::vector<std::string> FaultLines(const CheckReport& report) {
  std::vector<std::string> lines;
  for (const Fault& fault : report.faults) {
    lines.push_back(fmt::format("{}: {}", ToString(fault.severity), fault.file));
    lines.push_back("  " + fault.problem);
    if (fault.newest_snapshot) {
      lines.push_back(fmt::format(
          "  in {} {}{}",
          fault.snapshots == 1 ? "snapshot" : Count(fault.snapshots, "snapshot") + ", up to",
          *fault.newest_snapshot, fault.refs.empty() ? "" : " (" + Join(fault.refs, ", ") + ')'));
    }
    lines.emplace_back();
  }
  return lines;
}

std::vector<std::string> Conclusion(const CheckReport& report, bool deep) {
  std::vector<std::string> lines = {fmt::format(
      "{}: {} in {}, {} and {}{}.", report.table,
      report.faults.empty() ? "no faults" : Count(std::ssize(report.faults), "fault"),
      Count(report.snapshots, "snapshot"), Count(report.manifests, "manifest"),
      Count(report.files, "file"), deep ? " with " + Count(report.rows_read, "row") : "")};
  for (const std::string& what : report.not_checked) lines.push_back("Not checked: " + what + '.');
  if (report.faults.empty() || report.snapshots == 0) return lines;

  if (!report.newest_whole_snapshot) {
    const bool is_damaged = report.faults[0].severity == Severity::kDamage;
    lines.emplace_back(is_damaged ? "No snapshot is whole. Restore the damaged files from a backup."
                                  : "No snapshot could be shown to be whole.");
  } else {
    const bool is_current = report.newest_whole_snapshot == report.current_snapshot;
    lines.push_back(fmt::format("The newest whole snapshot is {}{}.", *report.newest_whole_snapshot,
                                is_current ? ", the current one" : ""));
  }
  if (!report.way_back.empty())
    lines.emplace_back("If the files cannot be restored, this goes back, without later changes:");
  for (const std::string& statement : report.way_back) lines.push_back("  " + statement + ';');
  return lines;
}

int RunCheck(const CheckArguments& arguments, Context& context) {
  const bool deep = arguments.options.deep;
  const CheckReport report = [&] {
    const Interruptible interruptible(context.session);
    return CheckTable(context.session, arguments.table, arguments.options, context.output);
  }();
  if (context.format == Format::kJson) {
    std::cout << AsJson(report, deep) << '\n';
  } else if (context.format != Format::kTable) {
    PrintFindings(report, context.output);
    for (const std::string& line : Conclusion(report, deep)) context.output.Status(Shown(line));
  } else {
    for (const auto& lines : {FaultLines(report), Conclusion(report, deep)}) {
      for (const std::string& line : lines) std::cout << Shown(line) << '\n';
    }
  }
  if (!std::cout.flush()) throw Error(ErrorCode::kIo, "cannot write the result");
  return report.faults.empty() ? kDone : kFailed;
}

}  // namespace

Command CheckCommand() {
  const auto arguments = std::make_shared<CheckArguments>();
  return {"check",
          "Verify that a table's files are all there, and agree with its metadata",
          kCheckExamples,
          {{"table", &arguments->table, "TABLE", "Its name, or its folder or metadata file"},
           {"--deep", &arguments->options.deep, "",
            "Also read the rows, against their counts, bounds and partition values"}},
          [arguments](Context& context) { return RunCheck(*arguments, context); }};
}

}  // namespace bergy::cli
