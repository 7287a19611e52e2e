// Functions of the session, and of where rows come from.

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "spark/analyzer/functions/calls.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

template <Kind As>
Expr Now(const Invocation& call) {
  const Expr now = bound::ConstantOf(call.analyzer.env.Now(), DataType{Kind::kInstant});
  return bound::ConstantOf(call.analyzer.Evaluate(bound::Cast(now, {As})), DataType{As});
}

Expr CurrentTime(const Invocation& call) {
  Analyzer& analyzer = call.analyzer;
  const Literal digits = call.size() == 0
                             ? kMicroDigits
                             : analyzer.Constant(bound::Cast(call[0], {Kind::kInt}), "a precision");
  if (digits.is_null() || digits.integer() < 0 || digits.integer() > kMicroDigits) {
    throw Invalid("the precision of a time must be from 0 to {}", kMicroDigits)
        .As("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE");
  }
  const DataType type = TimeOf(static_cast<int>(digits.integer()));
  const int64_t time = FloorMod(analyzer.zone().ToLocal(analyzer.env.Now()), kMicrosPerDay);
  return bound::ConstantOf(TruncateTime(time, type), type);
}

Expr User(const Invocation& /*call*/) {
  const passwd* account = getpwuid(geteuid());
  return bound::Text(account != nullptr ? account->pw_name : std::to_string(geteuid()));
}

// A table's rows have the name of their file. It is empty where no table is read.
Expr InputFile(const Invocation& call) {
  const Scope* scope = call.site.columns;
  const bool has_name = call.name == "input_file_name";
  if (scope == nullptr || scope->all().empty()) return has_name ? bound::Text("") : bound::Long(-1);
  if (!has_name) throw Unsupported("{} is not supported for the rows of a table", call.name);
  std::vector<Expr> files;
  for (const Attribute& each : scope->all()) {
    if (each.role == Attribute::Role::kMetadata && each.column.name == "_file")
      files.push_back(bound::Ref(each.column));
  }
  if (files.size() == 1) return files[0];
  throw Unsupported(
      "input_file_name is supported only where FROM names one Iceberg table, or for spark.read")
      .WithHint("select the table's column _file");
}

// clang-format off
constexpr auto kSessionForms = std::to_array<CallForm>({
    {"current_timestamp now", 0, 0, Now<Kind::kInstant>},
    {"current_date curdate", 0, 0, Now<Kind::kDate>},
    {"current_time", 0, 1, CurrentTime},
    {"localtimestamp", 0, 0, Now<Kind::kLocal>},
    {"unix_timestamp", 0, 0, [](const Invocation& call) { return call.analyzer.Call("unix_seconds", {Now<Kind::kInstant>(call)}); }},
    {"current_user session_user user", 0, 0, User},
    {"current_catalog", 0, 0, [](const Invocation& call) { return bound::Text(call.analyzer.env.CurrentCatalog()); }},
    {"current_database current_schema", 0, 0, [](const Invocation& call) { return bound::Text(call.analyzer.env.CurrentNamespace()); }},
    {"input_file_name input_file_block_start input_file_block_length", 0, 0, InputFile},
    {"spark_partition_id", 0, 0, [](const Invocation& /*call*/) { return bound::Int(0); }},
});
// clang-format on

}  // namespace

std::span<const CallForm> SessionForms() { return kSessionForms; }

}  // namespace bergy::spark
