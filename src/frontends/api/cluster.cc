#include "frontends/api/cluster.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "exec/procedures/procedure.h"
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

std::vector<ScanTask> TasksOf(Engine& engine, const std::string& query, const TableScan& scan) {
  if (scan.tasks) return *scan.tasks;
  const TableState table = WithSchema(scan.table, scan.schema_id);
  return PlanScan(table, table.metadata->FindSnapshot(scan.snapshot_id),
                  engine.Analyze(query, table.metadata->schema().fields).may, engine.workers())
      .tasks;
}

class ReadPlanner final : public Messages {
 public:
  ReadPlanner(Client& driver, int64_t count) : driver_(driver), count_(count) {}

  bool Take(sql::Statement& statement, const std::string& query) override {
    Engine& engine = statement.session.engine;
    const FrozenQuery frozen = engine.Freeze(query);
    if (frozen.tables.size() != 1 || !frozen.relations.empty() || !frozen.frames.empty() ||
        !statement.kept.files.empty())
      throw Unsupported("on a cluster, a read of anything but one table's rows is not supported");
    const TableScan& scan = frozen.tables[0];
    plan = {SqlName(scan.table), driver_.Freeze(query)};

    std::vector<ScanTask> tasks = TasksOf(engine, query, scan);
    int64_t total = 0;
    for (const ScanTask& task : tasks) total += task.data.file.size;
    ScanShare share{scan.table.metadata->uuid, scan.snapshot_id, scan.schema_id, query,
                    frozen.time_zone};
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
  int64_t count_;
};

class ScheduledRewriter final : public RemoteRewriter {
 public:
  ScheduledRewriter(const Scheduler& scheduler, sql::SessionState& session)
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
  sql::SessionState& session_;
};

sql::WriteTarget ParseTarget(sql::Statement& statement) {
  const sql::Name name = statement.in.DottedName("a table");
  statement.in.ExpectEnd();
  return statement.WritableTable(name);
}

}  // namespace

ReadPlan PlanRead(Client& driver, const std::string& query, const Parameters& parameters,
                  int64_t count) {
  RefuseTransaction(driver);
  const BoundScript script(query, parameters);
  if (sql::TokenStream(script.text(), 0).end() < script.text().size())
    throw Invalid("a read is one query");
  ReadPlanner planner(driver, std::max<int64_t>(count, 1));
  driver.session().Execute(script.text(), planner);
  return std::move(planner.plan);
}

std::shared_ptr<const Rows> ReadShare(Client& worker, const std::string& table,
                                      const std::string& task) {
  ScanShare share = ParseScanShare(task);
  std::shared_ptr<const Rows> rows;
  Messages out;
  WithTable(worker.session(), table, out, [&](sql::Statement& statement, const Table& loaded) {
    RequireSame(loaded, share.table_uuid);
    Engine& engine = statement.session.engine;
    if (engine.time_zone() != share.time_zone) engine.SetTimeZone(share.time_zone);
    engine.Attach(TableScan{loaded, share.snapshot_id, share.schema_id, std::move(share.tasks)});
    rows = worker.Freeze(share.query);
  });
  return rows;
}

WriteStart StartWrite(Client& driver, const std::string& target) {
  RefuseTransaction(driver);
  WriteStart start;
  Messages out;
  driver.session().Perform(target, out, [&](sql::Statement& statement) {
    const sql::WriteTarget table = ParseTarget(statement);
    start = {SqlName(table), table.metadata->uuid, IdOf(table.head()), table.metadata->spec().id};
  });
  return start;
}

std::string WriteShare(Client& worker, const std::string& table, const std::string& view) {
  std::string bytes;
  Messages out;
  const std::string text = fmt::format("{} BY NAME SELECT * FROM {}", table, Quote(view, '`'));
  worker.session().Perform(text, out, [&](sql::Statement& statement) {
    const Table target = statement.WritableTable(statement.in.DottedName("a table"));
    PendingFiles files(target.io);
    bytes = Serialize(WrittenShare{target.metadata->uuid, target.metadata->schema().id,
                                   sql::WriteInserted(statement, target, files)});
    files.Keep();
  });
  return bytes;
}

Reply CommitShares(Client& driver, const std::string& target, const WriteStart& start,
                   sql::InsertMode mode, const std::vector<std::string>& shares) {
  RefuseTransaction(driver);
  Messages out;
  std::optional<Error> failure;
  driver.session().Perform(target, out, [&](sql::Statement& statement) {
    const sql::WriteTarget table = ParseTarget(statement);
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
      if (mode == sql::InsertMode::kOverwritePartitions && now.spec().id != start.spec_id)
        throw Error(ErrorCode::kConflict, "the partitioning of {} has changed", table.FullName());
      for (const int32_t id : schema_ids) CheckStillFits(now.schema(id), now);
      sql::CommitInserted(statement, table, mode, std::move(added), files, start.snapshot_id);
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
  WithTable(worker.session(), table, out, [&](sql::Statement& statement, const Table& loaded) {
    bytes = Serialize(RewriteFiles(sql::HostOf(statement), statement.session.engine, loaded,
                                   ParseRewriteGroup(group)));
  });
  return bytes;
}

}  // namespace bergy::api
