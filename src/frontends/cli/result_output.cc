#include "frontends/cli/result_output.h"

#include <optional>

#include "base/text.h"
#include "duck/export/result_file.h"
#include "exec/files/overwrite_guard.h"
#include "frontends/cli/command.h"
#include "iceberg/io/draft_file.h"

namespace bergy::cli {
namespace {

// Which result is the last is known only at the end, so each takes the place of the one before.
class ResultOutput final : public Output {
 public:
  ResultOutput(const std::string& file, Session& session, Output& messages)
      : format_(ResultFormat::OfFile(file)), file_(file), messages_(messages) {
    session.Perform(messages, [&](exec::Statement& statement) {
      exec::RequireNoTableFile(statement, file, format_.is_parquet());
      draft_.emplace(statement.session.catalogs.io(), file);
    });
  }

  bool Take(exec::Statement& statement, const bound::Query& query) override {
    draft_->files().Discard();
    rows_ = format_.Write(statement.session.engine, query, draft_->files(), draft_->location());
    return true;
  }

  void Publish() {
    if (!rows_) throw Invalid("{} was not written, as no statement gave a result", file_);
    draft_->Publish();
    Status(fmt::format("Wrote {} to {}", Count(*rows_, "row"), file_));
  }

  void Statement(std::string_view text) override { messages_.Statement(text); }
  void Status(const std::string& message) override { messages_.Status(message); }
  void Progress(std::string_view activity, int64_t done, int64_t total) override {
    messages_.Progress(activity, done, total);
  }

  // Every result is taken whole, so no rows come this way.
  CellFormat format() const override { return CellFormat::kText; }
  void Begin(const std::vector<ResultColumn>& /*columns*/) override {}
  void Row(Cells /*cells*/) override {}
  void End() override {}

 private:
  const ResultFormat format_;
  const std::string& file_;
  Output& messages_;
  std::optional<DraftFile> draft_;
  std::optional<int64_t> rows_;
};

}  // namespace

void ExecuteInto(const std::string& file, Session& session, const std::string& script,
                 Output& messages) {
  ResultOutput output(file, session, messages);
  Interruptible::Check();
  session.Execute(script, output);
  Interruptible::Check();
  if (!session.InTransaction()) output.Publish();
}

}  // namespace bergy::cli
