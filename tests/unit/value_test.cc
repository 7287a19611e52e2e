#include <algorithm>
#include <limits>

#include "base/calendar.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/properties.h"
#include "support.h"

namespace bergy {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A value from the spec's JSON, less the quotes of a string.
Literal Value(std::string_view type, std::string_view text) {
  Field field = Column("c", type);
  const bool is_bare = type == "int" || type == "long" || type == "boolean";
  field.initial_default = is_bare ? std::string(text) : fmt::format("\"{}\"", text);
  return InitialDefault(field);
}

Literal Transformed(std::string_view transform, std::string_view type, std::string_view text) {
  return Apply(ParseTransform(transform), Value(type, text), ParseTypeName(type));
}

TEST(Type, NamesGoBothWays) {
  for (const char* name :
       {"boolean",        "int",     "long",      "float",     "double",
        "decimal(38, 0)", "date",    "time",      "timestamp", "timestamptz",
        "string",         "uuid",    "fixed[16]", "binary",    "timestamp_ns",
        "timestamptz_ns", "unknown", "variant",   "geometry",  "geography(srid:4326, karney)"}) {
    EXPECT_EQ(ToString(ParseTypeName(name)), name);
  }
  EXPECT_EQ(ParseTypeName("Decimal( 9,2 )"), DecimalType(9, 2));
  EXPECT_ERROR(ParseTypeName("decimal(39,0)"), kInvalid, "decimal(39, 0)");
  EXPECT_ERROR(ParseTypeName("fixed[0]"), kInvalid, "fixed[0]");
  for (const char* bad : {"varchar", "int(3)", "struct", "decimal", "fixed[16", "decimal(9,22"}) {
    EXPECT_ERROR(ParseTypeName(bad), kUnsupported, bad);
  }
}

TEST(Type, OnlyTheSpecsPromotionsAreAllowed) {
  const auto can = [](const char* from, const char* to, int version) {
    return CanPromote(ParseTypeName(from), ParseTypeName(to), version);
  };
  EXPECT_TRUE(can("int", "long", 1));
  EXPECT_TRUE(can("float", "double", 1));
  EXPECT_TRUE(can("decimal(9,2)", "decimal(10,2)", 1));
  EXPECT_TRUE(can("date", "timestamp", 3));
  EXPECT_FALSE(can("date", "timestamp", 2));
  EXPECT_FALSE(can("date", "timestamptz", 3));
  EXPECT_FALSE(can("long", "int", 3));
  EXPECT_FALSE(can("int", "double", 3));
  EXPECT_FALSE(can("decimal(9,2)", "decimal(10,3)", 3));
}

TEST(Transform, HashesAreTheSpecs) {
  const std::vector<std::tuple<const char*, const char*, int32_t>> cases = {
      {"int", "34", 2017239379},
      {"long", "34", 2017239379},
      {"decimal(4,2)", "14.20", -500754589},
      {"decimal(9,2)", "1.28", 1544076949},
      {"decimal(38,2)", "-1.28", 267099677},
      {"date", "2017-11-16", -653330422},
      {"time", "22:31:08", -662762989},
      {"timestamp", "2017-11-16T22:31:08", -2047944441},
      {"timestamp", "2017-11-16T22:31:08.000001", -1207196810},
      {"timestamptz", "2017-11-16T14:31:08-08:00", -2047944441},
      {"timestamptz", "2017-11-16T14:31:08.000001-08:00", -1207196810},
      {"string", "iceberg", 1210000089},
      {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
      {"fixed[4]", "00010203", -188683207},
      {"binary", "00010203", -188683207}};
  for (const auto& [type, text, hash] : cases) {
    EXPECT_EQ(BucketHash(Value(type, text), ParseTypeName(type)), hash) << type << ' ' << text;
  }
  for (const char* type : {"timestamp_ns", "timestamptz_ns"}) {
    EXPECT_EQ(BucketHash(int64_t{1510871468000001001}, ParseTypeName(type)), -1207196810);
  }
}

TEST(Transform, BucketMasksTheSignOfTheHash) {
  EXPECT_EQ(Transformed("bucket[16]", "date", "2017-11-16"), 10);
  EXPECT_EQ(Transformed("bucket[32]", "string", "💰"), 12);
}

TEST(Transform, TimesRoundDownInUtc) {
  for (const char* unit : {"year", "month", "day", "hour"}) {
    EXPECT_EQ(Transformed(unit, "timestamp", "1969-12-31T23:59:59"), -1) << unit;
    EXPECT_EQ(Transformed(unit, "timestamp", "1969-12-31T23:00:00.999999"), -1) << unit;
    EXPECT_EQ(Transformed(unit, "timestamptz", "1970-01-01T00:00:00Z"), 0) << unit;
    EXPECT_EQ(Apply(ParseTransform(unit), -1, ParseTypeName("timestamp_ns")), -1) << unit;
  }
  EXPECT_EQ(Transformed("day", "timestamp", "1969-12-31T00:00:00"), -1);
  EXPECT_EQ(Transformed("hour", "timestamp", "1969-12-31T00:00:00"), -24);
  EXPECT_EQ(Transformed("day", "timestamptz", "2024-01-01T20:00:00-08:00"), 19724);
  EXPECT_EQ(Transformed("day", "timestamp", "2024-01-01T20:00:00"), 19723);
  EXPECT_EQ(Transformed("year", "date", "2017-11-16"), 47);
  EXPECT_EQ(Transformed("month", "date", "2017-11-16"), 574);
  EXPECT_EQ(Transformed("month", "date", "1969-01-01"), -12);
  EXPECT_EQ(Transformed("day", "date", "2017-11-16"), 17486);
}

TEST(Transform, TruncateRoundsDownAndCutsByCodePoints) {
  EXPECT_EQ(Transformed("truncate[10]", "int", "-1"), -10);
  EXPECT_EQ(Transformed("truncate[10]", "long", "-10"), -10);
  EXPECT_EQ(Transformed("truncate[10]", "long", "9"), 0);
  EXPECT_EQ(Transformed("truncate[50]", "decimal(9,2)", "10.65"), Int128{1050});
  EXPECT_EQ(Transformed("truncate[50]", "decimal(9,2)", "-0.05"), Int128{-50});
  EXPECT_EQ(Transformed("truncate[2]", "string", "é💰x"), "é💰");
  EXPECT_EQ(Transformed("truncate[2]", "binary", "C3A9FF"), Bytes("C3 A9"));
}

TEST(Transform, AResultThatDoesNotFitIsRefused) {
  EXPECT_ERROR(Transformed("truncate[10]", "long", "-9223372036854775808"), kInvalid, "fit");
  EXPECT_ERROR(Transformed("truncate[10]", "int", "-2147483648"), kInvalid, "fit");
  EXPECT_ERROR(Transformed("truncate[10]", "decimal(7,3)", "-9999.999"), kInvalid, "-9999.999");
  EXPECT_ERROR(Transformed("hour", "timestamp", "+290000-01-01T00:00"), kInvalid, "fit");
}

TEST(Transform, EachAppliesToTheSpecsTypesAndMapsNullToNull) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"identity", "boolean int double decimal(9, 2) date time timestamp string uuid binary "},
      {"bucket[2]", "int decimal(9, 2) date time timestamp string uuid binary "},
      {"truncate[2]", "int decimal(9, 2) string binary "},
      {"year", "date timestamp "},
      {"month", "date timestamp "},
      {"day", "date timestamp "},
      {"hour", "timestamp "}};
  for (const auto& [name, expected] : cases) {
    const Transform transform = ParseTransform(name);
    std::string allowed;
    for (const char* type : {"boolean", "int", "double", "decimal(9, 2)", "date", "time",
                             "timestamp", "string", "uuid", "binary", "variant", "geometry"}) {
      if (!CanTransform(transform, ParseTypeName(type))) continue;
      allowed += std::string(type) + ' ';
      EXPECT_EQ(Apply(transform, {}, ParseTypeName(type)), Literal());
    }
    EXPECT_EQ(allowed, expected);
    EXPECT_EQ(ToString(transform), name);
  }
  EXPECT_EQ(Transformed("identity", "int", "7"), 7);
  EXPECT_EQ(Transformed("void", "int", "7"), Literal());
}

TEST(Transform, AnUnknownOneKeepsItsNameAndCannotBeApplied) {
  for (const char* name : {"zorder", "bucket", "bucket[0]", "truncate[x]", "day[2]"}) {
    EXPECT_EQ(ToString(ParseTransform(name)), name);
    EXPECT_ERROR(Transformed(name, "int", "1"), kUnsupported, name);
  }
}

TEST(Transform, ValuesReadAsInFolderNames) {
  const auto text = [](const char* name) {
    const Transform transform = ParseTransform(name);
    return ToText(transform, -1, ResultType(transform, ParseTypeName("timestamp")));
  };
  EXPECT_EQ(text("year"), "1969");
  EXPECT_EQ(text("month"), "1969-12");
  EXPECT_EQ(text("day"), "1969-12-31");
  EXPECT_EQ(text("hour"), "1969-12-31-23");
  EXPECT_EQ(text("identity"), "1969-12-31T23:59:59.999999");
}

TEST(Literal, OrdersAsTheSpecSaysWhileSqlCallsTheZerosEqual) {
  const Row reals = {Literal(), -kInfinity, -1.0, -0.0, 0.0, 1e-320, kInfinity, kNan};
  EXPECT_EQ(std::ranges::adjacent_find(reals, std::greater_equal()), reals.end());
  EXPECT_EQ(Literal(kNan), Literal(-kNan));
  EXPECT_TRUE(CompareAsSql(-0.0, 0.0) == 0);
  EXPECT_TRUE(CompareAsSql(kNan, kInfinity) > 0);
  EXPECT_LT(Literal("\x7F"), Literal("\x80"));
}

TEST(Literal, BinaryFormsAreTheSpecs) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"boolean", "true", "01"},
      {"int", "-2", "FE FF FF FF"},
      {"long", "258", "02 01 00 00 00 00 00 00"},
      {"float", "1.5", "00 00 C0 3F"},
      {"double", "-0.0", "00 00 00 00 00 00 00 80"},
      {"date", "1970-01-02", "01 00 00 00"},
      {"time", "00:00:00.000001", "01 00 00 00 00 00 00 00"},
      {"timestamptz", "1969-12-31T23:59:59.999999Z", "FF FF FF FF FF FF FF FF"},
      {"decimal(5,2)", "-5.00", "FE 0C"},
      {"decimal(5,2)", "1.28", "00 80"},
      {"decimal(5,2)", "0", "00"},
      {"string", "é", "C3 A9"},
      {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", "F79C3E09 677C4BBD A4793F34 9CB785E7"}};
  for (const auto& [type, text, hex] : cases) {
    EXPECT_EQ(ToBytes(Value(type, text), ParseTypeName(type)), Bytes(hex)) << type;
    EXPECT_EQ(FromBytes(Bytes(hex), ParseTypeName(type)), Value(type, text)) << type;
  }
}

TEST(Literal, BoundsFromBeforeAPromotionDecodeByLength) {
  const auto decode = [](const char* hex, const char* type) {
    return FromBytes(Bytes(hex), ParseTypeName(type));
  };
  EXPECT_EQ(decode("FF FF FF FF", "long"), -1);
  EXPECT_EQ(decode("00 00 C0 3F", "double"), 1.5);
  EXPECT_EQ(decode("01 00 00 00", "timestamp"), kMicrosPerDay);
  EXPECT_EQ(decode("01 00 00 00", "timestamp_ns"), kMicrosPerDay * 1000);
  EXPECT_EQ(decode("FF FF FF 7F", "timestamp"), Literal());
  for (const char* type : {"boolean", "int", "double", "time", "timestamp", "uuid"}) {
    EXPECT_EQ(decode("01 02 03", type), Literal()) << type;
  }
  EXPECT_EQ(decode("", "decimal(5,2)"), Literal());
}

TEST(Literal, TheBoundAfterAPrefixSkipsSurrogatesAndCarries) {
  EXPECT_EQ(NextAfterPrefix("aé", true), "aê");
  EXPECT_EQ(NextAfterPrefix("a\x7F", true), "a\u0080");
  EXPECT_EQ(NextAfterPrefix("a\uD7FF", true), "a\uE000");
  EXPECT_EQ(NextAfterPrefix("a\U0010FFFF", true), "b");
  EXPECT_EQ(NextAfterPrefix("\U0010FFFF", true), std::nullopt);
  EXPECT_EQ(NextAfterPrefix(Bytes("01 FF"), false), Bytes("02"));
  EXPECT_EQ(NextAfterPrefix(Bytes("FF FF"), false), std::nullopt);
}

TEST(Literal, DecimalsAreExactOrRefused) {
  EXPECT_EQ(Literal(ParseDecimal("-1.5E+1", 4, 2)), Int128{-1500});
  EXPECT_EQ(Literal(ParseDecimal("0.500", 1, 1)), Int128{5});
  EXPECT_EQ(FormatDecimal(ParseDecimal(std::string(38, '9'), 38, 0).value(), 38),
            "0." + std::string(38, '9'));
  EXPECT_EQ(FormatDecimal(-5, 2), "-0.05");
  for (const char* bad : {"100", "0.001", "", ".", "1.2.3", "1e", "--1"}) {
    EXPECT_FALSE(ParseDecimal(bad, 4, 2)) << bad;
  }
  for (const auto& [precision, size] : {std::pair{2, 1}, {3, 2}, {10, 5}, {20, 9}, {38, 16}}) {
    EXPECT_EQ(DecimalSize(precision), size);
  }
}

TEST(Literal, RealsReadAsInJava) {
  for (const auto& [value, text] : {std::pair{1.0, "1.0"},
                                    {-0.0, "-0.0"},
                                    {0.001, "0.001"},
                                    {0.0001, "1.0E-4"},
                                    {9999999.0, "9999999.0"},
                                    {1.25e7, "1.25E7"},
                                    {-kInfinity, "-Infinity"}}) {
    EXPECT_EQ(FormatReal(value, false), text);
  }
  EXPECT_EQ(FormatReal(0.1F, true), "0.1");
}

TEST(Default, NestedOnesFillInTheirFieldsDefaults) {
  Field point = Column("p", StructType({Column("x", "int"), Column("y", "int"),
                                        Column("m", MapType(ParseTypeName("string"),
                                                            ListType(ParseTypeName("float"))))}));
  int32_t last_id = 0;
  AssignIds(point.type.fields, last_id);
  point.type.fields[1].write_default = "7";
  point.write_default = R"({"1": 5, "3": {"keys": ["k"], "values": [[0.1, null]]}})";
  EXPECT_EQ(WriteDefault(point), Nested({5, 7, Nested({"k", Nested({double{0.1F}, Literal()})})}));
  EXPECT_EQ(InitialDefault(point), Literal());
  EXPECT_ERROR(Value("fixed[2]", "00"), kCorrupt, "default of column c");
  EXPECT_ERROR(Value("int", "2147483648"), kCorrupt, "default of column c");
}

TEST(Property, ValuesAreCheckedAndNamed) {
  EXPECT_EQ(GetInteger({}, property::kTargetFileSize), 512 << 20);
  EXPECT_EQ(GetText({{"write.parquet.compression-codec", " GZip "}}, property::kCodec), "gzip");
  const Schema schema = MakeTable({Column("price", "int")}).schema();
  const Properties bad = {{"write.target-file-size-bytes", "0"},
                          {"write.parquet.compression-codec", "zip"},
                          {"write.parquet.compression-level", "4294967296"},
                          {"write.parquet.bloom-filter-fpp.column.price", "1"},
                          {"write.metadata.metrics.default", "truncate(0)"},
                          {"write.metadata.previous-versions-max", "-1"},
                          {"gc.enabled", "yes"}};
  for (const auto& entry : bad) {
    EXPECT_ERROR(ValidateProperties({entry}, schema), kInvalid, entry.first);
  }
  EXPECT_ERROR(ValidateProperties({{"write.metadata.metrics.column.prize", "none"}}, schema),
               kNotFound, "column prize");
  for (const Property* known : KnownProperties()) {
    if (known->fallback.empty()) continue;
    const std::string key(known->name);
    EXPECT_EQ(FindText({{key, std::string(known->fallback)}}, *known), known->fallback);
  }
}

}  // namespace
}  // namespace bergy
