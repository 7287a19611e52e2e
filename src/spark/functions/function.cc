#include "spark/functions/function.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/scanner.h"
#include "spark/functions/batch.h"
#include "spark/functions/groups.h"
#include "spark/functions/signature.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

constexpr std::string_view kUnexpectedType = "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE";

struct Index {
  std::vector<const Function*> functions;
  std::unordered_map<std::string_view, std::vector<size_t>> by_name;
};

// For a function that gives a time, and works in microseconds.
void RefuseLosingNanoseconds(const Binding& call) {
  const Kind result = call.result.kind;
  if ((result != Kind::kLocal && result != Kind::kInstant) || call.name == "date_trunc") return;
  for (size_t i = 0; i < call.types.size(); ++i) {
    if (call.given[i].type.is_nanoseconds() && !call.types[i].is_nanoseconds()) {
      throw Unsupported("{} is not supported for nanoseconds", call.name)
          .WithHint("CAST the value AS TIMESTAMP to drop them");
    }
  }
}

// Spark's condition for arguments that fit none of a function's signatures, the nearest of which
// missed in this way.
std::string_view ConditionOf(Fit nearest, const Binding& call) {
  if (nearest == Fit::kWrongCount) return "WRONG_NUM_ARGS.WITHOUT_SUGGESTION";
  constexpr std::string_view kOperators = " + - * / % & | ^ div mod pmod ";
  if (kOperators.find(fmt::format(" {} ", call.name)) != std::string_view::npos) {
    const DataType& a = call.given[0].type;
    const DataType& b = call.given.back().type;
    if ((call.name == "+" || call.name == "-") && (a.is_datetime() || b.is_datetime()) &&
        (call.name == "-" || a.kind == Kind::kDate || b.kind == Kind::kDate))
      return kUnexpectedType;
    return Wider(a, b) ? "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE"
                       : "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES";
  }
  if (nearest == Fit::kUnlikeTypes) return "DATATYPE_MISMATCH.DATA_DIFF_TYPES";
  if (nearest != Fit::kUnlikeElements) return kUnexpectedType;
  if (call.given[0].type.kind == Kind::kArray) return "DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES";
  return call.given[1].type.kind == Kind::kMap ? "DATATYPE_MISMATCH.MAP_ZIP_WITH_DIFF_TYPES"
                                               : "DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES";
}

const Index& AllFunctions() {
  static const Index index = [] {
    Index all;
    for (const FunctionGroup& group : FunctionGroups()) {
      for (const Function& function : group.functions) {
        for (Scanner names{function.names}; !names.done(); names.Accept(" "))
          all.by_name[names.Until(" ")].push_back(all.functions.size());
        all.functions.push_back(&function);
      }
    }
    return all;
  }();
  return index;
}

}  // namespace

std::span<const FunctionGroup> FunctionGroups() {
  static const auto groups = std::to_array<FunctionGroup>({
      {"Arithmetic", Arithmetic()},
      {"Mathematics", Mathematics()},
      {"Mathematics", Bitmaps()},
      {"Conditions", Conditions()},
      {"Strings", Strings()},
      {"Strings", Formatting()},
      {"Strings", NumberFormats()},
      {"Strings", UnicodeFunctions()},
      {"Strings", Urls()},
      {"Patterns", Matching()},
      {"Encodings and hashes", Encodings()},
      {"Encodings and hashes", Ciphers()},
      {"Parts of dates", DateParts()},
      {"Date arithmetic", DateArithmetic()},
      {"Making and converting dates", DateConversions()},
      {"Arrays", Arrays()},
      {"Maps and structs", Maps()},
      {"JSON", JsonFunctions()},
      {"JSON", JsonRecords()},
      {"CSV and XML", CsvRecords()},
      {"CSV and XML", XmlRecords()},
      {"CSV and XML", XPaths()},
      {"Geometry and geography", SpatialFunctions()},
      {"Variants", VariantFunctions()},
      {"Iceberg's transforms", Transforms()},
      {"Generators", Generators()},
      {"Aggregates", AggregateParts()},
      {"Aggregates", Statistics()},
      {"Aggregates", Distributions()},
      {"Sketches", CountingSketches()},
      {"Sketches", FrequentItems()},
      {"Sketches", HllSketches()},
      {"Sketches", ThetaSketches()},
      {"Sketches", KllSketches()},
      {"The session and chance", Draws()},
      {"Windows of time", TimeWindows()},
  });
  return groups;
}

bool IsFunction(std::string_view name) { return AllFunctions().by_name.contains(name); }

const Function* FindFunction(std::string_view name) {
  const auto rows = AllFunctions().by_name.find(name);
  return rows == AllFunctions().by_name.end() ? nullptr : &FunctionAt(rows->second[0]);
}

const Function& FunctionAt(size_t index) { return *AllFunctions().functions.at(index); }

Literal Binding::RequiredConstant(size_t i) const {
  std::optional<Literal> value = Constant(i);
  if (!value) {
    throw Invalid("argument {} of {} must be a constant", i + 1, name)
        .As("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT");
  }
  return *std::move(value);
}

Error Binding::Mismatch() const {
  std::vector<std::string> names;
  for (const Argument& argument : given) names.push_back(ToString(argument.type));
  const std::string_view subject = !name.starts_with('_') ? name
                                   : name == "_case"      ? "CASE"
                                   : name == "_values"    ? "a column of VALUES"
                                   : name == "_subscript" ? "a subscript"
                                                          : "the function";
  return Invalid("{} is not supported for ({})", subject, Join(names, ", ")).As(kUnexpectedType);
}

Binding Bind(std::string_view name, std::span<const Argument> arguments) {
  Binding binding{name, arguments};
  const auto rows = AllFunctions().by_name.find(name);
  if (rows == AllFunctions().by_name.end())
    throw NotFound("function {} does not exist", name).As("UNRESOLVED_ROUTINE");
  std::vector<std::string> tried;
  Fit nearest = Fit::kWrongCount;
  for (const Coercion coercion : {Coercion::kNone, Coercion::kSparks, Coercion::kLoose}) {
    if (coercion == Coercion::kLoose && !in_stored_view) break;
    for (const size_t row : rows->second) {
      const Function& function = FunctionAt(row);
      for (Scanner all{function.signature}; !all.done(); all.Accept("; ")) {
        const std::string_view signature = all.Until(";");
        if (const Fit fit = MatchSignature(signature, coercion, binding); fit != Fit::kFits) {
          if (coercion != Coercion::kSparks) continue;
          nearest = std::max(nearest, fit);
          tried.push_back(fmt::format("({})", DescribeParameters(signature)));
          continue;
        }
        binding.function = row;
        binding.shortcut = function.shortcut;
        if (function.refine != nullptr) function.refine(binding);
        RefuseLosingNanoseconds(binding);
        if (function.nulls == Nulls::kAlsoOnError) binding.shortcut = {};
        return binding;
      }
    }
  }
  throw binding.Mismatch()
      .WithHint("it takes " + Join(tried, " or "))
      .As(ConditionOf(nearest, binding));
}

Literal Run(const Function& function, Call& call) {
  if (function.kernel.loop != nullptr) return RunOnBoxedRow(function, call);
  if (function.nulls != Nulls::kSeen && std::ranges::any_of(call.values, &Literal::is_null))
    return {};
  if (function.nulls != Nulls::kAlsoOnError) return function.run(call);
  try {
    return function.run(call);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalid) throw;
    return {};
  }
}

void RequireBuildable(Int128 size) {
  if (size > kLongestBuilt)
    throw Unsupported("a result of more than {} bytes or items is not supported", kLongestBuilt);
}

}  // namespace bergy::spark
