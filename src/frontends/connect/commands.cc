#include "base/random.h"
#include "exec/ddl/views.h"
#include "exec/session/handlers.h"
#include "frontends/connect/requests.h"

namespace bergy::connect {
namespace {

using Reply = proto::ExecutePlanResponse;

// A query is only checked, since the client sends it again for its rows.
std::optional<Reply> RunSql(Decoder& decoder, const proto::SqlCommand& command) {
  // Scala's client fills in the command's older fields, whose numbers are those of proto::SQL.
  proto::Relation older;
  if (!command.has_input() && !older.mutable_sql()->ParseFromString(command.SerializeAsString()))
    throw Invalid("the SQL command cannot be read");
  const proto::Relation& input = command.has_input() ? command.input() : older;
  exec::Statement& statement = decoder.statement;
  const plan::Statement parsed = decoder.Sql(input);
  const auto* query = std::get_if<plan::Relation>(&parsed.command);
  if (query == nullptr) {
    const auto* transact = std::get_if<plan::Transact>(&parsed.command);
    if (transact != nullptr && transact->step == plan::Transact::Step::kRollback) {
      for (const auto& [id, frame] : decoder.holdings.cached)
        statement.changed.insert(frame.rows->sources.begin(), frame.rows->sources.end());
    }
    exec::Dispatch(statement, parsed);
    const auto* cache = std::get_if<plan::Cache>(&parsed.command);
    if (cache != nullptr && cache->kind == plan::Cache::Kind::kReleaseAll)
      decoder.holdings.ClearCache();
    return std::nullopt;
  }
  statement.only_describes = true;
  statement.analyzer.Query(*query);
  Reply reply;
  *reply.mutable_sql_command_result()->mutable_relation() = input;
  return reply;
}

void CreateView(Decoder& decoder, const proto::CreateDataFrameViewCommand& command) {
  plan::Name name = decoder.TableName(command.name());
  if (name.parts.size() > 1) {
    throw Invalid("a temporary view's name has one part, unlike {}", name.ToString())
        .As("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS");
  }
  if (command.is_global()) name.parts.insert(name.parts.begin(), plan::kGlobalViews);
  exec::DefinePinnedView(decoder.statement, name, decoder.Relation(command.input()),
                         command.replace());
}

Reply Checkpoint(Decoder& decoder, const proto::CheckpointCommand& command) {
  const bound::Query query = decoder.statement.analyzer.Query(decoder.Relation(command.relation()));
  const std::string id = RandomUuid();
  const plan::LocalRows rows{decoder.statement.session.engine.Materialize(query),
                             RowTypeOf(query.columns)};
  decoder.holdings.checkpoints[id] = rows;
  Reply reply;
  reply.mutable_checkpoint_command_result()->mutable_relation()->set_relation_id(id);
  return reply;
}

}  // namespace

std::optional<Reply> RunCommand(Decoder& decoder, const proto::Command& command) {
  const auto write = [&](const auto& wire) {
    exec::Dispatch(decoder.statement, {decoder.Write(wire), {}, "this write"});
    return Reply();
  };
  switch (command.command_type_case()) {
    case proto::Command::kSqlCommand:
      return RunSql(decoder, command.sql_command());
    case proto::Command::kWriteOperation:
      return write(command.write_operation());
    case proto::Command::kWriteOperationV2:
      return write(command.write_operation_v2());
    case proto::Command::kMergeIntoTableCommand:
      return write(command.merge_into_table_command());
    case proto::Command::kCreateDataframeView:
      CreateView(decoder, command.create_dataframe_view());
      return Reply();
    case proto::Command::kRegisterFunction:
    case proto::Command::kRegisterTableFunction:
      RegisterPython(decoder, command);
      return Reply();
    case proto::Command::kCheckpointCommand:
      return Checkpoint(decoder, command.checkpoint_command());
    case proto::Command::kRemoveCachedRemoteRelationCommand:
      decoder.holdings.checkpoints.erase(
          command.remove_cached_remote_relation_command().relation().relation_id());
      return Reply();
    default:
      throw Refused(command, command.command_type_case());
  }
}

}  // namespace bergy::connect
