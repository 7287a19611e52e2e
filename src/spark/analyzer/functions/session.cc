// Functions of the session, and of chance.

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <numbers>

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

Expr Draw(const char* function, Kind kind) {
  return bound::Make(bound::Native{function, true}, {}, {.kind = kind, .nullable = false});
}

// The Box-Muller transform.
Expr Normal(const Invocation& call) {
  Analyzer& analyzer = call.analyzer;
  const auto real = [](double value) { return bound::ConstantOf(value, DataType{Kind::kDouble}); };
  const Expr above_zero = analyzer.Call("-", {real(1), Draw("random", Kind::kDouble)});
  const Expr radius =
      analyzer.Call("sqrt", {analyzer.Call("*", {real(-2), analyzer.Call("ln", {above_zero})})});
  const Expr angle =
      analyzer.Call("*", {real(2 * std::numbers::pi), Draw("random", Kind::kDouble)});
  return analyzer.Call("*", {radius, analyzer.Call("cos", {angle})});
}

// clang-format off
constexpr auto kForms = std::to_array<CallForm>({
    {"current_timestamp now", 0, 0, Now<Kind::kInstant>},
    {"current_date curdate", 0, 0, Now<Kind::kDate>},
    {"current_time", 0, 1, CurrentTime},
    {"localtimestamp", 0, 0, Now<Kind::kLocal>},
    {"unix_timestamp", 0, 0, [](const Invocation& call) { return call.analyzer.Call("unix_seconds", {Now<Kind::kInstant>(call)}); }},
    {"current_user session_user user", 0, 0, User},
    {"current_catalog", 0, 0, [](const Invocation& call) { return bound::Text(call.analyzer.env.CurrentCatalog()); }},
    {"current_database current_schema", 0, 0, [](const Invocation& call) { return bound::Text(call.analyzer.env.CurrentNamespace()); }},
    {"rand random", 0, 0, [](const Invocation& /*call*/) { return Draw("random", Kind::kDouble); }},
    {"randn", 0, 0, Normal},
    {"uuid", 0, 0, [](const Invocation& /*call*/) { return Draw("uuid", Kind::kString); }},
});
// clang-format on

}  // namespace

std::span<const CallForm> SessionForms() { return kForms; }

}  // namespace bergy::spark
