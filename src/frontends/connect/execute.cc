#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "frontends/connect/arrow_stream.h"
#include "frontends/connect/requests.h"
#include "iceberg/write/arrow_schema.h"
#include "spark/types/show.h"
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

  void SendText(const std::string& name, std::string text) {
    const auto array =
        CheckArrow(arrow::MakeArrayFromScalar(arrow::StringScalar(std::move(text)), 1));
    Response reply;
    Encode(spark::StructOf({name}, {{spark::Kind::kString}}), *reply.mutable_schema());
    const auto schema = arrow::schema({arrow::field(name, array->type())});
    SendBatch(std::move(reply), arrow::RecordBatch::Make(schema, 1, {array}), 0);
  }

  void Finish(const std::vector<Results::Metrics>& observed, const api::Poll& poll_metrics) {
    Response last;
    for (const auto& [name, frame, rows] : observed) {
      Response::ObservedMetrics& out = *last.add_observed_metrics();
      out.set_name(name);
      out.set_plan_id(static_cast<int64_t>(frame));
      const Literal::List row = rows->Values(poll_metrics).at(0);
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

template <typename Wire>
std::pair<const proto::Relation*, std::optional<spark::Show>> Shown(const Wire& wire,
                                                                    spark::Show::Form form) {
  const auto width = static_cast<size_t>(std::max(wire.truncate(), 0));
  return {&wire.input(), spark::Show{std::max(wire.num_rows(), 0), width, form}};
}

// The relation whose rows are wanted, and how they are to be shown, if as text.
std::pair<const proto::Relation*, std::optional<spark::Show>> Wanted(const proto::Relation& root) {
  using enum spark::Show::Form;
  if (root.has_html_string()) return Shown(root.html_string(), kHtml);
  if (!root.has_show_string()) return {&root, std::nullopt};
  return Shown(root.show_string(), root.show_string().vertical() ? kVertical : kTable);
}

void Query(ClientSession& session, const proto::Relation& root,
           const std::shared_ptr<Operation>& operation, Texts& texts, Replies& replies) {
  const auto [relation, show] = Wanted(root);
  std::optional<spark::Zone> zone;
  const Results results = session.Run(operation, texts, [&](Decoder& decoder) {
    bound::Query query = decoder.statement.analyzer.Query(decoder.Relation(*relation));
    if (show) query.rows = bound::First(query.rows, show->rows + 1);
    if (show) zone = decoder.statement.SessionZone();
    decoder.statement.Answer(query);
  });
  const api::Rows& rows = *results.rows;
  if (show) {
    replies.SendText(root.has_html_string() ? "html_string" : "show_string",
                     show->Text(RowTypeOf(rows.columns()), rows.Values(replies.poll), *zone));
  } else {
    replies.SendRows(rows);
  }
  replies.Finish(results.metrics, replies.poll);
}

}  // namespace

void Execute(ClientSession& session, const proto::ExecutePlanRequest& request,
             const std::shared_ptr<Operation>& operation, Texts& texts) {
  const proto::Plan& plan = request.plan();
  Replies replies(session, request, *operation);
  if (plan.has_root()) return Query(session, plan.root(), operation, texts, replies);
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
