#include "frontends/api/cluster.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "exec/tools/named_table.h"
#include "iceberg/commit/validation.h"
#include "upkeep/compact/remote_values.h"

namespace bergy::api {
namespace {

void RefuseTransaction(const Client& driver) {
  if (driver.session().InTransaction()) {
    throw Unsupported("work on a cluster is not supported inside a transaction")
        .WithHint("COMMIT or ROLLBACK first");
  }
}

void RequireSame(const Table& table, const std::string& uuid) {
  if (table.metadata->uuid == uuid) return;
  throw Error(ErrorCode::kConflict, "{} is not the table that the work was begun on",
              table.FullName())
      .WithHint("it was dropped and made again, or the workers reach another catalog");
}

std::vector<ScanTask> TasksOf(Engine& engine, const bound::Rel& rows, const bound::Filter* filter) {
  const TableScan& scan = *rows->If<bound::Scan>()->table;
  if (scan.tasks) return *scan.tasks;
  const TableState table = WithSchema(scan.table, scan.schema_id);
  const Predicate wanted =
      filter != nullptr ? engine.Analyze(rows, filter->condition, scan.columns()).may : Predicate();
  return PlanScan(table, table.metadata->FindSnapshot(scan.snapshot_id), wanted, engine.workers())
      .tasks;
}

ReadPlan Divide(Client& driver, exec::Statement& statement, const bound::Query& query,
                const Selection& selection, int64_t count) {
  Engine& engine = statement.session.engine;
  bound::Rel rows = query.rows;
  while (rows->If<bound::Project>() != nullptr) rows = rows->inputs[0];
  const auto* filter = rows->If<bound::Filter>();
  if (filter != nullptr) rows = rows->inputs[0];
  if (rows->If<bound::Scan>() == nullptr ||
      (filter != nullptr && filter->condition->has_subquery) || !statement.kept.files.empty())
    throw Unsupported("on a cluster, a read of anything but one table's rows is not supported");
  if (statement.used_definitions())
    throw Unsupported("on a cluster, variables and functions in SQL are not supported");
  const TableScan& scan = *rows->If<bound::Scan>()->table;
  ReadPlan plan{SqlName(scan.table), driver.Freeze(query)};

  std::vector<ScanTask> tasks = TasksOf(engine, rows, filter);
  int64_t total = 0;
  for (const ScanTask& task : tasks) total += task.data.file.size;
  ScanShare share{
      scan.table.metadata->uuid,   scan.snapshot_id,   scan.schema_id, selection.columns,
      SpelledCondition(selection), engine.time_zone(), statement.Now()};
  int64_t size = 0;
  for (ScanTask& task : tasks) {
    size += task.data.file.size;
    const bool is_last = &task == &tasks.back();
    share.tasks.push_back(std::move(task));
    if (size < total / count && !is_last) continue;
    plan.tasks.push_back({Serialize(share), std::exchange(size, 0)});
    share.tasks.clear();
  }
  return plan;
}

class ScheduledRewriter final : public RemoteRewriter {
 public:
  ScheduledRewriter(const Scheduler& scheduler, exec::SessionState& session)
      : scheduler_(scheduler), session_(session) {
    session_.rewriter = this;
  }

  ~ScheduledRewriter() override { session_.rewriter = nullptr; }

  void Start(const Table& table, const std::vector<RewriteGroup>& groups) override {
    std::vector<std::string> tasks;
    tasks.reserve(groups.size());
    for (const RewriteGroup& group : groups) tasks.push_back(Serialize(group));
    scheduler_.start(SqlName(table), tasks);
  }

  std::optional<RewrittenGroup> Wait(size_t group) override {
    const std::optional<std::string> bytes = scheduler_.wait(group);
    return bytes ? std::optional(ParseRewrittenGroup(*bytes)) : std::nullopt;
  }

 private:
  const Scheduler& scheduler_;
  exec::SessionState& session_;
};

}  // namespace

ReadPlan PlanRead(Client& driver, const std::vector<std::string>& table, const Selection& selection,
                  int64_t count) {
  RefuseTransaction(driver);
  ReadPlan plan;
  driver.Run([&](exec::Statement& statement) {
    plan = Divide(driver, statement, statement.analyzer.Query(QueryOf(statement, table, selection)),
                  selection, std::max<int64_t>(count, 1));
  });
  return plan;
}

std::shared_ptr<const Rows> ReadShare(Client& worker, const std::string& table,
                                      const std::string& task) {
  ScanShare share = ParseScanShare(task);
  std::shared_ptr<const Rows> rows;
  Messages out;
  WithTable(worker.session(), table, out, [&](exec::Statement& statement, const Table& loaded) {
    RequireSame(loaded, share.table_uuid);
    Engine& engine = statement.session.engine;
    if (engine.time_zone() != share.time_zone) engine.SetTimeZone(share.time_zone);
    statement.share = {loaded, share.snapshot_id, share.schema_id, std::move(share.tasks)};
    statement.kept.start =
        std::chrono::system_clock::time_point(std::chrono::microseconds(share.now));
    rows = worker.Freeze(statement.analyzer.Query(
        QueryOf(statement, NameOf(loaded).parts, {share.columns, share.condition})));
  });
  return rows;
}

WriteStart StartWrite(Client& driver, const std::string& target) {
  RefuseTransaction(driver);
  WriteStart start;
  Messages out;
  driver.session().Perform(out, [&](exec::Statement& statement) {
    const exec::WriteTarget table = statement.WritableTable(ParseName(target, "a table"));
    start = {SqlName(table), table.metadata->uuid, IdOf(table.head()), table.metadata->spec().id};
  });
  return start;
}

std::string WriteShare(Client& worker, const std::string& table, const std::string& view) {
  std::string bytes;
  Messages out;
  worker.session().Perform(out, [&](exec::Statement& statement) {
    const Table target = statement.WritableTable(ParseName(table, "a table"));
    PendingFiles files(target.io);
    bytes = Serialize(
        WrittenShare{target.metadata->uuid, target.metadata->schema().id,
                     exec::WriteInserted(statement, target, {plan::Read{{{view}}}}, files)});
    files.Keep();
  });
  return bytes;
}

Reply CommitShares(Client& driver, const std::string& target, const WriteStart& start,
                   exec::InsertMode mode, const std::vector<std::string>& shares) {
  RefuseTransaction(driver);
  Messages out;
  std::optional<Error> failure;
  driver.session().Perform(out, [&](exec::Statement& statement) {
    const exec::WriteTarget table = statement.WritableTable(ParseName(target, "a table"));
    RequireSame(table, start.uuid);
    PendingFiles files(table.io);
    std::vector<ContentFile> added;
    std::set<int32_t> schema_ids;
    for (const std::string& bytes : shares) {
      WrittenShare share = ParseWrittenShare(bytes);
      RequireSame(table, share.table_uuid);
      for (const ContentFile& file : share.files) files.Adopt(file.path);
      std::ranges::move(share.files, std::back_inserter(added));
      schema_ids.insert(share.schema_id);
    }
    // A conflict must not run this again: the files are gone by then.
    try {
      const TableMetadata& now = *table.metadata;
      if (mode == exec::InsertMode::kOverwritePartitions && now.spec().id != start.spec_id)
        throw Error(ErrorCode::kConflict, "the partitioning of {} has changed", table.FullName());
      for (const int32_t id : schema_ids) CheckStillFits(now.schema(id), now);
      exec::CommitInserted(statement, table, mode, std::move(added), files, start.snapshot_id);
    } catch (const Error& error) {
      failure = error;
    }
  });
  if (failure) throw Error(*failure);
  return std::move(out.reply);
}

Reply RewriteOn(const Scheduler& scheduler, Client& driver, const std::string& call,
                const Parameters& parameters) {
  const ScheduledRewriter rewriter(scheduler, driver.state());
  return driver.Sql(call, parameters);
}

std::string RewriteShare(Client& worker, const std::string& table, const std::string& group) {
  std::string bytes;
  Messages out;
  WithTable(worker.session(), table, out, [&](exec::Statement& statement, const Table& loaded) {
    bytes = Serialize(
        RewriteFiles(statement.host(), statement.session.engine, loaded, ParseRewriteGroup(group)));
  });
  return bytes;
}

}  // namespace bergy::api
