#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "spark/functions/function.h"
#include "spark/types/date_pattern.h"

// What the functions of JSON, CSV and XML share.
namespace bergy::spark {

// The options of one call. Their names may be in any letter case, and, as in Spark, one that is not
// known has no effect. Bad values throw kInvalid.
class RecordFormat {
 public:
  // `options` is a map of strings, or null.
  RecordFormat(const Literal* options, const Zone& session);

  std::optional<std::string> Option(std::string_view name) const;
  bool Flag(std::string_view name, bool otherwise) const;

  // Throws kUnsupported if the option is given, with a value other than `usual`.
  void RefuseOption(std::string_view name, std::string_view usual = "") const;

  const Zone& zone() const { return zone_; }

  // A value of a primitive type, as Java reads it. Nothing if the text is no such value.
  std::optional<Literal> Read(std::string_view text, const DataType& type) const;
  std::string Write(const Literal& value, const DataType& type) const;

  // Whether a field of the result is for the text of a record that is malformed.
  bool KeepsMalformed(const DataType& record, size_t field) const;

  // The result for such a record, from what could be read of it. Throws under FAILFAST.
  Literal Malformed(Literal partial, const DataType& type, std::string_view text) const;

 private:
  const std::optional<DatePattern>& PatternFor(const DataType& type) const;
  std::optional<Literal> ReadTime(std::string_view text, const DataType& type) const;

  std::map<std::string, std::string> options_;
  Zone zone_;
  std::optional<DatePattern> date_;
  std::optional<DatePattern> instant_;
  std::optional<DatePattern> local_;
  std::string malformed_field_;
  bool fails_fast_ = false;
};

// The Format, a RecordFormat, that a call's constant options give.
template <typename Format>
const Format& FormatOf(Call& call, const Literal* options) {
  return call.Prepared("", [&](std::string_view) { return Format(options, call.zone); });
}

// Checks the options, if the call has an argument at `place`, and returns them.
std::optional<Literal> BindOptions(Binding& call, size_t place);

template <typename Format>
Format BindFormat(Binding& call, size_t place) {
  const std::optional<Literal> options = BindOptions(call, place);
  return Format(options ? &*options : nullptr, Zone());
}

// For a reader, whose second argument is a NULL of the type of its result.
void BindSchema(Binding& call, const RecordFormat& format, bool must_be_struct);

// For a schema_of function, whose first argument is a constant.
void RequireSample(const Binding& call);

template <typename Format>
void BindSample(Binding& call) {
  BindFormat<Format>(call, 1);
  RequireSample(call);
}

template <typename Format>
void BindStructWriter(Binding& call) {
  BindFormat<Format>(call, 1);
  if (call.types[0].kind != Kind::kStruct) throw call.Mismatch().WithHint("it takes a struct");
}

inline constexpr std::string_view kReaderSignature = "string, any, any? -> void";
inline constexpr std::string_view kWriterSignature = "any, any? -> string";
inline constexpr std::string_view kSampleSignature = "string!, any? -> string";

}  // namespace bergy::spark
