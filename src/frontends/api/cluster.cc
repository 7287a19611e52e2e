#include "frontends/api/cluster.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "exec/tools/named_table.h"
#include "frontends/api/parameters.h"
#include "iceberg/commit/validation.h"
#include "spark/parser/token_stream.h"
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

class ReadPlanner final : public Messages {
 public:
  ReadPlanner(Client& driver, const std::string& text, int64_t count)
      : driver_(driver), text_(text), count_(count) {}

  bool Take(exec::Statement& statement, const bound::Query& query) override {
    Engine& engine = statement.session.engine;
    bool has_subquery = false;
    bound::Rel rows = query.rows;
    for (; rows->If<bound::Project>() != nullptr; rows = rows->inputs[0]) {
      for (const bound::Item& item : rows->If<bound::Project>()->items)
        has_subquery = has_subquery || item.value->has_subquery;
    }
    const auto* filter = rows->If<bound::Filter>();
    if (filter != nullptr) rows = rows->inputs[0];
    if (rows->If<bound::Scan>() == nullptr || has_subquery ||
        (filter != nullptr && filter->condition->has_subquery) || !statement.kept.files.empty())
      throw Unsupported("on a cluster, a read of anything but one table's rows is not supported");
    if (statement.used_definitions())
      throw Unsupported("on a cluster, variables and functions in SQL are not supported");
    const TableScan& scan = *rows->If<bound::Scan>()->table;
    plan = {SqlName(scan.table), driver_.Freeze(query)};

    std::vector<ScanTask> tasks = TasksOf(engine, rows, filter);
    int64_t total = 0;
    for (const ScanTask& task : tasks) total += task.data.file.size;
    ScanShare share{scan.table.metadata->uuid, scan.snapshot_id, scan.schema_id, text_,
                    engine.time_zone(),        statement.Now()};
    int64_t size = 0;
    for (ScanTask& task : tasks) {
      size += task.data.file.size;
      const bool is_last = &task == &tasks.back();
      share.tasks.push_back(std::move(task));
      if (size < total / count_ && !is_last) continue;
      plan.tasks.push_back({Serialize(share), std::exchange(size, 0)});
      share.tasks.clear();
    }
    return true;
  }

  ReadPlan plan;

 private:
  Client& driver_;
  const std::string& text_;
  int64_t count_;
};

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

ReadPlan PlanRead(Client& driver, const std::string& query, const Parameters& parameters,
                  int64_t count) {
  RefuseTransaction(driver);
  const spark::Arguments arguments = BindMarkers(query, parameters);
  const spark::TokenStream in(query, 0, &arguments);
  if (in.end() < query.size()) throw Invalid("a read is one query");
  const std::string for_workers = in.Kept(query);
  ReadPlanner planner(driver, for_workers, std::max<int64_t>(count, 1));
  driver.session().Execute(query, planner, &arguments);
  return std::move(planner.plan);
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
    rows = worker.Freeze(statement.analyzer.Query(statement.ParseQuery(share.query)));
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
