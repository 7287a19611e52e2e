#include <array>

#include "exec/ddl/views.h"
#include "exec/tools/maintain.h"
#include "exec/tools/named_table.h"
#include "exec/tools/reports.h"
#include "frontends/api/table_calls.h"
#include "frontends/python/bindings.h"
#include "frontends/python/feeding.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/io/secrets.h"

namespace bergy::python {
namespace {

// The classes in bergy.errors, in the order of ErrorCode.
constexpr std::array kErrorNames = {"InvalidError",       "NotFoundError", "AlreadyExistsError",
                                    "UnsupportedError",   "CorruptError",  "StorageError",
                                    "ForbiddenError",     "ConflictError", "ConflictError",
                                    "CommitUnknownError", "CancelledError"};

// A damaged file can put any bytes in a message.
nb::object Text(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::object IfAny(std::string_view text) { return text.empty() ? nb::none() : Text(text); }

nb::object ToPython(const Error& thrown) {
  const Error error = MaskUrls(thrown);
  const char* name = kErrorNames.at(static_cast<size_t>(error.code()));
  return nb::module_::import_("bergy.errors")
      .attr(name)(Text(error.what()), Text(error.hint()), error.offset(), IfAny(error.condition()),
                  IfAny(error.sqlstate()));
}

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object exception = ToPython(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

// The parts of the name that any session knows the table by.
std::vector<std::string> Resolve(ClientHandle& self, const std::string& name) {
  std::vector<std::string> parts;
  api::Messages out;
  Interruptibly(*self.client, [&] {
    WithTable(self.client->session(), name, out,
              [&](exec::Statement&, const Table& table) { parts = NameOf(table).parts; });
  });
  return parts;
}

nb::list Maintain(ClientHandle& self, const MaintainOptions& options) {
  std::vector<MaintainReport> reports;
  api::Messages out;
  Interruptibly(*self.client, [&] {
    bergy::Maintain(self.client->session(), options, out,
                    [&](const MaintainReport& report) { reports.push_back(report); });
  });
  nb::list steps;
  for (const MaintainReport& report : reports) {
    if (report.failure) throw Error(*report.failure);
    for (const std::string& step : report.steps) steps.append(step);
  }
  return steps;
}

nb::list Advise(ClientHandle& self, const std::string& table,
                const std::optional<std::string>& queries) {
  api::Messages out;
  nb::list findings;
  for (const Finding& finding : Interruptibly(*self.client, [&] {
         return bergy::Advise(self.client->session(), table, queries, out);
       })) {
    findings.append(
        nb::make_tuple(finding.kind, finding.evidence, finding.sql, finding.is_for_a_job));
  }
  return findings;
}

nb::list Check(ClientHandle& self, const std::string& table, bool deep) {
  api::Messages out;
  const CheckReport report = Interruptibly(
      *self.client, [&] { return CheckTable(self.client->session(), table, {deep}, out); });
  nb::list faults;
  for (const Fault& fault : report.faults) {
    faults.append(nb::make_tuple(ToString(fault.severity), ToString(fault.kind), Text(fault.file),
                                 Text(fault.problem)));
  }
  return faults;
}

void BindParameter(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter")
      .def(nb::init<>())
      .def_static("boolean", [](bool value) { return Parameter(value); })
      .def_static("integer", [](int64_t value) { return Parameter(value); })
      .def_static("real", [](double value) { return Parameter(value); })
      .def_static("text", [](std::string_view text) { return Parameter(text); })
      .def_static("binary",
                  [](const nb::bytes& b) { return Parameter::Binary({b.c_str(), b.size()}); })
      .def_static("array", Parameter::Array)
      .def_static("map", Parameter::Map)
      .def("cast", &Parameter::As)
      .def("sql", &Parameter::sql);
}

// Python's form of a call that gives a Reply.
template <typename... Arguments>
auto Replying(api::Reply (*call)(api::Client&, Arguments...)) {
  return [call](ClientHandle& self, Arguments... arguments) {
    return Wrap(Interruptibly(*self.client, [&] { return call(*self.client, arguments...); }));
  };
}

void BindTableCalls(nb::module_& module) {
  using Text = std::optional<std::string>;
  nb::enum_<exec::InsertMode>(module, "InsertMode")
      .value("append", exec::InsertMode::kAppend)
      .value("overwrite", exec::InsertMode::kOverwrite)
      .value("overwrite_partitions", exec::InsertMode::kOverwritePartitions);
  nb::class_<api::Selection>(module, "Selection")
      .def(nb::init<std::vector<std::string>, Text, Parameters, Text, std::optional<Parameter>>(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none());
  nb::class_<api::NewRows>(module, "NewRows").def(nb::init<std::string, Properties>());
  module.def("scan", Replying(api::Scan));
  module.def("insert", Replying(api::Insert));
  module.def("replace", Replying(api::Replace));
  module.def("merge", Replying(api::Merge));
  module.def("delete", Replying(api::Delete));
}

void BindClient(nb::module_& module) {
  nb::class_<ClientHandle>(module, "Client")
      .def_static(
          "open",
          [](const std::optional<std::string>& warehouse, const Properties& properties) {
            const Unlocked unlocked;
            return ClientHandle{FreedUnlocked(FreedByMaker(
                std::make_shared<api::Client>(ConnectOptions{warehouse, properties})))};
          },
          nb::arg("warehouse").none(), nb::arg("properties"))
      .def("warehouse",
           [](const ClientHandle& self) { return WarehouseToName(self.client->state().catalogs); })
      .def("sql",
           [](ClientHandle& self, const std::string& script, const Parameters& parameters) {
             return Wrap(
                 Interruptibly(*self.client, [&] { return self.client->Sql(script, parameters); }));
           })
      .def("register",
           [](ClientHandle& self, const std::string& name, const nb::capsule& stream, bool hold) {
             ArrowArrayStream* const rows = StreamIn(stream);
             const Unlocked unlocked;
             if (hold) return self.client->Register(name, rows, true);
             ArrowArrayStream fed = Feeding(rows, self.client.get());
             self.client->Register(name, &fed, false);
           })
      .def("is_fed_here", [](const ClientHandle& self) { return IsFeeding(self.client.get()); })
      .def("forget",
           [](ClientHandle& self, const std::string& name) {
             const Unlocked unlocked;
             self.client->state().views.erase(name);
           })
      .def("in_transaction",
           [](const ClientHandle& self) { return self.client->session().InTransaction(); })
      .def_prop_rw(
          "autocommit", [](const ClientHandle& self) { return self.client->state().autocommits; },
          [](ClientHandle& self, bool value) { self.client->state().autocommits = value; })
      .def("interrupt", [](ClientHandle& self) { self.client->Interrupt(); })
      .def("resolve", Resolve)
      .def(
          "maintain",
          [](ClientHandle& self, const std::string& table, bool dry_run,
             std::optional<int64_t> keep_ms) { return Maintain(self, {table, dry_run, keep_ms}); },
          nb::arg("table"), nb::arg("dry_run"), nb::arg("keep_ms").none())
      .def("advise", Advise, nb::arg("table"), nb::arg("queries").none())
      .def("check", Check);
}

}  // namespace
}  // namespace bergy::python

NB_MODULE(_native, module) {
  using namespace bergy::python;
  module.attr("version") = BERGY_VERSION;
  // A connection that a daemon thread or a traceback still holds at exit is no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(Translate);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    const Unlocked unlocked;
    StopFeeding();
  }));
  module.def("mask_secrets", [](const nb::bytes& sql) {
    const std::string masked = bergy::MaskSecrets({sql.c_str(), sql.size()});
    return nb::bytes(masked.data(), masked.size());
  });
  BindParameter(module);
  BindRows(module);
  BindClient(module);
  BindTableCalls(module);
  BindCluster(module);
}
