#include "spark/parser/types.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "iceberg/spec/properties.h"
#include "spark/types/table_types.h"
#include "spark/types/times.h"
#include "spark/types/type_json.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

constexpr auto kTypeNames = std::to_array<std::pair<const char*, Kind>>({
    {"BOOLEAN", kBoolean},
    {"TINYINT|BYTE", kByte},
    {"SMALLINT|SHORT", kShort},
    {"INT|INTEGER", kInt},
    {"BIGINT|LONG", kLong},
    {"FLOAT|REAL", kFloat},
    {"DOUBLE PRECISION|DOUBLE", kDouble},
    {"DATE", kDate},

    {"TIMESTAMP_NTZ|TIMESTAMP WITHOUT TIME ZONE", kLocal},
    {"TIMESTAMP WITH LOCAL TIME ZONE|TIMESTAMP|TIMESTAMP_LTZ", kInstant},
    {"STRING", kString},
    {"UUID", kUuid},
    {"BINARY", kBinary},
    {"TIMESTAMP_NS", kLocalNs},
    {"TIMESTAMPTZ_NS", kInstantNs},
    {"VOID|UNKNOWN", kNull},
    {"VARIANT", kVariant},
});

constexpr std::string_view kIntervalUnits = "YEAR|MONTH|DAY|HOUR|MINUTE|SECOND";

constexpr auto kTransformNames = std::to_array<std::pair<const char*, Transform::Kind>>({
    {"IDENTITY", Transform::Kind::kIdentity},
    {"BUCKET", Transform::Kind::kBucket},
    {"TRUNCATE", Transform::Kind::kTruncate},
    {"YEARS|YEAR", Transform::Kind::kYear},
    {"MONTHS|MONTH", Transform::Kind::kMonth},
    {"DAYS|DAY|DATE", Transform::Kind::kDay},
    {"HOURS|HOUR|DATE_HOUR", Transform::Kind::kHour},
});

std::vector<int64_t> Sizes(TokenStream& in, size_t least, size_t most) {
  if (least == 0 && !in.At("(")) return {};
  const size_t start = in.offset();
  std::vector<int64_t> sizes = in.ParenthesizedList([&] { return in.Integer(); });
  if (sizes.size() > most) throw Invalid("the type has too many numbers").At(start);
  return sizes;
}

// (crs) or, for a geography, (crs, algorithm). A number is an SRID, as in Spark.
Type ParseSpatial(TokenStream& in, Type::Kind kind) {
  constexpr std::string_view kDefaultCrs = "OGC:CRS84";
  constexpr int64_t kDefaultSrid = 4326;
  Type type{kind};
  if (!in.Accept("(")) return type;
  if (in.At("ANY")) throw Unsupported("a type that mixes SRIDs is not supported").At(in.offset());
  std::string crs;
  if (in.Peek().kind == Token::Kind::kString) {
    crs = in.String();
  } else {
    const int64_t srid = in.Integer("an SRID, or a reference system in quotes");
    crs = srid == kDefaultSrid ? std::string(kDefaultCrs) : fmt::format("srid:{}", srid);
  }
  if (crs.empty() || crs.find_first_of(",()") != std::string::npos)
    throw Invalid("'{}' does not name a reference system", crs);
  std::string algorithm;
  if (kind == Type::Kind::kGeography && in.Accept(",")) {
    const auto known = in.AcceptAny("SPHERICAL|VINCENTY|THOMAS|ANDOYER|KARNEY");
    if (!known) throw in.Expected("spherical, vincenty, thomas, andoyer or karney");
    algorithm = ", " + Lower(*known);
  }
  in.Expect(")");
  if (crs != kDefaultCrs || !algorithm.empty()) type.parameters = '(' + crs + algorithm + ')';
  return type;
}

DataType ParseTimeType(TokenStream& in) {
  const std::vector<int64_t> sizes = Sizes(in, 0, 1);
  const int64_t digits = sizes.empty() ? kMicroDigits : sizes[0];
  if (digits < 0 || digits > kMicroDigits) {
    throw Invalid("the precision of TIME must be from 0 to {}", kMicroDigits)
        .As("UNSUPPORTED_TIME_PRECISION");
  }
  in.Accept("WITHOUT TIME ZONE");
  return TimeOf(static_cast<int>(digits));
}

Unit ParseUnit(TokenStream& in) {
  const std::optional<std::string> word = in.AcceptAny(kIntervalUnits);
  if (!word) throw in.Expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
  const std::vector<std::string> words = Split(kIntervalUnits, '|');
  return static_cast<Unit>(std::ranges::find(words, *word) - words.begin());
}

DataType ParseMembers(TokenStream& in) {
  DataType row{kStruct};
  do {
    row.names.push_back(in.Identifier("a field's name"));
    in.Accept(":");
    DataType& type = row.children.emplace_back(ParseType(in));
    Field options;
    ParseFieldOptions(in, options);
    if (in.At("DEFAULT")) throw Unsupported("DEFAULT is not supported here").At(in.offset());
    type.nullable = !options.required;
    type.comment = std::move(options.doc);
  } while (in.Accept(","));
  return row;
}

DataType ParseNested(TokenStream& in, const std::string& word) {
  in.Expect("<");
  DataType type = word == "STRUCT" ? ParseMembers(in) : ArrayOf(ParseType(in));
  if (word == "MAP") {
    in.Expect(",");
    type = MapOf(std::move(type.children[0]), ParseType(in));
  }
  in.Expect(">");
  return type;
}

}  // namespace

DataType ParseType(TokenStream& in) {
  const TokenStream::Nesting nesting(in);
  return Placed(in.offset(), [&]() -> DataType {
    for (const auto& [names, kind] : kTypeNames) {
      if (in.AcceptAny(names)) return {kind};
    }
    if (const auto word = in.AcceptAny("STRUCT|ARRAY|MAP")) return ParseNested(in, *word);
    if (in.Accept("TIME")) return ParseTimeType(in);
    if (in.Accept("FIXED")) return TypeOf(FixedType(Sizes(in, 1, 1)[0]));
    if (in.AcceptAny("DECIMAL|DEC|NUMERIC")) {
      const std::vector<int64_t> sizes = Sizes(in, 0, 2);
      return TypeOf(DecimalType(sizes.empty() ? 10 : sizes[0], sizes.size() < 2 ? 0 : sizes[1]));
    }
    // Iceberg keeps no length, and Spark checks none.
    if (in.AcceptAny("VARCHAR|CHAR|CHARACTER")) {
      Sizes(in, 0, 1);
      return {kString};
    }
    if (const auto word = in.AcceptAny("GEOMETRY|GEOGRAPHY"))
      return TypeOf(
          ParseSpatial(in, *word == "GEOMETRY" ? Type::Kind::kGeometry : Type::Kind::kGeography));
    if (in.Accept("INTERVAL"))
      return in.AtAny(kIntervalUnits) ? ParseIntervalFields(in) : DataType{kCalendar};
    std::vector<std::string> known = {"DECIMAL", "TIME", "VARCHAR", "STRUCT", "ARRAY"};
    for (const auto& [names, kind] : kTypeNames)
      std::ranges::move(Split(names, '|'), std::back_inserter(known));
    throw in.Expected("a type")
        .WithHint(Suggestion(in.Peek().text, known))
        .As("UNSUPPORTED_DATATYPE");
  });
}

DataType ParseSchema(std::string_view text) {
  try {
    if (Trim(text).starts_with('{') || Trim(text).starts_with('"'))
      return TypeFromJson(text, ParseSchema);
    return TokenStream::Whole(text, [](TokenStream& in) {
      const bool is_type = in.Peek(1).kind == Token::Kind::kEnd || in.AtAny("<|(", 1) ||
                           (in.At("INTERVAL") && in.AtAny("YEAR|MONTH|DAY|HOUR|MINUTE|SECOND", 1));
      return is_type ? ParseType(in) : ParseMembers(in);
    });
  } catch (const Error& error) {
    // Its offset is into the schema, and not the statement.
    throw Error(error.code(), "in the schema '{}': {}", text, error.what()).As(error.condition());
  }
}

DataType ParseIntervalFields(TokenStream& in) {
  const size_t start = in.offset();
  const Unit first = ParseUnit(in);
  if (!in.Accept("TO")) return IntervalOf(first, first);
  const Unit last = ParseUnit(in);
  if (last <= first || (first <= Unit::kMonth) != (last <= Unit::kMonth))
    throw Invalid("there is no interval {}", in.TextFrom(start)).As("PARSE_SYNTAX_ERROR").At(start);
  return IntervalOf(first, last);
}

Type ParseTableType(TokenStream& in) {
  const size_t start = in.offset();
  const DataType type = ParseType(in);
  std::optional<Field> field = Placed(start, [&] { return ToField("", type); });
  if (!field) throw Unsupported("type {} is not supported in a table", ToSql(type)).At(start);
  return std::move(field->type);
}

Field ParseField(TokenStream& in, std::string name) {
  Field field{{}, std::move(name), ParseTableType(in)};
  ParseFieldOptions(in, field);
  return field;
}

void ParseFieldOptions(TokenStream& in, Field& field) {
  while (true) {
    in.Refuse("GENERATED|COLLATE|PRIMARY KEY|UNIQUE|CHECK|REFERENCES");
    if (in.Accept("NOT NULL")) {
      field.required = true;
    } else if (in.Accept("COMMENT")) {
      field.doc = in.String();
    } else {
      return;
    }
  }
}

void ApplyProvider(const std::string& provider, Properties& properties) {
  if (provider == "parquet" || provider == "orc" || provider == "avro") {
    properties[std::string(property::kFileFormat.name)] = provider;
  } else if (provider != "iceberg") {
    throw Unsupported("USING {} is not supported: Bergy makes Iceberg tables", provider);
  }
}

Term ParseTerm(TokenStream& in) {
  if (!in.At("(", 1)) return {in.DottedName("a column or a transform").parts};
  const size_t start = in.offset();
  const auto* found =
      std::ranges::find_if(kTransformNames, [&](const auto& row) { return in.AtAny(row.first); });
  if (found == kTransformNames.end()) {
    throw Invalid("{} is not a transform", in.Peek().text)
        .WithHint("the transforms are bucket, truncate, years, months, days and hours")
        .At(start);
  }
  in.Take();
  Term term{{}, {found->second}};
  const bool has_width =
      found->second == Transform::Kind::kBucket || found->second == Transform::Kind::kTruncate;
  const bool width_first = has_width && !in.AtIdentifier(1);
  int64_t width = 0;
  in.Expect("(");
  if (width_first) {
    width = in.Integer("a width");
    in.Expect(",");
  }
  term.column = in.DottedName("a column").parts;
  if (has_width && !width_first) {
    in.Expect(",");
    width = in.Integer("a width");
  }
  in.Expect(")");
  if (has_width && (width < 1 || !std::in_range<int32_t>(width))) {
    throw Invalid("a transform's width must be a positive int, not {}", width).At(start);
  }
  term.transform.width = static_cast<int32_t>(width);
  return term;
}

SortTerm ParseSortTerm(TokenStream& in) {
  SortTerm term{ParseTerm(in), in.AcceptAny("ASC|DESC") == "DESC"};
  const std::optional<std::string> nulls = in.AcceptAny("NULLS FIRST|NULLS LAST");
  term.nulls_first = nulls ? nulls == "NULLS FIRST" : !term.descending;
  return term;
}

}  // namespace bergy::spark
