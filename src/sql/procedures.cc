#include <algorithm>
#include <functional>

#include "commit/commit.h"
#include "sql/handlers.h"
#include "util/calendar.h"
#include "util/text.h"

namespace bergy::sql {
namespace {

using enum Type::Kind;

// The values of a call by parameter name. An optional one that was not given is null.
using Arguments = std::map<std::string, Literal, std::less<>>;

struct Procedure {
  std::string name;
  std::vector<Field> parameters;  // after `table`, which every procedure has first
  Relation (*run)(const Table&, const Arguments&);
};

Field Required(std::string name, Type::Kind kind) { return {{}, std::move(name), {kind}, true}; }
Field Optional(std::string name, Type::Kind kind) { return {{}, std::move(name), {kind}}; }

// Points main at the snapshot that `choose` picks from the table as it is at the commit.
Relation MoveMain(const Table& table,
                  const std::function<SnapshotId(const TableMetadata&)>& choose) {
  std::optional<SnapshotId> previous;
  SnapshotId current = 0;
  CommitTo(table, {[&](const TableMetadata& base) {
             previous = IdOf(base.Head());
             current = choose(base);
             return previous == current ? Updates{}
                                        : Updates{MoveBranch(base, kMainBranch, current)};
           }});
  return {{Optional("previous_snapshot_id", kLong), Required("current_snapshot_id", kLong)},
          {{previous, current}}};
}

Relation RollbackToSnapshot(const Table& table, const Arguments& arguments) {
  return MoveMain(table, [&](const TableMetadata& base) {
    const Snapshot& target = base.snapshot(arguments.at("snapshot_id").integer());
    if (std::ranges::count(Ancestry(base, base.Head()), &target) == 0) {
      throw Invalid("cannot roll back to snapshot {}: it is not an ancestor of the current one",
                    target.id)
          .WithHint("set_current_snapshot takes any snapshot");
    }
    return target.id;
  });
}

Relation RollbackToTimestamp(const Table& table, const Arguments& arguments) {
  const int64_t micros = arguments.at("timestamp").integer();
  return MoveMain(table, [&](const TableMetadata& base) {
    for (const Snapshot* ancestor : Ancestry(base, base.Head())) {
      if (ancestor->timestamp_ms < FloorDiv<int64_t>(micros, 1000)) return ancestor->id;
    }
    throw NotFound("cannot roll back: no ancestor of the current snapshot is older than {} UTC",
                   FormatTimestamp(micros, ' '));
  });
}

Relation SetCurrentSnapshot(const Table& table, const Arguments& arguments) {
  const Literal& id = arguments.at("snapshot_id");
  const Literal& ref = arguments.at("ref");
  if (id.is_null() == ref.is_null())
    throw Invalid("set_current_snapshot takes either snapshot_id or ref");
  return MoveMain(table, [&](const TableMetadata& base) {
    if (ref.is_null()) return base.snapshot(id.integer()).id;
    if (base.Head(ref.bytes()) == nullptr)
      throw NotFound("the table has no branch or tag {}", ref.bytes());
    return base.Head(ref.bytes())->id;
  });
}

const std::vector<Procedure>& Procedures() {
  static const std::vector<Procedure> procedures = {
      {"rollback_to_snapshot", {Required("snapshot_id", kLong)}, RollbackToSnapshot},
      {"rollback_to_timestamp", {Required("timestamp", kTimestampTz)}, RollbackToTimestamp},
      {"set_current_snapshot",
       {Optional("snapshot_id", kLong), Optional("ref", kString)},
       SetCurrentSnapshot},
  };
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
  throw Unsupported("procedure {} does not exist, or is not supported", parts.back())
      .WithHint("the procedures are " + Join(known, ", "))
      .At(name.offset);
}

Arguments ParseArguments(Statement& statement, const Procedure& procedure) {
  Parser& in = statement.in;
  std::vector<Field> parameters = procedure.parameters;
  parameters.insert(parameters.begin(), Required("table", kString));
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Field::name);
  const std::string usage = fmt::format("{}({})", procedure.name, Join(names, ", "));

  Arguments arguments;
  bool any_named = false;
  in.Expect("(");
  while (!in.Accept(")")) {
    if (!arguments.empty()) in.Expect(",");
    const size_t start = in.offset();
    const Field* parameter = nullptr;
    if (in.At("=>", 1)) {
      any_named = true;
      const std::string name = in.Identifier();
      in.Take();
      parameter = FindChild(parameters, name);
      if (parameter == nullptr)
        throw Invalid("{} has no argument {}", usage, name)
            .WithHint(Suggestion(name, names))
            .At(start);
    } else if (any_named) {
      throw Invalid("an argument without a name cannot follow one with a name").At(start);
    } else if (arguments.size() == parameters.size()) {
      throw Invalid("too many arguments for {}", usage).At(start);
    } else {
      parameter = &parameters[arguments.size()];
    }
    const Expression value = statement.translator.Expr();
    if (!arguments
             .emplace(parameter->name,
                      Placed(start, [&] { return statement.Evaluate(value, parameter->type); }))
             .second) {
      throw Invalid("argument {} is given twice", parameter->name).At(start);
    }
  }
  in.ExpectEnd();
  for (const Field& parameter : parameters) {
    if (arguments[parameter.name].is_null() && parameter.required) {
      throw Invalid("{} needs a value for {}", usage, parameter.name);
    }
  }
  return arguments;
}

// The table that an argument names, which must be in the procedure's catalog.
Table TableArgument(Statement& statement, const Name& procedure, const std::string& text) {
  Name name{{}, procedure.offset};
  try {
    Parser in(text, 0);
    name.parts = in.DottedName().parts;
    in.ExpectEnd();
  } catch (const Error&) {
    throw Invalid("'{}' is not the name of a table", text);
  }
  CatalogRegistry& catalogs = statement.session.catalogs;
  const Position& position = statement.session.position;
  const std::string catalog = procedure.parts.size() == 3 ? procedure.parts[0] : position.catalog;
  if (!catalogs.Find(catalog))
    throw NotFound("catalog {} does not exist", catalog).At(procedure.offset);
  if (name.parts.size() > 2 && catalogs.Find(name.parts[0])) {
    if (name.parts[0] != catalog) throw Invalid("table {} is not in catalog {}", text, catalog);
    return statement.ExistingTable(name);
  }
  if (name.parts.size() == 1 && catalog == position.catalog) {
    name.parts.insert(name.parts.begin(), position.space.begin(), position.space.end());
  }
  name.parts.insert(name.parts.begin(), catalog);
  return statement.ExistingTable(name);
}

}  // namespace

void Call(Statement& statement) {
  const Name name = statement.in.DottedName("a procedure");
  const Procedure& procedure = FindProcedure(name);
  const Arguments arguments = ParseArguments(statement, procedure);
  statement.Show(
      procedure.run(TableArgument(statement, name, arguments.at("table").bytes()), arguments));
}

}  // namespace bergy::sql
