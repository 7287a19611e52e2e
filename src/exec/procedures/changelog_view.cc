// create_changelog_view. The view reads the table's `changes`, in a form of its own.

#include "exec/procedures/changelog_view.h"

#include "base/text.h"
#include "duck/scan/changelog.h"
#include "exec/ddl/views.h"
#include "iceberg/scan/snapshot_range.h"
#include "iceberg/spec/schema.h"
#include "spark/parser/grammar.h"

namespace bergy::exec {
namespace {

using enum Type::Kind;

std::vector<FieldId> Keys(const ProcedureCall& call, const Schema& schema) {
  if (call["identifier_columns"].is_null()) return schema.identifier_ids;
  std::vector<FieldId> keys;
  for (const Literal& given : call.List("identifier_columns")) {
    const std::string& name = given.bytes();
    const bool is_quoted = name.size() > 2 && name.starts_with('`') && name.ends_with('`');
    const ColumnName column = FindChild(schema.fields, name) != nullptr ? ColumnName{name}
                              : is_quoted ? ColumnName{name.substr(1, name.size() - 2)}
                                          : Split(name, '.');
    keys.push_back(ResolvePath(schema, column).back()->id);
  }
  return keys;
}

Relation CreateChangelogView(ProcedureCall& call) {
  const Table table = call.Target();
  const TableMetadata& metadata = *table.metadata;
  plan::Read changes{.name = plan::Name{call.TableName("table").parts},
                     .options = call.Map("options")};
  changes.name.parts.emplace_back("changes");
  SnapshotsIn(metadata, SnapshotRange::FromOptions(changes.options), metadata.Head());
  const std::vector<FieldId> keys = Keys(call, metadata.schema());
  const bool updates = call.Flag("compute_updates", !call["identifier_columns"].is_null());
  const bool net = call.Flag("net_changes");
  if (updates && net) throw Invalid("net_changes cannot be combined with update images");
  if (updates && keys.empty()) {
    throw Invalid("cannot compute updates: {} has no identifier fields", table.FullName())
        .WithHint("give identifier_columns");
  }
  const ChangelogForm form{net ? ChangelogForm::Rows::kNet : ChangelogForm::Rows::kChanged,
                           updates ? keys : std::vector<FieldId>()};
  form.AddTo(changes.options);
  TemporaryView view{std::make_shared<plan::Relation>(plan::Relation{std::move(changes)})};

  const std::optional<std::string> given = call.Text("changelog_view");
  const std::string usual = table.name.name + "_changes";
  const std::string name =
      given
          ? call.Parsing("changelog_view", [](TokenStream& in) { return in.Identifier("a view"); })
          : usual;
  DefineView(call.statement.session, name, std::move(view));
  return {{Required("changelog_view", kString)}, {{given.value_or(Quote(usual, '`'))}}};
}

}  // namespace

std::vector<Procedure> ChangelogProcedures() {
  return {{"create_changelog_view",
           {Required("table", kString), Optional("changelog_view", kString), OptionalMap("options"),
            Optional("compute_updates", kBoolean), OptionalList("identifier_columns", kString),
            Optional("net_changes", kBoolean)},
           CreateChangelogView}};
}

}  // namespace bergy::exec
