// spark.catalog, whose requests come as relations.

#include "base/text.h"
#include "exec/ddl/cache.h"
#include "exec/ddl/catalog_answers.h"
#include "exec/session/handlers.h"
#include "frontends/connect/decode/decoder.h"
#include "spark/parser/types.h"
#include "spark/plan/build_relations.h"
#include "spark/types/table_types.h"

namespace bergy::connect {
namespace {

using Call = proto::Catalog;

bergy::Relation ValueColumn(Type::Kind kind, std::vector<Literal::List> rows) {
  return {{{{}, "value", {kind}}}, std::move(rows)};
}

bergy::Relation TextAnswer(const std::string& text) {
  return ValueColumn(Type::Kind::kString, {Literal::List{text}});
}

bergy::Relation FlagAnswer(bool flag) {
  return ValueColumn(Type::Kind::kBoolean, {Literal::List{Literal(flag)}});
}

bergy::Relation Perform(Decoder& decoder, plan::Command command) {
  if (!decoder.statement.only_describes)
    exec::Dispatch(decoder.statement, {std::move(command), {}, "this call of spark.catalog"});
  return ValueColumn(Type::Kind::kString, {});
}

// Beside a database, a name is not SQL.
template <typename Wire>
plan::Name NameIn(Decoder& decoder, const Wire& wire, const std::string& name) {
  if (!wire.has_db_name()) return decoder.TableName(name);
  plan::Name full = decoder.TableName(wire.db_name());
  full.parts.push_back(name);
  return full;
}

template <typename Wire>
bergy::Relation Listing(Decoder& decoder, const Wire& wire, plan::ShowAll::Kind kind) {
  plan::ShowAll show{kind};
  if constexpr (requires { wire.db_name(); }) {
    if (wire.has_db_name()) show.within = decoder.TableName(wire.db_name());
  }
  if (wire.has_pattern()) show.pattern = wire.pattern();
  return exec::CatalogListing(decoder.statement, show);
}

bergy::Relation DropTemporary(Decoder& decoder, const plan::Name& name) {
  const bool exists = decoder.statement.FindView(name) != nullptr;
  if (exists) Perform(decoder, plan::DropView{name});
  return FlagAnswer(exists);
}

template <typename Wire>
plan::CreateTable EmptyTable(Decoder& decoder, const Wire& wire) {
  if (!wire.has_schema() || wire.schema().struct_().fields().empty()) {
    throw Unsupported("createTable without a schema is not supported: Bergy makes Iceberg tables")
        .WithHint("to make one of files, read them and call saveAsTable");
  }
  plan::CreateTable table{decoder.TableName(wire.table_name())};
  const spark::DataType schema = TypeOf(wire.schema());
  for (const spark::DataType& type : schema.children) {
    const std::string& name = schema.names[table.columns.size()];
    std::optional<Field> field = spark::ToField(name, type);
    if (!field)
      throw Unsupported("column {} has type {}, which a table cannot hold", name, ToString(type));
    table.columns.push_back({{}, *std::move(field)});
  }
  Properties& properties = table.definition.properties;
  properties = {wire.options().begin(), wire.options().end()};
  table.definition.location = TakeOption(properties, "path").value_or(wire.path());
  // Ibis gives the source as an option.
  const std::string other = TakeOption(properties, "format").value_or("parquet");
  spark::ApplyProvider(Lower(wire.source().empty() ? other : wire.source()), properties);
  if constexpr (requires { wire.description(); }) {
    if (!wire.description().empty()) properties["comment"] = wire.description();
  }
  return table;
}

// The client keeps the request as the DataFrame of the new table, and so sends it again.
plan::Relation Created(Decoder& decoder, const proto::Relation& request, plan::CreateTable table) {
  const plan::Name name = table.name;
  const std::string key = fmt::format("{} {}", request.common().plan_id(), name.ToString());
  if (!decoder.statement.only_describes && !decoder.holdings.creations.contains(key)) {
    bergy::Relation empty;
    for (const plan::ColumnDefinition& column : table.columns)
      empty.columns.push_back(column.field);
    Perform(decoder, std::move(table));
    decoder.holdings.creations.insert(key);
    // The statement has already seen that there is no such table.
    return {plan::KnownRows{std::make_shared<bound::Query>(bound::RowsOf(std::move(empty)))}};
  }
  return {plan::Read{name}};
}

bergy::Relation AnswerTo(Decoder& decoder, const Call& call) {
  using Show = plan::ShowAll::Kind;
  using enum plan::Cache::Kind;
  exec::Statement& statement = decoder.statement;
  const auto database = [&](const auto& wire) { return decoder.TableName(wire.db_name()); };
  const auto table = [&](const auto& wire) { return decoder.TableName(wire.table_name()); };
  const auto table_in = [&](const auto& wire) { return NameIn(decoder, wire, wire.table_name()); };
  const auto function = [&](const auto& wire) {
    return NameIn(decoder, wire, wire.function_name());
  };
  switch (call.cat_type_case()) {
    case Call::kCurrentCatalog:
      return TextAnswer(statement.CurrentCatalog());
    case Call::kCurrentDatabase:
      return TextAnswer(plan::Name{statement.session.position.space}.ToString());
    case Call::kSetCurrentCatalog:
      return Perform(decoder, plan::Use{{{call.set_current_catalog().catalog_name()}}, true});
    case Call::kSetCurrentDatabase:
      return Perform(decoder, plan::Use{database(call.set_current_database())});
    case Call::kListCatalogs:
      return Listing(decoder, call.list_catalogs(), Show::kCatalogs);
    case Call::kListDatabases:
      return Listing(decoder, call.list_databases(), Show::kNamespaces);
    case Call::kListTables:
      return Listing(decoder, call.list_tables(), Show::kTables);
    case Call::kListFunctions:
      return Listing(decoder, call.list_functions(), Show::kFunctions);
    case Call::kListColumns:
      return exec::ColumnEntries(statement, table_in(call.list_columns()));
    case Call::kGetDatabase:
      return exec::NamespaceEntry(statement, database(call.get_database()));
    case Call::kGetTable:
      return exec::TableEntry(statement, table_in(call.get_table()));
    case Call::kGetFunction:
      return exec::FunctionEntry(statement, function(call.get_function()));
    case Call::kDatabaseExists:
      return FlagAnswer(exec::NamespaceExists(statement, database(call.database_exists())));
    case Call::kTableExists:
      return FlagAnswer(exec::TableOrViewExists(statement, table_in(call.table_exists())));
    case Call::kFunctionExists:
      return FlagAnswer(exec::FunctionExists(statement, function(call.function_exists())));
    case Call::kDropTempView:
      return DropTemporary(decoder, {{call.drop_temp_view().view_name()}});
    case Call::kDropGlobalTempView:
      return DropTemporary(decoder,
                           {{plan::kGlobalViews, call.drop_global_temp_view().view_name()}});
    case Call::kIsCached:
      return FlagAnswer(exec::IsCached(statement, table(call.is_cached())));
    case Call::kCacheTable:
      return Perform(decoder, plan::Cache{kKeep, table(call.cache_table())});
    case Call::kUncacheTable:
      return Perform(decoder, plan::Cache{kRelease, table(call.uncache_table())});
    case Call::kRefreshTable:
      return Perform(decoder, plan::Cache{kRefresh, table(call.refresh_table())});
    case Call::kClearCache:
      if (!statement.only_describes) decoder.holdings.ClearCache();
      return Perform(decoder, plan::Cache{kReleaseAll});
    case Call::kRefreshByPath:
      if (!statement.only_describes) statement.changed.insert(exec::kLooseFiles);
      return ValueColumn(Type::Kind::kString, {});
    case Call::kRecoverPartitions:
      throw Unsupported("recoverPartitions is not supported: Iceberg table {} lists its own files",
                        statement.ExistingTable(table(call.recover_partitions())).FullName())
          .WithHint("CALL system.add_files adds others")
          .As("NOT_SUPPORTED_COMMAND_FOR_V2_TABLE");
    default:
      throw Refused(call, call.cat_type_case());
  }
}

}  // namespace

plan::Relation DecodeCatalog(Decoder& decoder, const proto::Relation& request) {
  const Call& call = request.catalog();
  if (call.has_create_table())
    return Created(decoder, request, EmptyTable(decoder, call.create_table()));
  if (call.has_create_external_table())
    return Created(decoder, request, EmptyTable(decoder, call.create_external_table()));
  return {plan::KnownRows{std::make_shared<bound::Query>(bound::RowsOf(AnswerTo(decoder, call)))}};
}

}  // namespace bergy::connect
