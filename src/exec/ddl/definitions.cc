#include "exec/ddl/definitions.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "iceberg/io/location.h"

namespace bergy::sql {
namespace {

using Kind = Type::Kind;

constexpr auto kTypeNames = std::to_array<std::pair<const char*, Kind>>({
    {"BOOLEAN", Kind::kBoolean},
    {"INT|INTEGER|SMALLINT|SHORT|TINYINT|BYTE", Kind::kInt},
    {"BIGINT|LONG", Kind::kLong},
    {"FLOAT|REAL", Kind::kFloat},
    {"DOUBLE PRECISION|DOUBLE", Kind::kDouble},
    {"DATE", Kind::kDate},
    {"TIME", Kind::kTime},
    {"TIMESTAMP_NTZ|TIMESTAMP WITHOUT TIME ZONE", Kind::kTimestamp},
    {"TIMESTAMP WITH LOCAL TIME ZONE|TIMESTAMP|TIMESTAMP_LTZ", Kind::kTimestampTz},
    {"STRING", Kind::kString},
    {"UUID", Kind::kUuid},
    {"BINARY", Kind::kBinary},
    {"TIMESTAMP_NS", Kind::kTimestampNs},
    {"TIMESTAMPTZ_NS", Kind::kTimestampTzNs},
    {"VOID|UNKNOWN", Kind::kUnknown},
    {"VARIANT", Kind::kVariant},
});

constexpr auto kTransformNames = std::to_array<std::pair<const char*, Transform::Kind>>({
    {"IDENTITY", Transform::Kind::kIdentity},
    {"BUCKET", Transform::Kind::kBucket},
    {"TRUNCATE", Transform::Kind::kTruncate},
    {"YEARS|YEAR", Transform::Kind::kYear},
    {"MONTHS|MONTH", Transform::Kind::kMonth},
    {"DAYS|DAY|DATE", Transform::Kind::kDay},
    {"HOURS|HOUR|DATE_HOUR", Transform::Kind::kHour},
});

std::vector<int64_t> Sizes(TokenStream& parser, size_t least, size_t most) {
  if (least == 0 && !parser.At("(")) return {};
  const size_t start = parser.offset();
  std::vector<int64_t> sizes = parser.ParenthesizedList([&] { return parser.Integer(); });
  if (sizes.size() > most) throw Invalid("the type has too many numbers").At(start);
  return sizes;
}

Type ParseNested(TokenStream& parser, const std::string& word) {
  parser.Expect("<");
  Type type;
  if (word == "STRUCT") {
    type = StructType(parser.List([&] {
      std::string name = parser.Identifier("a field's name");
      parser.Accept(":");
      return ParseField(parser, std::move(name));
    }));
  } else {
    type = ParseType(parser);
    if (word == "MAP") parser.Expect(",");
    type = word == "MAP" ? MapType(type, ParseType(parser)) : ListType(type);
  }
  parser.Expect(">");
  return type;
}

// (crs) or, for a geography, (crs, algorithm). A number is an SRID, as in Spark.
Type ParseSpatial(TokenStream& parser, Kind kind) {
  constexpr std::string_view kDefaultCrs = "OGC:CRS84";
  constexpr int64_t kDefaultSrid = 4326;
  Type type{kind};
  if (!parser.Accept("(")) return type;
  std::string crs;
  if (parser.Peek().kind == Token::Kind::kString) {
    crs = parser.String();
  } else {
    const int64_t srid = parser.Integer("an SRID, or a reference system in quotes");
    crs = srid == kDefaultSrid ? std::string(kDefaultCrs) : fmt::format("srid:{}", srid);
  }
  if (crs.empty() || crs.find_first_of(",()") != std::string::npos)
    throw Invalid("'{}' does not name a reference system", crs);
  std::string algorithm;
  if (kind == Kind::kGeography && parser.Accept(",")) {
    const auto known = parser.AcceptAny("SPHERICAL|VINCENTY|THOMAS|ANDOYER|KARNEY");
    if (!known) throw parser.Expected("spherical, vincenty, thomas, andoyer or karney");
    algorithm = ", " + Lower(*known);
  }
  parser.Expect(")");
  if (crs != kDefaultCrs || !algorithm.empty()) type.parameters = '(' + crs + algorithm + ')';
  return type;
}

}  // namespace

Type ParseType(TokenStream& parser) {
  const TokenStream::Nesting nesting(parser);
  return Placed(parser.offset(), [&]() -> Type {
    for (const auto& [names, kind] : kTypeNames) {
      if (parser.AcceptAny(names)) return {kind};
    }
    if (const auto word = parser.AcceptAny("STRUCT|ARRAY|MAP")) return ParseNested(parser, *word);
    if (parser.Accept("FIXED")) return FixedType(Sizes(parser, 1, 1)[0]);
    if (parser.AcceptAny("DECIMAL|DEC|NUMERIC")) {
      const std::vector<int64_t> sizes = Sizes(parser, 0, 2);
      return DecimalType(sizes.empty() ? 10 : sizes[0], sizes.size() < 2 ? 0 : sizes[1]);
    }
    // Iceberg keeps no length, and Spark checks none.
    if (parser.AcceptAny("VARCHAR|CHAR|CHARACTER")) {
      Sizes(parser, 0, 1);
      return {Kind::kString};
    }
    if (const auto word = parser.AcceptAny("GEOMETRY|GEOGRAPHY"))
      return ParseSpatial(parser, *word == "GEOMETRY" ? Kind::kGeometry : Kind::kGeography);
    if (parser.At("INTERVAL")) throw Unsupported("type INTERVAL is not supported in a table");
    std::vector<std::string> known = {"DECIMAL", "VARCHAR", "STRUCT", "ARRAY"};
    for (const auto& [names, kind] : kTypeNames)
      std::ranges::move(Split(names, '|'), std::back_inserter(known));
    throw parser.Expected("a type").WithHint(Suggestion(parser.Peek().text, known));
  });
}

Field ParseField(TokenStream& parser, std::string name) {
  Field field{{}, std::move(name), ParseType(parser)};
  ParseFieldOptions(parser, field);
  if (parser.At("DEFAULT")) {
    throw Unsupported("DEFAULT is not supported here").At(parser.offset());
  }
  return field;
}

void ParseFieldOptions(TokenStream& parser, Field& field) {
  while (true) {
    parser.Refuse("GENERATED|COLLATE|PRIMARY KEY|UNIQUE|CHECK|REFERENCES");
    if (parser.Accept("NOT NULL")) {
      field.required = true;
    } else if (parser.Accept("COMMENT")) {
      field.doc = parser.String();
    } else {
      return;
    }
  }
}

Term ParseTerm(TokenStream& parser) {
  if (!parser.At("(", 1)) return {parser.DottedName("a column or a transform").parts};
  const size_t start = parser.offset();
  const auto* found = std::ranges::find_if(
      kTransformNames, [&](const auto& row) { return parser.AtAny(row.first); });
  if (found == kTransformNames.end()) {
    throw Invalid("{} is not a transform", parser.Peek().text)
        .WithHint("the transforms are bucket, truncate, years, months, days and hours")
        .At(start);
  }
  parser.Take();
  Term term{{}, {found->second}};
  const bool has_width =
      found->second == Transform::Kind::kBucket || found->second == Transform::Kind::kTruncate;
  const bool width_first = has_width && !parser.AtIdentifier(1);
  int64_t width = 0;
  parser.Expect("(");
  if (width_first) {
    width = parser.Integer("a width");
    parser.Expect(",");
  }
  term.column = parser.DottedName("a column").parts;
  if (has_width && !width_first) {
    parser.Expect(",");
    width = parser.Integer("a width");
  }
  parser.Expect(")");
  if (has_width && (width < 1 || !std::in_range<int32_t>(width))) {
    throw Invalid("a transform's width must be a positive int, not {}", width).At(start);
  }
  term.transform.width = static_cast<int32_t>(width);
  return term;
}

SortTerm ParseSortTerm(TokenStream& parser) {
  SortTerm term{ParseTerm(parser), parser.AcceptAny("ASC|DESC") == "DESC"};
  const std::optional<std::string> nulls = parser.AcceptAny("NULLS FIRST|NULLS LAST");
  term.nulls_first = nulls ? nulls == "NULLS FIRST" : !term.descending;
  return term;
}

std::string ParseLocation(TokenStream& parser) {
  if (parser.Peek().text.empty()) throw parser.Expected("a folder, in quotes");
  return AbsoluteLocation(parser.String("a folder, in quotes"));
}

}  // namespace bergy::sql
