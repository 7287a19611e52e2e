#include "duck/explain/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <vector>

#include "base/text.h"
#include "duck/explain/users_names.h"

namespace bergy {
namespace {

using Json = nlohmann::ordered_json;
using Texts = std::vector<std::string>;

std::string Duration(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1000 * seconds) : fmt::format("{:.2f} s", seconds);
}

std::string NameOf(const Json& node) { return node.value("name", node.value("type", "STEP")); }

std::string Words(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name.substr(0, 1) + Lower(name.substr(1));
}

Texts ListOf(const Json& value) {
  return value.is_array() ? value.get<Texts>() : Texts{value.get<std::string>()};
}

double SecondsIn(const Json& node) {
  double seconds = node.value("timing", 0.0);
  if (!node.contains("children")) return seconds;
  for (const Json& child : node["children"]) seconds += SecondsIn(child);
  return seconds;
}

// An operator, after those below it.
struct Step {
  Texts lines;
  Texts columns;  // if they are known
};

class Describer {
 public:
  Describer(const Sources& sources, bool has_run, double seconds)
      : sources_(sources), has_run_(has_run), seconds_(seconds) {}

  Step Of(const Json& node) const {
    std::vector<Step> inputs;
    if (node.contains("children")) {
      for (const Json& child : node["children"]) inputs.push_back(Of(child));
    }
    const Texts given = inputs.empty() ? Texts() : inputs[0].columns;
    const Texts other = inputs.empty() ? Texts() : inputs.back().columns;
    std::string title = Words(NameOf(node));
    Step step{.columns = title == "Filter" ? given : Texts()};
    Texts details;
    const Json info = node.value("extra_info", Json::object());
    for (const auto& [key, value] : info.items()) {
      Texts parts = ListOf(value);
      if (key == "Table") {
        const AttachedTable& table = sources_.tables.at(std::stoul(parts[0]));
        title = "Scan " + table.scan.table.FullName();
        for (const ScanReport& report : table.reports) details.push_back(Skipping(report));
      } else if (key != "Estimated Cardinality" && !key.starts_with('_')) {
        for (std::string& part : parts) part = InUsersNames(part, sources_, given, other);
        std::erase(parts, "");
        if (key == "Projections" || key == "Groups" || key == "Aggregates")
          step.columns.insert(step.columns.end(), parts.begin(), parts.end());
        const std::string label = key == "Projections" ? "columns" : Lower(key);
        if (!parts.empty()) details.push_back(label + ": " + Join(parts, ", "));
      }
    }
    if (inputs.size() == 1 && IsPlumbing(node)) return {std::move(inputs[0].lines), step.columns};

    step.lines.push_back(title + Figures(node, info));
    for (const std::string& detail : details)
      step.lines.push_back((inputs.empty() ? "   " : "│  ") + detail);
    for (const Step& input : inputs) {
      const bool is_last = &input == &inputs.back();
      step.lines.push_back((is_last ? "└─ " : "├─ ") + input.lines[0]);
      for (const std::string& line : input.lines | std::views::drop(1))
        step.lines.push_back((is_last ? "   " : "│  ") + line);
    }
    return step;
  }

 private:
  // What a projection computes shows in the steps that use it.
  bool IsPlumbing(const Json& node) const {
    const std::string name = NameOf(node);
    return name == "RESULT_COLLECTOR" || name == "EXPLAIN_ANALYZE" ||
           (name == "PROJECTION" && node.value("timing", 0.0) <= seconds_ / 50);
  }

  std::string Figures(const Json& node, const Json& info) const {
    if (!has_run_) {
      const std::string rows = info.value("Estimated Cardinality", "0");
      return rows == "0" ? "" : fmt::format(" (rows: about {})", rows);
    }
    const double seconds = node.value("timing", 0.0);
    return fmt::format(" (rows: {}, time: {}, {:.0f}%)", node.value("intermediate_rows", int64_t{}),
                       Duration(seconds), seconds > 0 ? 100 * seconds / seconds_ : 0);
  }

  static std::string Skipping(const ScanReport& report) {
    const ReadCounts& read = report.read;
    std::string text = fmt::format("skipped: {} of {} files",
                                   report.data_files - report.data_files_read, report.data_files);
    if (read.row_groups > 0) {
      text += fmt::format(", {} of {} row groups", read.row_groups_skipped.load(),
                          read.row_groups.load());
    }
    if (read.pages > 0)
      text += fmt::format(", {} of {} pages", read.pages_skipped.load(), read.pages.load());
    if (const int64_t values = read.values_cached + read.values_decoded; values > 0)
      text += fmt::format("; from the cache: {}%", 100 * read.values_cached / values);
    return text + "; finding the files: " + Duration(report.planning.count());
  }

  const Sources& sources_;
  bool has_run_;
  double seconds_;  // of all the operators
};

}  // namespace

std::string DescribePlan(std::string_view json, bool has_run, const Sources& sources) {
  const Json whole = Json::parse(json);
  const Json& root = has_run ? whole.at("operator").at(0) : whole.at(0);
  const double work = SecondsIn(root);
  std::string text = Join(Describer(sources, has_run, work).Of(root).lines, "\n") + "\n";
  if (!has_run) return text;

  const auto seconds = [&](const char* part) {
    return whole.value(Json::json_pointer(fmt::format("/{}/total_time", part)), 0.0);
  };
  text += fmt::format("Took {}, of which {} to plan. Its steps took {} on all threads.\n",
                      Duration(seconds("query")),
                      Duration(seconds("planner") + seconds("optimizer")), Duration(work));
  for (const AttachedTable& table : sources.tables | std::views::reverse) {
    const std::string name = table.scan.table.FullName();
    if (table.reports.empty()) text += name + ": not read\n";
    for (const ScanReport& report : table.reports) {
      text += fmt::format("{}: read {} of {} manifests, {} of {} data files, {} delete files\n",
                          name, report.manifests_read, report.manifests,
                          report.data_files_read.load(), report.data_files, report.delete_files);
    }
  }
  return text;
}

}  // namespace bergy
