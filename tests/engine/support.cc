#include "support.h"

#include <utility>

#include "base/text.h"

namespace bergy {
namespace {

std::string Csv(const Cells& cells) {
  Lines fields;
  for (const std::optional<std::string>& cell : cells) {
    const bool needs_quotes =
        cell && (cell->empty() || cell->find_first_of(",\"\r\n") != std::string::npos);
    fields.push_back(needs_quotes ? Quote(*cell, '"') : cell.value_or(""));
  }
  return Join(fields, ",");
}

}  // namespace

class TestSession::Recorder final : public Output {
 public:
  explicit Recorder(TestSession& owner) : owner_(owner) {}

  void Statement(std::string_view /*text*/) override {
    rows.clear();
    owner_.header_.clear();
    owner_.messages_.clear();
  }

  void Begin(const std::vector<ResultColumn>& columns) override {
    Cells names;
    for (const ResultColumn& column : columns) names.emplace_back(column.name);
    owner_.header_ = Csv(names);
  }

  void Status(const std::string& message) override { owner_.messages_.push_back(message); }
  CellFormat format() const override { return CellFormat::kText; }
  void Row(Cells cells) override { rows.push_back(Csv(cells)); }
  void End() override {}

  Lines rows;

 private:
  TestSession& owner_;
};

TestSession::TestSession(Properties configuration) : TestSession("", std::move(configuration)) {}

TestSession::TestSession(const std::string& warehouse, Properties configuration)
    : warehouse_(warehouse.empty() ? folder_.path() + "/warehouse" : warehouse),
      session_({warehouse_, std::move(configuration)}) {
  Run("SET TIME ZONE 'UTC'");
}

TestSession::TestSession(const SessionOptions& options)
    : warehouse_(options.warehouse.value()), session_(options) {
  Run("SET TIME ZONE 'UTC'");
}

Lines TestSession::Run(std::string_view script) {
  Recorder recorder(*this);
  session_.Execute(script, recorder);
  return std::move(recorder.rows);
}

std::string TestSession::Value(std::string_view script) {
  const Lines rows = Run(script);
  if (rows.size() != 1) throw Invalid("{} gave {}", script, Count(std::ssize(rows), "row"));
  return rows[0];
}

}  // namespace bergy
