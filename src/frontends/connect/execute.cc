#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "frontends/connect/arrow_stream.h"
#include "frontends/connect/requests.h"
#include "iceberg/write/arrow_schema.h"
#include "spark/types/type_json.h"

namespace bergy::connect {
namespace {

using Response = proto::ExecutePlanResponse;

// What comes before the bytes of a field.
std::string HeadOf(uint32_t field, size_t size) {
  using Coded = google::protobuf::io::CodedOutputStream;
  std::array<uint8_t, 16> head{};
  uint8_t* end = Coded::WriteVarint32ToArray(field << 3 | 2, head.data());
  return {head.data(), Coded::WriteVarint64ToArray(size, end)};
}

// A client answers each reply with a call, so what can share a reply does.
class Replies {
 public:
  Replies(const ClientSession& session, const proto::ExecutePlanRequest& request,
          Operation& operation)
      : session_(session), id_(request.operation_id()), operation_(operation) {}

  void Send(Response reply) { operation_.Send(Encoded(std::move(reply))); }

  void SendRows(const api::Rows& rows) {
    const std::shared_ptr<api::Cursor> cursor = rows.Open();
    Response reply;
    Encode(RowTypeOf(rows.columns()), *reply.mutable_schema());
    int64_t sent = 0;
    while (const auto batch = cursor->Next(poll)) {
      SendBatch(std::exchange(reply, {}), batch, sent);
      sent += batch->num_rows();
      operation_.AwaitReader();
    }
    if (reply.has_schema())
      SendBatch(std::move(reply), CheckArrow(arrow::RecordBatch::MakeEmpty(rows.schema())), 0);
  }

  void Finish(const std::vector<Results::Metrics>& observed, const api::Poll& poll_metrics) {
    Response last;
    for (const auto& [name, frame, rows] : observed) {
      Response::ObservedMetrics& out = *last.add_observed_metrics();
      out.set_name(name);
      out.set_plan_id(static_cast<int64_t>(frame));
      const Literal::List row = rows->FirstRow(poll_metrics);
      for (const bound::Column& column : rows->columns()) {
        Encode(row.at(out.keys_size()), column.type, *out.add_values());
        out.add_keys(column.name);
      }
    }
    if (operation_.is_reattachable()) last.mutable_result_complete();
    operation_.Finish(Encoded(std::move(last)));
  }

  const api::Poll poll = [this] { operation_.Check(); };

 private:
  Message Encoded(Response reply) const {
    reply.set_operation_id(id_);
    reply.set_response_id(std::to_string(operation_.sent()));
    Message message;
    message.Add(session_.Stamped(std::move(reply)).SerializeAsString());
    return message;
  }

  // A field that comes twice is merged, so the batch's bytes follow the rest without being copied.
  void SendBatch(Response reply, const std::shared_ptr<arrow::RecordBatch>& batch, int64_t start) {
    reply.mutable_arrow_batch()->set_row_count(batch->num_rows());
    reply.mutable_arrow_batch()->set_start_offset(start);
    Message message = Encoded(std::move(reply));
    const Message data = ArrowStreamOf(batch->schema(), {batch});
    const std::string inner = HeadOf(Response::ArrowBatch::kDataFieldNumber, data.size);
    message.Add(HeadOf(Response::kArrowBatchFieldNumber, inner.size() + data.size) + inner);
    message.pieces.insert(message.pieces.end(), data.pieces.begin(), data.pieces.end());
    message.size += data.size;
    operation_.Send(std::move(message));
  }

  const ClientSession& session_;
  const std::string& id_;
  Operation& operation_;
};

// What a statement such as SHOW TABLES has given, as rows that the client keeps.
Response ResultOfSql(const api::Rows* rows) {
  Response reply;
  proto::LocalRelation& local =
      *reply.mutable_sql_command_result()->mutable_relation()->mutable_local_relation();
  local.set_schema(
      ToJson(RowTypeOf(rows != nullptr ? rows->columns() : std::vector<bound::Column>())));
  if (rows == nullptr) return reply;
  arrow::RecordBatchVector batches;
  const std::shared_ptr<api::Cursor> cursor = rows->Open();
  while (auto batch = cursor->Next(nullptr)) batches.push_back(std::move(batch));
  for (const Message data = ArrowStreamOf(rows->schema(), batches);
       const Piece& piece : data.pieces)
    local.mutable_data()->append(piece.bytes);
  return reply;
}

}  // namespace

void Execute(ClientSession& session, const proto::ExecutePlanRequest& request,
             const std::shared_ptr<Operation>& operation, Texts& texts) {
  const proto::Plan& plan = request.plan();
  Replies replies(session, request, *operation);
  if (plan.has_root()) {
    const Results results = session.Run(operation, texts, [&](Decoder& decoder) {
      decoder.statement.Answer(decoder.statement.analyzer.Query(decoder.Relation(plan.root())));
    });
    replies.SendRows(*results.rows);
    return replies.Finish(results.metrics, replies.poll);
  }
  if (!plan.has_command()) throw Refused(plan, plan.op_type_case());
  std::optional<Response> reply;
  const Results results = session.Run(
      operation, texts, [&](Decoder& decoder) { reply = RunCommand(decoder, plan.command()); });
  // PySpark keeps its own query if it is not given it back.
  const bool is_needless = reply && reply->has_sql_command_result() &&
                           request.client_type().starts_with("_SPARK_CONNECT_PYTHON");
  // From here on nothing is interrupted, since the command may have committed.
  if (!reply) reply = ResultOfSql(results.rows.get());
  if (reply->response_type_case() != Response::RESPONSE_TYPE_NOT_SET && !is_needless)
    replies.Send(*std::move(reply));
  Within("the command is done, but not its metrics",
         [&] { replies.Finish(results.metrics, nullptr); });
}

}  // namespace bergy::connect
