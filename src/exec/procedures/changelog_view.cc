// create_changelog_view. The view is a query, in Spark's SQL, on the table's `changes`.

#include "exec/procedures/changelog_view.h"

#include <algorithm>

#include "base/text.h"
#include "exec/ddl/views.h"
#include "iceberg/scan/snapshot_range.h"
#include "iceberg/spec/schema.h"
#include "iceberg/spec/sql_spelling.h"
#include "spark/parser/grammar.h"

namespace bergy::exec {
namespace {

using enum Type::Kind;

std::string Quoted(const std::vector<std::string>& parts) {
  std::vector<std::string> quoted(parts.size());
  std::ranges::transform(parts, quoted.begin(), [](const auto& part) { return Quote(part, '`'); });
  return Join(quoted, ".");
}

bool HoldsFloats(const Type& type) {
  return type.is_floating() ||
         std::ranges::any_of(type.fields, [](const Field& each) { return HoldsFloats(each.type); });
}

// The table's columns, as lists in SQL.
struct Columns {
  explicit Columns(const Schema& schema) {
    std::vector<std::string> listed;
    std::vector<std::string> keys;
    for (const Field& column : schema.fields) {
      const std::string& name = listed.emplace_back(Quoted({column.name}));
      // Only their text tells 0.0 from -0.0, and the engine turns -0.0 into 0.0 in a bare key.
      keys.push_back(HoldsFloats(column.type) ? fmt::format("array({0}), string({0})", name)
                                              : name);
    }
    names = Join(listed, ", ");
    whole_row = Join(keys, ", ");
  }

  std::string names;
  std::string whole_row;  // equal only for rows that are the same
};

// Within a commit, each deleted row cancels one inserted row that is the same.
std::string WithoutCarryOvers(const Columns& columns, const std::string& changes) {
  return fmt::format(
      "SELECT {0}, _change_type, _change_ordinal, _commit_snapshot_id FROM ("
      "SELECT *, row_number() OVER (PARTITION BY {1}, _change_ordinal ORDER BY _change_type) AS "
      "`bergy place`, "
      "count_if(_change_type = 'DELETE') OVER same AS `bergy deletes`, "
      "count_if(_change_type = 'INSERT') OVER same AS `bergy inserts` "
      "FROM {2} WINDOW same AS (PARTITION BY {1}, _change_ordinal)) "
      "WHERE `bergy place` <= `bergy deletes` - `bergy inserts` OR `bergy place` > 2 * `bergy "
      "deletes`",
      columns.names, columns.whole_row, changes);
}

// Follows the balance of each row's inserts and deletes. What is left of it at the end is put down
// to the change with which it last left zero.
std::string NetChanges(const Columns& columns, const std::string& changes) {
  const std::string numbered = fmt::format(
      "SELECT *, if(_change_type = 'INSERT', 1, -1) AS `bergy step`, "
      "row_number() OVER (PARTITION BY {} ORDER BY _change_ordinal, _change_type) AS `bergy place` "
      "FROM {}",
      columns.whole_row, changes);
  const std::string balanced = fmt::format(
      "SELECT *, sum(`bergy step`) OVER (PARTITION BY {} ORDER BY `bergy place`) AS `bergy "
      "balance` FROM ({})",
      columns.whole_row, numbered);
  const std::string settled = fmt::format(
      "SELECT *, sum(`bergy step`) OVER same AS `bergy net`, "
      "max(if(`bergy balance` = 0, `bergy place`, 0)) OVER same AS `bergy settled` "
      "FROM ({}) WINDOW same AS (PARTITION BY {})",
      balanced, columns.whole_row);
  return fmt::format(
      "SELECT {}, if(`bergy net` > 0, 'INSERT', 'DELETE') AS _change_type, "
      "min(_change_ordinal) OVER same AS _change_ordinal, "
      "min_by(_commit_snapshot_id, `bergy place`) OVER same AS _commit_snapshot_id FROM ({}) "
      "WHERE `bergy place` - `bergy settled` BETWEEN 1 AND abs(`bergy net`) WINDOW same AS "
      "(PARTITION BY {})",
      columns.names, settled, columns.whole_row);
}

// A deleted and an inserted row of one commit that have the same keys are an update.
std::string WithUpdates(const Columns& columns, const std::string& keys,
                        const std::string& changes) {
  return fmt::format(
      "SELECT {}, CASE WHEN min(_change_type) OVER same = max(_change_type) OVER same THEN "
      "_change_type "
      "WHEN count(*) OVER same > 2 THEN raise_error({}) "
      "WHEN _change_type = 'DELETE' THEN 'UPDATE_BEFORE' ELSE 'UPDATE_AFTER' END AS _change_type, "
      "_change_ordinal, _commit_snapshot_id FROM ({}) WINDOW same AS (PARTITION BY {}, "
      "_change_ordinal)",
      columns.names, SqlString("cannot compute updates: several rows have the same " + keys),
      WithoutCarryOvers(columns, changes), keys);
}

std::string Keys(const ProcedureCall& call, const Schema& schema) {
  std::vector<std::string> keys;
  for (const Literal& given : call.List("identifier_columns")) {
    const std::string& name = given.bytes();
    const bool is_quoted = name.size() > 2 && name.starts_with('`') && name.ends_with('`');
    const ColumnName column = FindChild(schema.fields, name) != nullptr ? ColumnName{name}
                              : is_quoted ? ColumnName{name.substr(1, name.size() - 2)}
                                          : Split(name, '.');
    keys.push_back(Quoted(Names(ResolvePath(schema, column))));
  }
  if (call["identifier_columns"].is_null()) {
    for (const FieldId id : schema.identifier_ids)
      keys.push_back(Quoted(Names(FindPath(schema.fields, id))));
  }
  return Join(keys, ", ");
}

std::string ChangesOf(const ProcedureCall& call) {
  std::vector<std::string> options;
  for (const auto& [key, value] : call.Map("options"))
    options.push_back(SqlString(key) + " = " + SqlString(value));
  return Quoted(call.TableName("table").parts) + ".changes" +
         (options.empty() ? "" : " WITH (" + Join(options, ", ") + ')');
}

Relation CreateChangelogView(ProcedureCall& call) {
  const Table table = call.Target();
  const TableMetadata& metadata = *table.metadata;
  SnapshotsIn(metadata, SnapshotRange::FromOptions(call.Map("options")), metadata.Head());
  const Columns columns(metadata.schema());
  const std::string keys = Keys(call, metadata.schema());
  const bool updates = call.Flag("compute_updates", !call["identifier_columns"].is_null());
  const bool net = call.Flag("net_changes");
  if (updates && net) throw Invalid("net_changes cannot be combined with update images");
  if (updates && keys.empty()) {
    throw Invalid("cannot compute updates: {} has no identifier fields", table.FullName())
        .WithHint("give identifier_columns");
  }
  const std::string changes = ChangesOf(call);
  const std::string query = updates ? WithUpdates(columns, keys, changes)
                            : net   ? NetChanges(columns, changes)
                                    : WithoutCarryOvers(columns, changes);
  TemporaryView view{
      std::make_shared<plan::Relation>(TokenStream::Whole(query, spark::ParseQuery))};

  const std::optional<std::string> given = call.Text("changelog_view");
  const std::string usual = table.name.name + "_changes";
  const std::string name =
      given
          ? call.Parsing("changelog_view", [](TokenStream& in) { return in.Identifier("a view"); })
          : usual;
  DefineView(call.statement.session, name, std::move(view));
  return {{Required("changelog_view", kString)}, {{given.value_or(Quoted({usual}))}}};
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
