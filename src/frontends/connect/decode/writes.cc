// df.write, df.writeTo and df.mergeInto.

#include "base/text.h"
#include "frontends/connect/decode/decoder.h"
#include "spark/parser/types.h"

namespace bergy::connect {
namespace {

using Save = proto::WriteOperation;
using WriteTo = proto::WriteOperationV2;

plan::SaveMode ModeOf(const Save& write) {
  switch (write.mode()) {
    case Save::SAVE_MODE_APPEND:
      return plan::SaveMode::kAppend;
    case Save::SAVE_MODE_OVERWRITE:
      return plan::SaveMode::kOverwrite;
    case Save::SAVE_MODE_IGNORE:
      return plan::SaveMode::kIgnore;
    default:
      return plan::SaveMode::kFail;
  }
}

ColumnName NameOf(const plan::Expression& column) {
  if (const auto* name = column.If<plan::Column>()) return name->parts;
  throw Invalid("a partition or an order must be of a column");
}

// It is spelled out for the parser, which knows the transforms and their limits.
Term TermOf(const plan::Expression& written) {
  const auto* call = written.If<plan::Call>();
  if (call == nullptr) return {NameOf(written)};
  std::vector<std::string> arguments;
  for (const plan::Expression& argument : written.children) {
    const auto* width = argument.If<plan::Constant>();
    arguments.push_back(width != nullptr && width->type.is_integral() && !width->value.is_null()
                            ? std::to_string(width->value.integer())
                            : plan::Name{NameOf(argument)}.ToString());
  }
  const std::string text = plan::Name{{call->name}}.ToString() + '(' + Join(arguments, ", ") + ')';
  try {
    return spark::TokenStream::Whole(text, spark::ParseTerm);
  } catch (Error& error) {
    throw std::move(error).At(written.offset);
  }
}

void AddOrder(Decoder& decoder, const Repeated<std::string>& columns, TableDefinition& table) {
  for (const plan::Expression& column : decoder.Columns(columns))
    table.order.push_back({Term{NameOf(column)}, false, true});
}

plan::CreateTable NewTable(plan::Target target, plan::Relation rows, const std::string& provider) {
  plan::CreateTable table{.name = std::move(target.name), .query = std::move(rows)};
  if (!provider.empty()) spark::ApplyProvider(Lower(provider), table.definition.properties);
  table.definition.location = TakeOption(target.options, "path").value_or("");
  table.write_options = std::move(target.options);
  return table;
}

plan::CreateTable SavedTable(Decoder& decoder, const Save& write, plan::Target target,
                             plan::Relation rows) {
  using enum plan::Creation;
  plan::CreateTable table = NewTable(std::move(target), std::move(rows), write.source());
  const plan::SaveMode mode = ModeOf(write);
  table.may_append = mode == plan::SaveMode::kAppend;
  table.creation = mode == plan::SaveMode::kOverwrite ? kCreateOrReplace
                   : mode == plan::SaveMode::kIgnore  ? kIfNotExists
                                                      : kCreate;
  for (const plan::Expression& column : decoder.Columns(write.partitioning_columns()))
    table.definition.partitioning.push_back(TermOf(column));
  if (write.has_bucket_by()) {
    plan::Expression bucket =
        plan::Function("bucket", decoder.Columns(write.bucket_by().bucket_column_names()));
    if (bucket.children.size() > 1)
      throw Unsupported("buckets of several columns are not supported");
    bucket.children.push_back(
        {plan::Constant{write.bucket_by().num_buckets(), spark::DataType{spark::Kind::kInt}}});
    table.definition.partitioning.push_back(TermOf(bucket));
  }
  AddOrder(decoder, write.sort_column_names(), table.definition);
  AddOrder(decoder, write.clustering_columns(), table.definition);
  return table;
}

plan::MergeClause ClauseOf(Decoder& decoder, const proto::MergeAction& action,
                           plan::MergeClause::When when) {
  using enum plan::MergeClause::Action;
  using Types = proto::MergeAction;
  const Types::ActionType type = action.action_type();
  const bool copies =
      type == Types::ACTION_TYPE_INSERT_STAR || type == Types::ACTION_TYPE_UPDATE_STAR;
  const bool inserts = type == Types::ACTION_TYPE_INSERT || type == Types::ACTION_TYPE_INSERT_STAR;
  if (inserts != (when == plan::MergeClause::When::kNotMatched))
    throw Invalid(
        "a merge can only insert the rows that are not matched, and cannot insert others");
  plan::MergeClause clause{when,
                           {},
                           type == Types::ACTION_TYPE_DELETE ? kDelete
                           : copies                          ? kCopyAll
                                                             : kAssign};
  if (action.has_condition()) clause.condition = decoder.Expression(action.condition());
  for (const auto& each : action.assignments()) {
    const plan::Expression key = decoder.Expression(each.key());
    const auto* column = key.If<plan::Column>();
    if (column == nullptr) throw Invalid("a merge can assign only to a column").At(key.offset);
    clause.assignments.push_back(
        {plan::Name{column->parts, key.offset}, decoder.Expression(each.value())});
  }
  return clause;
}

}  // namespace

plan::Command Decoder::Write(const Save& write) {
  plan::Target target{.options = {write.options().begin(), write.options().end()}};
  plan::Relation rows = Relation(write.input());
  const plan::SaveMode mode = ModeOf(write);
  const std::string format = write.source().empty() ? "parquet" : Lower(write.source());
  const bool has_layout = write.has_bucket_by() || !write.sort_column_names().empty() ||
                          !write.clustering_columns().empty();
  if (!write.has_table() && format != "iceberg") {
    // As in Spark, clusterBy means nothing for bare files.
    if (write.has_bucket_by() || !write.sort_column_names().empty())
      throw Invalid("bucketBy and sortBy are for saveAsTable");
    plan::InsertDirectory files{.format = format,
                                .options = std::move(target.options),
                                .source = std::move(rows),
                                .mode = mode};
    if (write.has_path()) files.path = write.path();
    files.partitions = {write.partitioning_columns().begin(), write.partitioning_columns().end()};
    return files;
  }
  const bool goes_by_name = !write.has_table();
  if (goes_by_name) {
    const std::string path = TakeOption(target.options, "path").value_or(write.path());
    target.name = IcebergTable(*this, write.has_path() ? write.path() : path);
  } else {
    target.name = TableName(write.table().table_name());
  }
  const bool inserts =
      goes_by_name ? mode == plan::SaveMode::kOverwrite
                   : write.table().save_method() == Save::SaveTable::TABLE_SAVE_METHOD_INSERT_INTO;
  if (!inserts) return SavedTable(*this, write, std::move(target), std::move(rows));
  if (!goes_by_name && (has_layout || !write.partitioning_columns().empty()))
    throw Invalid("insertInto takes no partitionBy or bucketBy, since its table has those");
  return plan::Insert{.target = std::move(target),
                      .overwrites = mode == plan::SaveMode::kOverwrite,
                      .by_name = goes_by_name,
                      .source = std::move(rows)};
}

plan::Command Decoder::Write(const WriteTo& write) {
  plan::Target target{TableName(write.table_name())};
  target.options = {write.options().begin(), write.options().end()};
  plan::Relation rows = Relation(write.input());
  const WriteTo::Mode mode = write.mode();
  if (mode == WriteTo::MODE_CREATE || mode == WriteTo::MODE_REPLACE ||
      mode == WriteTo::MODE_CREATE_OR_REPLACE) {
    using enum plan::Creation;
    plan::CreateTable table = NewTable(std::move(target), std::move(rows), write.provider());
    table.creation = mode == WriteTo::MODE_CREATE    ? kCreate
                     : mode == WriteTo::MODE_REPLACE ? kReplace
                                                     : kCreateOrReplace;
    for (const auto& [key, value] : write.table_properties())
      table.definition.properties[key] = value;
    for (const plan::Expression& term : Expressions(write.partitioning_columns()))
      table.definition.partitioning.push_back(TermOf(term));
    AddOrder(*this, write.clustering_columns(), table.definition);
    return table;
  }
  plan::Insert insert{.target = std::move(target), .by_name = true, .source = std::move(rows)};
  if (mode == WriteTo::MODE_APPEND) return insert;
  const bool is_dynamic = mode == WriteTo::MODE_OVERWRITE_PARTITIONS;
  if (!is_dynamic && mode != WriteTo::MODE_OVERWRITE) throw Invalid("writeTo has no mode");
  TakeOption(insert.target.options, "overwrite-mode");
  insert.overwrites = is_dynamic || write.overwrite_condition().literal().boolean();
  if (insert.overwrites) {
    insert.target.options["overwrite-mode"] = is_dynamic ? "dynamic" : "static";
  } else {
    insert.replaced = Expression(write.overwrite_condition());
  }
  return insert;
}

plan::Command Decoder::Write(const proto::MergeIntoTableCommand& merge) {
  using enum plan::MergeClause::When;
  plan::Merge command{plan::Target{TableName(merge.target_table_name())}};
  command.source = Relation(merge.source_table_plan());
  command.condition = Expression(merge.merge_condition());
  command.evolves_schema = merge.with_schema_evolution();
  for (const auto& [actions, when] :
       {std::pair(&merge.match_actions(), kMatched),
        std::pair(&merge.not_matched_actions(), kNotMatched),
        std::pair(&merge.not_matched_by_source_actions(), kNotMatchedBySource)}) {
    for (const proto::Expression& action : *actions)
      command.clauses.push_back(ClauseOf(*this, action.merge_action(), when));
  }
  if (command.clauses.empty())
    throw Invalid("a merge needs something to do").As("NO_MERGE_ACTION_SPECIFIED");
  return command;
}

}  // namespace bergy::connect
