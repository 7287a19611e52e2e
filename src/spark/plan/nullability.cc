#include "spark/plan/nullability.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "spark/types/table_types.h"

namespace bergy::bound {
namespace {

using enum DataType::Kind;

std::unordered_set<std::string> Words(std::string_view text) {
  const std::vector<std::string> words = Split(text, ' ');
  return {words.begin(), words.end()};
}

bool IsNeverNull(const std::string& function) {
  static const auto names = Words(
      "array map hash xxhash64 isnan e pi current_timezone _next_rand _next_randn _next_uuid "
      "_next_randstr _randstr monotonically_increasing_id");
  return names.contains(function);
}

// These give NULL only for an argument that is NULL.
bool PassesNulls(const std::string& function) {
  static const auto names = Words(
      "+ - * & | ^ ~ << >> >>> shiftleft shiftright shiftrightunsigned negative positive abs pow "
      "power atan2 hypot concat upper ucase lower lcase length len char_length character_length "
      "octet_length bit_length ascii chr char initcap instr locate position lpad rpad trim ltrim "
      "rtrim repeat replace reverse space substr substring substring_index translate overlay "
      "soundex contains startswith endswith like ilike rlike regexp regexp_like regexp_replace "
      "regexp_extract split base64 hex md5 sha sha1 crc32 year quarter month day dayofmonth "
      "dayofweek dayofyear weekday weekofyear hour minute second date_add date_sub dateadd "
      "datediff date_diff add_months last_day date_format unix_date unix_seconds unix_millis "
      "unix_micros size cardinality array_size map_keys map_values map_entries sort_array "
      "array_distinct _order");
  return names.contains(function);
}

void ForbidNulls(DataType& type) {
  type.nullable = false;
  std::ranges::for_each(type.children, ForbidNulls);
}

std::vector<DataType> TypesOf(const std::vector<Expr>& values, size_t first, size_t step) {
  std::vector<DataType> types;
  for (size_t i = first; i < values.size(); i += step) types.push_back(values[i]->type);
  return types;
}

}  // namespace

bool CastMayBeNull(const DataType& from, const DataType& to) {
  if (from.nullable || from.kind == kVariant) return true;
  if (from.kind == kString) return to.kind != kBinary;
  if (to.kind == kDecimal) {
    const DataType exact = spark::AsDecimal(from);
    return from.is_floating() || exact.precision - exact.scale > to.precision - to.scale;
  }
  return from.is_numeric() && !from.is_integral() && (to.is_integral() || to.is_datetime());
}

DataType WithNullsOf(DataType type, const std::vector<DataType>& values) {
  ForbidNulls(type);
  for (const DataType& value : values) {
    const bool is_cast = value.is_nested() && value != type;
    spark::AllowNullsOf(is_cast ? spark::AsNullable(value) : value, type);
  }
  return type;
}

DataType WithNullability(DataType result, std::string_view function,
                         const std::vector<Expr>& arguments) {
  result = spark::AsNullable(std::move(result));
  const std::string name(function);
  const auto is_nullable = [](const Expr& value) { return value->type.nullable; };
  if (name == "array")
    result.children[0] = WithNullsOf(result.children[0], TypesOf(arguments, 0, 1));
  if (name == "map") result.children[1] = WithNullsOf(result.children[1], TypesOf(arguments, 1, 2));
  if (name == "_case") {
    std::vector<DataType> results = TypesOf(arguments, 1, 2);
    results.push_back(arguments.size() % 2 == 1 ? arguments.back()->type : DataType());
    return WithNullsOf(std::move(result), results);
  }
  if (name == "coalesce" || name == "nvl" || name == "ifnull" || name == "greatest" ||
      name == "least") {
    result.nullable = std::ranges::all_of(arguments, is_nullable);
  } else if (name == "concat_ws") {
    result.nullable = is_nullable(arguments[0]);
  } else if (PassesNulls(name)) {
    result.nullable = std::ranges::any_of(arguments, is_nullable);
  } else {
    result.nullable = !IsNeverNull(name);
  }
  return result;
}

}  // namespace bergy::bound
