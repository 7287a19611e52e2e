#include "duck/explain.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <vector>

#include "base/text.h"
#include "duck/duck.h"
#include "spark/functions/function.h"
#include "spark/types/table_types.h"

namespace bergy {
namespace {

using Json = nlohmann::ordered_json;
using Texts = std::vector<std::string>;

constexpr std::string_view kOwnFunction = "bergy_";
constexpr std::string_view kDigits = "0123456789";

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

// Takes the characters that are among `set` off the start of `text`.
std::string_view Take(std::string_view& text, std::string_view set) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(taken.size());
  return taken;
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
        for (std::string& part : parts) part = InUsersNames(part, given);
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

  // A column is `name#1`, or `#1` for that one of the input. One of Bergy's functions may have the
  // place of what it does in Sources as its first argument.
  std::string InUsersNames(std::string_view text, const Texts& input) const {
    std::string out;
    Texts endings;  // of the brackets that are open
    while (!text.empty()) {
      if (text.starts_with(kOwnFunction)) {
        OpenCall(text, out, endings);
        continue;
      }
      const char next = text.front();
      const size_t length = next == '\'' ? std::max<size_t>(text.find('\'', 1) + 1, 1) : 1;
      const std::string_view taken = text.substr(0, length);
      text.remove_prefix(length);
      if (next == '(') endings.emplace_back();
      if (next == ')' && !endings.empty()) {
        out += endings.back();
        endings.pop_back();
      }
      const std::string_view number = next == '#' ? Take(text, kDigits) : "";
      if (number.empty()) {
        out += taken;
      } else if (out.empty() || out.back() == ' ' || out.back() == '(') {
        const auto place = static_cast<size_t>(ParseInteger(number).value_or(-1));
        out += place < input.size() ? input[place] : fmt::format("#{}", number);
      }
    }
    return out;
  }

  void OpenCall(std::string_view& text, std::string& out, Texts& endings) const {
    const std::string_view name = Take(text, "abcdefghijklmnopqrstuvwxyz_");
    std::string_view rest = text.substr(text.starts_with('(') ? 1 : text.size());
    const auto place = static_cast<size_t>(ParseInteger(Take(rest, kDigits)).value_or(-1));
    if (place >= sources_.expressions.size() ||
        !(rest.starts_with(", ") || rest.starts_with(')'))) {
      out += text.starts_with('(') ? name.substr(kOwnFunction.size()) : name;
      return;
    }
    text = rest.substr(rest.starts_with(')') ? 0 : 2);
    const bound::Node& node = *sources_.expressions[place];
    const auto* call = node.If<bound::Call>();
    const std::string_view names =
        call != nullptr ? spark::FunctionAt(call->function).names : "CAST";
    out.append(names.substr(0, names.find(' '))).append("(");
    endings.push_back(call != nullptr ? "" : " AS " + spark::ToSql(node.type));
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
