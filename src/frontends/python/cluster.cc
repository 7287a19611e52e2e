#include "frontends/api/cluster.h"

#include "frontends/python/bindings.h"

namespace bergy::python {
namespace {

nb::bytes ToBytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

std::string FromBytes(nb::handle bytes) {
  const auto held = nb::cast<nb::bytes>(bytes);
  return {held.c_str(), held.size()};
}

// Python's exception becomes an Error, so that a rewrite with partial progress can go on.
template <typename Call>
auto Scheduling(const Call& call) {
  const nb::gil_scoped_acquire gil;
  try {
    return call();
  } catch (const nb::python_error& error) {
    throw Error(ErrorCode::kIo, "a task failed: {}", nb::str(error.value()).c_str());
  }
}

api::Scheduler SchedulerOf(nb::handle scheduler) {
  const auto start = [scheduler](const std::string& table, const std::vector<std::string>& groups) {
    Scheduling([&] {
      nb::list tasks;
      for (const std::string& group : groups) tasks.append(ToBytes(group));
      scheduler.attr("start")(table, tasks);
    });
  };
  const auto wait = [scheduler](size_t group) {
    return Scheduling([&] {
      const nb::object done = scheduler.attr("wait")(group);
      return done.is_none() ? std::nullopt : std::optional(FromBytes(done));
    });
  };
  return {start, wait};
}

nb::tuple PlanRead(ClientHandle& self, const std::vector<std::string>& table,
                   const api::Selection& selection, int64_t count) {
  api::Client& client = *self.client;
  api::ReadPlan plan =
      Interruptibly(client, [&] { return api::PlanRead(client, table, selection, count); });
  nb::list tasks;
  for (const api::ReadTask& task : plan.tasks)
    tasks.append(nb::make_tuple(ToBytes(task.bytes), task.size));
  return nb::make_tuple(plan.table, Wrap(std::move(plan.rows)), tasks);
}

nb::object ReadShare(ClientHandle& self, const std::string& table, const nb::bytes& task) {
  const std::string bytes = FromBytes(task);
  return Wrap(
      Interruptibly(*self.client, [&] { return api::ReadShare(*self.client, table, bytes); }));
}

nb::tuple StartWrite(ClientHandle& self, const std::string& target) {
  const api::WriteStart start =
      Interruptibly(*self.client, [&] { return api::StartWrite(*self.client, target); });
  return nb::make_tuple(start.table, start.uuid, start.snapshot_id, start.spec_id);
}

nb::bytes WriteShare(ClientHandle& self, const std::string& table, const std::string& view) {
  return ToBytes(
      Interruptibly(*self.client, [&] { return api::WriteShare(*self.client, table, view); }));
}

nb::tuple CommitShares(ClientHandle& self, const std::string& target, const nb::tuple& begun,
                       exec::InsertMode mode, const nb::list& written) {
  const api::WriteStart start{nb::cast<std::string>(begun[0]), nb::cast<std::string>(begun[1]),
                              nb::cast<std::optional<SnapshotId>>(begun[2]),
                              nb::cast<int32_t>(begun[3])};
  std::vector<std::string> shares;
  for (const nb::handle share : written) shares.push_back(FromBytes(share));
  return Wrap(Interruptibly(
      *self.client, [&] { return api::CommitShares(*self.client, target, start, mode, shares); }));
}

nb::tuple RewriteOn(ClientHandle& self, nb::handle scheduler, const std::string& call,
                    const Parameters& parameters) {
  return Wrap(Interruptibly(*self.client, [&] {
    return api::RewriteOn(SchedulerOf(scheduler), *self.client, call, parameters);
  }));
}

nb::bytes RewriteShare(ClientHandle& self, const std::string& table, const nb::bytes& group) {
  const std::string bytes = FromBytes(group);
  return ToBytes(
      Interruptibly(*self.client, [&] { return api::RewriteShare(*self.client, table, bytes); }));
}

}  // namespace

void BindCluster(nb::module_& module) {
  module.def("plan_read", PlanRead);
  module.def("read_share", ReadShare);
  module.def("start_write", StartWrite);
  module.def("write_share", WriteShare);
  module.def("commit_shares", CommitShares);
  module.def("rewrite_on", RewriteOn);
  module.def("rewrite_share", RewriteShare);
}

}  // namespace bergy::python
