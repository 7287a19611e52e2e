#include "exec/procedures/procedure.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "exec/procedures/changelog_view.h"
#include "exec/session/adoption.h"
#include "exec/session/handlers.h"

namespace bergy::exec {
namespace {

const std::vector<Procedure>& Procedures() {
  static const std::vector<Procedure> procedures = [] {
    std::vector<Procedure> all;
    for (const auto family : {HistoryProcedures, RewriteProcedures, CleanupProcedures,
                              ImportProcedures, ChangelogProcedures}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    return all;
  }();
  return procedures;
}

const Procedure& FindProcedure(const Name& name) {
  const std::vector<std::string>& parts = name.parts;
  if (parts.size() < 2 || parts.size() > 3 || Lower(parts[parts.size() - 2]) != "system") {
    throw NotFound("procedure {} does not exist", name.ToString())
        .WithHint("procedures are named CATALOG.system.NAME")
        .At(name.offset);
  }
  std::vector<std::string> known;
  for (const Procedure& procedure : Procedures()) {
    if (procedure.name == Lower(parts.back())) return procedure;
    known.push_back(procedure.name);
  }
  const std::string suggestion = Suggestion(parts.back(), known);
  throw Unsupported("procedure {} does not exist, or is not supported", parts.back())
      .WithHint(suggestion.empty() ? "the procedures are " + Join(known, ", ") : suggestion)
      .At(name.offset);
}

// The others only read the table, or make a new one.
std::optional<Name> TableToChange(const ProcedureCall& call, const Procedure& procedure) {
  for (const char* other : {"ancestors_of", "create_changelog_view", "migrate"}) {
    if (procedure.name == other) return std::nullopt;
  }
  return call.TableName("table");
}

}  // namespace

Field Required(std::string name, Type::Kind kind) { return {{}, std::move(name), {kind}, true}; }
Field Optional(std::string name, Type::Kind kind) { return {{}, std::move(name), {kind}}; }

Field OptionalList(std::string name, Type::Kind element) {
  return {{}, std::move(name), ListType({element})};
}

Field OptionalMap(std::string name) {
  return {{}, std::move(name), MapType({Type::Kind::kString}, {Type::Kind::kString})};
}

ProcedureCall::ProcedureCall(Statement& running, const plan::CallProcedure& call,
                             const Procedure& procedure)
    : statement(running), engine(running.session.engine), host(running.host()), name_(call.name) {
  Evaluate(call.arguments, procedure);
}

ProcedureCall::~ProcedureCall() { statement.out.Progress("", 0, 0); }

void ProcedureCall::Evaluate(const std::vector<plan::Expression>& arguments,
                             const Procedure& procedure) {
  const std::vector<Field>& parameters = procedure.parameters;
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Field::name);
  const std::string usage = fmt::format("{}({})", procedure.name, Join(names, ", "));

  bool any_named = false;
  for (const plan::Expression& argument : arguments) {
    const size_t start = argument.offset;
    const auto* named = argument.If<plan::NamedArgument>();
    const Field* parameter = nullptr;
    if (named != nullptr) {
      any_named = true;
      const std::string& name = named->name;
      parameter = FindChild(parameters, name);
      if (parameter == nullptr)
        throw Invalid("{} has no argument {}", usage, name)
            .WithHint(Suggestion(name, names))
            .At(start);
    } else if (any_named) {
      throw Invalid("an argument without a name cannot follow one with a name").At(start);
    } else if (values_.size() == parameters.size()) {
      throw Invalid("too many arguments for {}", usage).At(start);
    } else {
      parameter = &parameters[values_.size()];
    }
    const plan::Expression& value = named != nullptr ? argument.children[0] : argument;
    if (!values_.emplace(parameter->name, statement.ValueOf(value, parameter->type)).second) {
      throw Invalid("argument {} is given twice", parameter->name).At(start);
    }
  }
  for (const Field& parameter : parameters) {
    if (values_[parameter.name].is_null() && parameter.required) {
      throw Invalid("{} needs a value for {}", usage, parameter.name);
    }
  }
}

std::optional<std::string> ProcedureCall::Text(const std::string& parameter) const {
  const Literal& value = values_.at(parameter);
  return value.is_null() ? std::nullopt : std::optional(value.bytes());
}

std::optional<int64_t> ProcedureCall::Integer(const std::string& parameter) const {
  const Literal& value = values_.at(parameter);
  return value.is_null() ? std::nullopt : std::optional(value.integer());
}

bool ProcedureCall::Flag(const std::string& parameter, bool fallback) const {
  const Literal& value = values_.at(parameter);
  return value.is_null() ? fallback : value.boolean();
}

Literal::List ProcedureCall::List(const std::string& parameter) const {
  const Literal& value = values_.at(parameter);
  if (value.is_null()) return {};
  if (std::ranges::any_of(value.list(), &Literal::is_null)) {
    throw Invalid("argument {} cannot hold a NULL", parameter);
  }
  return value.list();
}

Properties ProcedureCall::Map(const std::string& parameter) const {
  const Literal::List items = List(parameter);
  Properties map;
  for (size_t i = 0; i < items.size(); i += 2) map[items[i].bytes()] = items[i + 1].bytes();
  return map;
}

Name ProcedureCall::TableName(const std::string& parameter) const {
  const std::string& text = values_.at(parameter).bytes();
  Name name{{}, name_.offset};
  try {
    TokenStream in(text, 0);
    name.parts = in.DottedName().parts;
    in.ExpectEnd();
  } catch (const Error&) {
    throw Invalid("'{}' is not the name of a table", text);
  }
  CatalogRegistry& catalogs = statement.session.catalogs;
  const Position& position = statement.session.position;
  const std::string catalog = name_.parts.size() == 3 ? name_.parts[0] : position.catalog;
  if (!catalogs.Find(catalog))
    throw NotFound("catalog {} does not exist", catalog).At(name_.offset);
  if (name.parts.size() > 2 && catalogs.Find(name.parts[0])) {
    if (name.parts[0] != catalog) throw Invalid("table {} is not in catalog {}", text, catalog);
    return name;
  }
  if (name.parts.size() == 1 && catalog == position.catalog) {
    name.parts.insert(name.parts.begin(), position.space.begin(), position.space.end());
  }
  name.parts.insert(name.parts.begin(), catalog);
  return name;
}

Table ProcedureCall::Target(const std::string& parameter) const {
  Table table = statement.ExistingTable(TableName(parameter));
  statement.changed.insert(table.metadata->uuid);
  return table;
}

void ProcedureCall::NoteSparkTuning(const std::vector<std::string>& parameters) const {
  for (const std::string& parameter : parameters) {
    if (!values_.at(parameter).is_null())
      host.Warn(parameter + " tunes Spark, and has no effect here");
  }
}

void Run(Statement& statement, const plan::CallProcedure& command) {
  const Procedure& procedure = FindProcedure(command.name);
  Relation result = [&] {
    ProcedureCall call(statement, command, procedure);
    if (const std::optional<Name> target = TableToChange(call, procedure))
      PrepareToChange(statement, statement.Identify(*target));
    return procedure.run(call);
  }();
  statement.Show(std::move(result));
}

}  // namespace bergy::exec
