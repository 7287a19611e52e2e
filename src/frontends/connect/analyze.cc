// Questions about a plan, which do not run it.

#include <google/protobuf/text_format.h>

#include "base/text.h"
#include "exec/files/overwrite_guard.h"
#include "frontends/connect/requests.h"
#include "spark/parser/types.h"
#include "spark/types/table_types.h"
#include "spark/types/type_json.h"

namespace bergy::connect {
namespace {

using Question = proto::AnalyzePlanRequest;
using google::protobuf::FieldDescriptor;

constexpr const char* kSparkVersion = "4.1.0";

// Numbers the DataFrames in the order in which they come, and forgets where they were written.
void Renumber(google::protobuf::Message& message, std::map<int64_t, int64_t>& numbers) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->name() == "origin") {
      access.ClearField(&message, field);
    } else if (field->name() == "plan_id") {
      const auto number = numbers.try_emplace(access.GetInt64(message, field), numbers.size());
      access.SetInt64(&message, field, number.first->second);
    } else if (field->type() == FieldDescriptor::TYPE_MESSAGE && !field->is_repeated()) {
      Renumber(*access.MutableMessage(&message, field), numbers);
    } else if (field->type() == FieldDescriptor::TYPE_MESSAGE && !field->is_map()) {
      for (int i = 0; i < access.FieldSize(message, field); ++i)
        Renumber(*access.MutableRepeatedMessage(&message, field, i), numbers);
    }
  }
}

// The same for plans that were built by the same calls.
std::string ShapeOf(proto::Plan plan) {
  std::map<int64_t, int64_t> numbers;
  Renumber(plan, numbers);
  std::string text;
  (void)google::protobuf::TextFormat::PrintToString(plan, &text);
  return text;
}

std::string DdlOf(const spark::DataType& type) {
  if (type.kind != spark::Kind::kStruct) return ToSql(type);
  std::vector<std::string> fields;
  for (const spark::DataType& field : type.children) {
    fields.push_back(plan::Name{{type.names[fields.size()]}}.ToString() + ' ' + ToSql(field) +
                     (field.nullable ? "" : " NOT NULL"));
  }
  return Join(fields, ",");
}

// Only what the client sent, or a statement has given.
bool IsLocal(const proto::Relation& rows) {
  return rows.has_to_df() ? IsLocal(rows.to_df().input()) : rows.has_local_relation();
}

void Persist(Holdings& holdings, const Question::Persist& request) {
  if (holdings.FindCached(request.relation()) != nullptr) return;
  holdings.cached[request.relation().common().plan_id()] = {request.relation(),
                                                            request.storage_level()};
}

void Unpersist(Holdings& holdings, const proto::Relation& relation) {
  CachedFrame* cached = holdings.FindCached(relation);
  if (cached == nullptr) return;
  *cached->rows = {.is_wanted = false};
  holdings.cached.erase(relation.common().plan_id());
}

void Answer(Decoder& decoder, const Question& request, proto::AnalyzePlanResponse& out) {
  exec::Statement& statement = decoder.statement;
  statement.only_describes = true;
  const auto query = [&](const auto& question) {
    return statement.analyzer.Query(decoder.Relation(question.plan().root()));
  };
  switch (request.analyze_case()) {
    case Question::kSchema:
      return Encode(RowTypeOf(query(request.schema()).columns),
                    *out.mutable_schema()->mutable_schema());
    case Question::kExplain:
      return out.mutable_explain()->set_explain_string(
          "== Physical Plan ==\n" +
          statement.session.engine.Explain(query(request.explain()), false));
    case Question::kTreeString: {
      const int levels = request.tree_string().level();
      return out.mutable_tree_string()->set_tree_string(
          TreeOf(RowTypeOf(query(request.tree_string()).columns), levels > 0 ? levels : INT_MAX));
    }
    case Question::kIsLocal:
      query(request.is_local());
      return out.mutable_is_local()->set_is_local(IsLocal(request.is_local().plan().root()));
    case Question::kIsStreaming:
      query(request.is_streaming());
      return out.mutable_is_streaming()->set_is_streaming(false);
    case Question::kInputFiles:
      query(request.input_files());
      out.mutable_input_files();
      for (const std::string& file : exec::FilesRead(statement))
        out.mutable_input_files()->add_files(file);
      return;
    case Question::kSparkVersion:
      return out.mutable_spark_version()->set_version(kSparkVersion);
    case Question::kDdlParse:
      return Encode(spark::ParseSchema(request.ddl_parse().ddl_string()),
                    *out.mutable_ddl_parse()->mutable_parsed());
    case Question::kJsonToDdl:
      return out.mutable_json_to_ddl()->set_ddl_string(
          DdlOf(spark::ParseSchema(request.json_to_ddl().json_string())));
    case Question::kSameSemantics:
      return out.mutable_same_semantics()->set_result(
          ShapeOf(request.same_semantics().target_plan()) ==
          ShapeOf(request.same_semantics().other_plan()));
    case Question::kSemanticHash:
      return out.mutable_semantic_hash()->set_result(
          static_cast<int32_t>(std::hash<std::string>()(ShapeOf(request.semantic_hash().plan()))));
    case Question::kPersist:
      statement.analyzer.Query(decoder.Relation(request.persist().relation()));
      out.mutable_persist();
      return Persist(decoder.holdings, request.persist());
    case Question::kUnpersist:
      out.mutable_unpersist();
      return Unpersist(decoder.holdings, request.unpersist().relation());
    case Question::kGetStorageLevel: {
      proto::StorageLevel& level = *out.mutable_get_storage_level()->mutable_storage_level();
      level.set_replication(1);
      if (const CachedFrame* cached =
              decoder.holdings.FindCached(request.get_storage_level().relation()))
        level = cached->level;
      return;
    }
    default:
      throw Refused(request, request.analyze_case());
  }
}

}  // namespace

proto::AnalyzePlanResponse Analyze(ClientSession& session, const Question& request, Texts& texts) {
  proto::AnalyzePlanResponse reply;
  session.Run(nullptr, texts, [&](Decoder& decoder) { Answer(decoder, request, reply); });
  return reply;
}

}  // namespace bergy::connect
