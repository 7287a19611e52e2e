// Runs each file in tests/sql in a session of its own. A statement ends with a semicolon at the end
// of a line, and must succeed unless it expects an error. The lines after it give its result:
//
//   --> 1,,""          a row as CSV, here 1, NULL and the empty string; all are listed, in order
//   --> (no rows)      the result is empty
//   --> $name          keeps the single value, for use as ${name} further down
//   --> columns: a,b   the result's column names
//   --> status: TEXT   a status message has TEXT
//   --> error: TEXT    it fails with TEXT in its message, in any letter case, and leaves no file
//   --> condition: NAME  it fails with Spark's condition NAME, and with its SQLSTATE
//   --> hint: TEXT      the error's hint has TEXT
//   --> at: TEXT       the error points at a place in the statement that starts with TEXT
//
// ${folder} is a scratch folder, and ${warehouse} lies within it. ${tables} is the location of the
// namespaces of catalog local, and ${file-count} is how many files they all hold by now.
//
// A script that has ${properties} runs once in each cell of the matrix, with that cell's table
// properties and ${format-version}. A line such as `-- matrix: format-version = 2 3` keeps a script
// to some values of an axis. Only such a line, or the use of ${file-format}, varies the file
// format.
//
// With $BERGY_TEST_CATALOG, that catalog is local. It must be empty, and each script leaves it so.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>

#include "base/text.h"
#include "borrowed_catalog.h"
#include "support.h"

namespace bergy {
namespace {

using Variables = std::map<std::string, std::string>;

struct Axis {
  std::string name;
  Lines values;
  Lines properties;  // that are set to the value
  Lines statements;  // a script varies along the axis if it has one of these; empty for all
};

std::vector<Axis> Axes() {
  return {
      {"format-version", {"1", "2", "3"}, {"format-version"}, {}},
      {"mode",
       {"copy-on-write", "merge-on-read"},
       {"write.delete.mode", "write.update.mode", "write.merge.mode"},
       {"DELETE FROM", "UPDATE ", "MERGE INTO", "TRUNCATE "}},
      {"file-format", {"parquet", "orc", "avro"}, {"write.format.default"}, {"${file-format}"}}};
}

struct Cell {
  std::string name;
  Lines properties;
  Variables variables;
};

Lines ValuesFor(const Axis& axis, const std::string& script) {
  const std::string opening = fmt::format("-- matrix: {} = ", axis.name);
  for (const std::string& line : Split(script, '\n')) {
    if (line.starts_with(opening)) return Split(line.substr(opening.size()), ' ');
  }
  const auto has = [&](const std::string& text) { return script.find(text) != std::string::npos; };
  const bool varies = has("${properties}") &&
                      (axis.statements.empty() || std::ranges::any_of(axis.statements, has));
  return varies ? axis.values : Lines();
}

std::vector<Cell> Matrix(const std::string& script) {
  std::vector<Cell> cells(1);
  for (const Axis& axis : Axes()) {
    std::vector<Cell> product;
    for (const std::string& value : ValuesFor(axis, script)) {
      for (Cell cell : cells) {
        cell.name += '_' + value;
        cell.variables[axis.name] = value;
        for (const std::string& key : axis.properties) {
          cell.properties.push_back(fmt::format("'{}'='{}'", key, value));
        }
        product.push_back(std::move(cell));
      }
    }
    if (!product.empty()) cells = std::move(product);
  }
  return cells;
}

struct ScriptStep {
  int line = 0;
  std::string sql;
  Lines expected;
};

std::vector<ScriptStep> Steps(const std::string& script) {
  std::vector<ScriptStep> steps;
  int number = 0;
  for (const std::string& line : Split(script, '\n')) {
    ++number;
    if (line.starts_with("-->")) {
      steps.at(steps.size() - 1).expected.push_back(line.substr(std::min<size_t>(4, line.size())));
    } else if (!Trim(line).empty() && !line.starts_with("--")) {
      if (steps.empty() || Trim(steps.back().sql).ends_with(';')) steps.push_back({number});
      steps.back().sql += line + '\n';
    }
  }
  return steps;
}

// Removes the line that starts with `label`, and returns the rest of it.
std::optional<std::string> Take(Lines& lines, std::string_view label) {
  const auto found =
      std::ranges::find_if(lines, [&](const std::string& line) { return line.starts_with(label); });
  if (found == lines.end()) return std::nullopt;
  std::string rest = found->substr(label.size());
  lines.erase(found);
  return rest;
}

bool Has(std::string_view text, std::string_view part) {
  return Lower(text).find(Lower(part)) != std::string::npos;
}

class ScriptTest : public testing::Test {
 public:
  ScriptTest(std::string path, std::string script, const Cell& cell)
      : path_(std::move(path)), script_(std::move(script)), variables_(cell.variables) {
    variables_["properties"] = Join(cell.properties, ", ");
    variables_["folder"] = folder_.path();
    variables_["warehouse"] = session_.warehouse();
    variables_["tables"] = outside_.tables().value_or("file://" + session_.warehouse() + "/local");
  }

  void TestBody() override {
    for (ScriptStep& step : Steps(script_)) {
      if (Has(step.sql, "${file-count}"))
        variables_["file-count"] = std::to_string(TableFiles().size());
      for (std::string& line : step.expected) line = Expand(line);
      const std::string sql = Expand(step.sql);
      const std::optional<std::string> error = Take(step.expected, "error: ");
      const std::optional<std::string> condition = Take(step.expected, "condition: ");
      const std::string fault = error || condition
                                    ? CheckError(sql, error.value_or(""), condition, step.expected)
                                    : CheckResult(sql, step.expected);
      if (!fault.empty()) ADD_FAILURE_AT(path_.c_str(), step.line) << sql << fault;
    }
  }

  void TearDown() override { outside_.GiveBack(); }

 private:
  std::string Expand(std::string text) const {
    for (const auto& [name, value] : variables_) {
      const std::string use = "${" + name + '}';
      for (size_t at = 0; (at = text.find(use, at)) != std::string::npos; at += value.size()) {
        text.replace(at, use.size(), value);
      }
    }
    return text;
  }

  Lines TableFiles() const {
    Lines files = folder_.Files();
    std::erase_if(files, [](const std::string& path) { return Has(path, "/catalog.db"); });
    std::ranges::move(outside_.Files(), std::back_inserter(files));
    return files;
  }

  // These return what is wrong, or nothing.
  std::string CheckResult(const std::string& sql, Lines expected) {
    Lines rows;
    try {
      rows = session_.Run(sql);
    } catch (const Error& error) {
      return fmt::format("failed: {}", error.what());
    }
    if (const auto header = Take(expected, "columns: "); header && header != session_.header()) {
      return "has the columns " + session_.header();
    }
    const std::string messages = Join(session_.messages(), "\n");
    if (const auto status = Take(expected, "status: "); status && !Has(messages, *status)) {
      return "said: " + messages;
    }
    if (expected.empty()) return "";
    if (expected[0].starts_with('$') && expected.size() == 1 && rows.size() == 1) {
      variables_[expected[0].substr(1)] = rows[0];
      return "";
    }
    const std::string actual = rows.empty() ? "(no rows)" : Join(rows, "\n");
    const std::string wanted = Join(expected, "\n");
    return actual == wanted ? "" : fmt::format("gave:\n{}\nand not:\n{}", actual, wanted);
  }

  std::string CheckError(const std::string& sql, const std::string& text,
                         const std::optional<std::string>& condition, Lines expected) {
    const Lines files = TableFiles();
    try {
      return "did not fail, and gave: " + Join(session_.Run(sql), "\n");
    } catch (const Error& error) {
      if (!Has(error.what(), text)) return fmt::format("failed otherwise: {}", error.what());
      if (condition && (error.condition() != *condition || error.sqlstate().empty()))
        return fmt::format("failed as {} ({}): {}", error.condition(), error.sqlstate(),
                           error.what());
      if (const auto hint = Take(expected, "hint: "); hint && !Has(error.hint(), *hint)) {
        return "has the hint: " + error.hint();
      }
      const std::string rest = sql.substr(error.offset().value_or(sql.size()));
      if (const auto place = Take(expected, "at: "); place && !rest.starts_with(*place)) {
        return "points at: " + rest;
      }
    }
    if (!expected.empty()) return "cannot both fail and give " + expected[0];
    return TableFiles() == files ? "" : "failed, but changed the files";
  }

  std::string path_;
  std::string script_;
  Variables variables_;
  BorrowedCatalog outside_;
  TempFolder folder_;
  TestSession session_{outside_.Options(folder_.path() + "/warehouse")};
};

bool RegisterScripts() {
  for (const auto& entry : std::filesystem::directory_iterator(BERGY_SOURCE_DIR "/tests/sql")) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".sql") continue;
    std::ifstream file(path);
    const std::string script(std::istreambuf_iterator<char>(file), {});
    for (const Cell& cell : Matrix(script)) {
      std::string name = path.stem().string() + cell.name;
      std::ranges::replace(name, '-', '_');
      testing::RegisterTest("Script", name.c_str(), nullptr, nullptr, path.c_str(), 1,
                            [=] { return new ScriptTest(path, script, cell); });
    }
  }
  return true;
}

[[maybe_unused]] const bool kRegistered = RegisterScripts();

}  // namespace
}  // namespace bergy
