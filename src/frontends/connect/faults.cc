#include "frontends/connect/faults.h"

#include <google/protobuf/unknown_field_set.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace bergy::connect {
namespace {

// Clients refuse more than 8 KB of status, in which the text stands twice, and once escaped.
constexpr size_t kLongestStatusText = 1'200;

constexpr const char* kAnalysis = "org.apache.spark.sql.AnalysisException";
constexpr const char* kParse = "org.apache.spark.sql.catalyst.parser.ParseException";
constexpr const char* kArithmetic = "java.lang.ArithmeticException";
constexpr const char* kDateTime = "java.time.DateTimeException";
constexpr const char* kIllegalArgument = "java.lang.IllegalArgumentException";
constexpr const char* kRuntime = "org.apache.spark.SparkRuntimeException";

// By the start of a condition's name.
constexpr auto kClasses = std::to_array<std::pair<std::string_view, const char*>>({
    {"ARITHMETIC_OVERFLOW", kArithmetic},
    {"BINARY_ARITHMETIC_OVERFLOW", kArithmetic},
    {"CANNOT_PARSE_TIME", kDateTime},
    {"CAST_INVALID_INPUT", "java.lang.NumberFormatException"},
    {"CAST_OVERFLOW", kArithmetic},
    {"DATETIME_FIELD_OUT_OF_BOUNDS", kDateTime},
    {"DATETIME_OVERFLOW", kArithmetic},
    {"DIVIDE_BY_ZERO", kArithmetic},
    {"DUPLICATE_CLAUSES", kParse},
    {"INTERVAL_ARITHMETIC_OVERFLOW", kArithmetic},
    {"INTERVAL_DIVIDED_BY_ZERO", kArithmetic},
    {"INVALID_ARRAY_INDEX", "java.lang.ArrayIndexOutOfBoundsException"},
    {"INVALID_FORMAT", kIllegalArgument},
    {"INVALID_SET_SYNTAX", kParse},
    {"INVALID_SQL_SYNTAX", kParse},
    {"INVALID_TIMEZONE", kDateTime},
    {"INVALID_TYPED_LITERAL", kParse},
    {"INVALID_URL", kIllegalArgument},
    {"NUMERIC_VALUE_OUT_OF_RANGE", kArithmetic},
    {"PARSE_", kParse},
    {"PYTHON_EXCEPTION", "org.apache.spark.api.python.PythonException"},
    {"REMAINDER_BY_ZERO", kArithmetic},
    {"SCALAR_SUBQUERY_TOO_MANY_ROWS", "org.apache.spark.SparkException"},
    {"SQL_CONF_NOT_FOUND", "org.apache.spark.SparkNoSuchElementException"},
    {"UNSUPPORTED_DATATYPE", kParse},
    {"USER_RAISED_EXCEPTION", kRuntime},
});

// Scripts take an AnalysisException to mean that a table is not there yet, so a failure of storage
// or of a commit must not be one.
const char* ClassOf(const Error& error) {
  using enum ErrorCode;
  for (const auto& [start, name] : kClasses) {
    if (error.condition().starts_with(start)) return name;
  }
  if (error.sqlstate().starts_with("2")) return kRuntime;
  const ErrorCode code = error.code();
  if (code == kUnsupported && error.condition().empty())
    return "java.lang.UnsupportedOperationException";
  const bool is_of_statement =
      code == kInvalid || code == kNotFound || code == kAlreadyExists || code == kUnsupported;
  return is_of_statement ? kAnalysis : "org.apache.spark.SparkException";
}

// A path in a message may be any bytes, which a client would refuse to read.
std::string ValidUtf8(std::string_view text) {
  std::string valid;
  return icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())})
      .toUTF8String(valid);
}

// A message of Google's whose fields are all strings, or messages.
std::string Packed(std::initializer_list<std::pair<int, std::string_view>> fields) {
  google::protobuf::UnknownFieldSet set;
  for (const auto& [number, bytes] : fields) set.AddLengthDelimited(number, bytes);
  std::string packed;
  (void)set.SerializeToString(&packed);
  return packed;
}

}  // namespace

Thrown Thrown::Of(const std::exception_ptr& error, const Texts& texts) {
  try {
    std::rethrow_exception(error);
  } catch (const Error& thrown) {
    Error known = MaskUrls(thrown);
    if (known.code() == ErrorCode::kCancelled) known = std::move(known).As("OPERATION_CANCELED");
    std::string text = known.what();
    if (!known.condition().empty()) text = fmt::format("[{}] {}", known.condition(), text);
    if (!known.sqlstate().empty()) text += " SQLSTATE: " + known.sqlstate();
    text += '\n' + (known.offset() ? texts.ExcerptAt(*known.offset()) : "");
    if (!known.hint().empty()) text += "hint: " + known.hint();
    return {ClassOf(known), known.condition(), known.sqlstate(), ValidUtf8(Trim(text))};
  } catch (const std::exception& other) {
    return {"org.apache.spark.SparkException", "", "", ValidUtf8(MaskUrls(other.what()))};
  }
}

bool Thrown::is_long() const { return text.size() > kLongestStatusText; }

Fault Thrown::AsFault(const std::string& id) const {
  const std::string start(is_long() ? Utf8Prefix(text, kLongestStatusText / 4) : text);
  std::string info = Packed({{1, java_class}, {2, "org.apache.spark"}});
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) info += Packed({{3, Packed({{1, key}, {2, value}})}});
  };
  add("classes", '[' + JsonString(java_class) + ']');
  add("errorClass", condition);
  add("sqlState", sqlstate);
  add("errorId", id);
  const std::string detail = Packed({{1, "type.googleapis.com/google.rpc.ErrorInfo"}, {2, info}});
  const std::string code = {'\x08', kFaultCode};
  return {start, code + Packed({{2, start}, {3, detail}})};
}

void Thrown::Describe(proto::FetchErrorDetailsResponse& out) const {
  out.set_root_error_idx(0);
  proto::FetchErrorDetailsResponse::Error& error = *out.add_errors();
  error.add_error_type_hierarchy(java_class);
  error.set_message(text);
  if (!condition.empty()) error.mutable_spark_throwable()->set_error_class(condition);
  if (!sqlstate.empty()) error.mutable_spark_throwable()->set_sql_state(sqlstate);
}

}  // namespace bergy::connect
