#include <unistd.h>

#include <array>
#include <chrono>
#include <iostream>
#include <thread>

#include "base/text.h"
#include "exec/tools/maintain.h"
#include "frontends/cli/command.h"
#include "frontends/cli/report.h"
#include "frontends/cli/terminal.h"
#include "iceberg/io/secrets.h"
#include "upkeep/amounts.h"

namespace bergy::cli {
namespace {

constexpr const char* kMaintainExamples =
    R"help(It does what is due, in order: deletes, data files, manifests, expiry and orphan files.
It is safe while others read and write. A DURATION is a whole number of s, m, h, d or w.

Examples:
  bergy maintain shop.orders --dry-run
  bergy maintain shop --keep-snapshots-for 30d
  bergy maintain --every 10m)help";

struct MaintainArguments {
  MaintainOptions maintain;
  std::optional<std::string> keep;
  std::optional<std::string> every;
};

constexpr auto kMeasures = std::to_array<std::pair<const char*, int64_t TableMeasures::*>>({
    {"data_files", &TableMeasures::data_files},
    {"delete_files", &TableMeasures::delete_files},
    {"manifests", &TableMeasures::manifests},
    {"snapshots", &TableMeasures::snapshots},
    {"data_bytes", &TableMeasures::bytes},
});

int64_t Millis(const std::string& option, const std::string& text) {
  constexpr std::string_view kUnits = "smhdw";
  constexpr auto kSeconds = std::to_array<int64_t>({1, 60, 3600, 86'400, 604'800});
  constexpr int64_t kLongest = int64_t{1000} * 365 * 86'400;
  const size_t unit = text.empty() ? std::string::npos : kUnits.find(text.back());
  const std::optional<int64_t> count = ParseInteger(text.substr(0, text.size() - 1));
  if (unit == std::string::npos || !count || count < 0 || count > kLongest / kSeconds[unit])
    throw WrongUsage{fmt::format("{}: '{}' is not a duration, such as 10m or 30d", option, text)};
  return *count * kSeconds[unit] * 1000;
}

void PrintText(const MaintainReport& report, bool dry_run) {
  const bool is_idle = report.steps.empty() && !report.failure;
  std::cout << Terminal(STDOUT_FILENO).Bold(Visible(report.table))
            << (report.failure ? ": failed\n"
                : is_idle      ? ": nothing is due\n"
                : dry_run      ? " would:\n"
                               : ":\n");
  for (const std::string& step : report.steps) std::cout << "  - " << step << '\n';
  if (is_idle || report.failure) return;
  std::cout << fmt::format("  {:<14}{:>10}{:>{}}\n", "", "before", dry_run ? "" : "after",
                           dry_run ? 0 : 10);
  for (const auto& [name, member] : kMeasures) {
    std::string line = fmt::format("  {:<14}", Join(Split(name, '_'), " "));
    for (const std::optional<TableMeasures>& measures : {report.before, report.after}) {
      if (!measures) continue;
      const int64_t value = (*measures).*member;
      line += fmt::format("{:>10}",
                          member == &TableMeasures::bytes ? Bytes(value) : std::to_string(value));
    }
    std::cout << line << '\n';
  }
}

void PrintRows(const std::vector<MaintainReport>& reports, Context& context) {
  std::vector<ResultColumn> columns = {{"table"}, {"steps"}, {"error"}};
  for (const auto& [name, member] : kMeasures) {
    for (const char* moment : {"before", "after"})
      columns.push_back({fmt::format("{}_{}", name, moment), true});
  }
  context.output.Begin(columns);
  for (const MaintainReport& report : reports) {
    std::vector<std::string> steps;
    for (const std::string& step : report.steps) steps.push_back(JsonString(step));
    Cells row = {context.Text(report.table), '[' + Join(steps, ",") + ']',
                 report.failure ? std::optional(context.Text(MaskUrls(report.failure->what())))
                                : std::nullopt};
    for (const auto& [name, member] : kMeasures) {
      for (const std::optional<TableMeasures>& measures : {report.before, report.after})
        row.push_back(measures ? std::optional(std::to_string((*measures).*member)) : std::nullopt);
    }
    context.output.Row(std::move(row));
  }
  context.output.End();
}

int RunOnce(const MaintainOptions& options, Context& context) {
  const Interruptible interruptible(context.session);
  std::vector<MaintainReport> reports;
  int status = kDone;
  Maintain(context.session, options, context.output, [&](const MaintainReport& report) {
    reports.push_back(report);
    if (context.format == Format::kTable) PrintText(report, options.dry_run);
    std::cout.flush();
    if (!report.failure) return;
    status = kFailed;
    std::cerr << Report(report.failure->Within(report.table));
  });
  if (context.format != Format::kTable) PrintRows(reports, context);
  if (reports.empty()) context.output.Status("There are no tables");
  return status;
}

int RunMaintain(MaintainArguments options, Context& context) {
  if (options.keep)
    options.maintain.keep_snapshots_ms = Millis("--keep-snapshots-for", *options.keep);
  const std::chrono::milliseconds period(options.every ? Millis("--every", *options.every) : 0);
  if (options.every && period.count() == 0) throw WrongUsage{"--every: it cannot be 0"};
  auto start = std::chrono::steady_clock::now();
  const int status = RunOnce(options.maintain, context);
  while (options.every) {
    Interruptible::Check();
    std::this_thread::sleep_until(start + period);
    start = std::chrono::steady_clock::now();
    try {
      RunOnce(options.maintain, context);
    } catch (const Error& error) {
      // The catalog may be back by the next round.
      if (error.code() == ErrorCode::kCancelled) throw;
      std::cerr << Report(error);
    }
  }
  return status;
}

}  // namespace

Command MaintainCommand() {
  const auto options = std::make_shared<MaintainArguments>();
  return {"maintain",
          "Do the upkeep that is due: compaction, expiry and the rest",
          kMaintainExamples,
          {{"target", &options->maintain.target, "TABLE|NAMESPACE",
            "Else every table of the current catalog"},
           {"--dry-run", &options->maintain.dry_run, "", "Say what is due, and change nothing"},
           {"--keep-snapshots-for", &options->keep, "DURATION",
            "Else 5d. A table that sets a longer retention keeps it"},
           {"--every", &options->every, "DURATION", "Run again at this interval, until stopped"}},
          [options](Context& context) { return RunMaintain(*options, context); }};
}

}  // namespace bergy::cli
