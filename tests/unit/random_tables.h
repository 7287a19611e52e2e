#pragma once

#include <cstdlib>
#include <limits>
#include <numeric>
#include <random>

#include "base/calendar.h"
#include "tables.h"

// Random schemas, layouts and rows, made of the values at which pruning tends to go wrong.
namespace bergy {

// 0 to `count` - 1, or those that $BERGY_SEED and $BERGY_SEED_COUNT ask for.
inline std::vector<uint64_t> Seeds(uint64_t count) {
  const char* first = std::getenv("BERGY_SEED");
  const char* asked = std::getenv("BERGY_SEED_COUNT");
  std::vector<uint64_t> seeds(asked != nullptr ? std::stoull(asked) : first != nullptr ? 1 : count);
  std::iota(seeds.begin(), seeds.end(), first != nullptr ? std::stoull(first) : 0);
  return seeds;
}

inline Row EdgeTimestamps() {
  constexpr int64_t kHour = kMicrosPerHour;
  const auto at = [](CivilDate date, int64_t hour) {
    return DaysFromCivil(date) * kMicrosPerDay + hour * kHour;
  };
  Row values;
  // After the epoch come midnights and changes of the clocks in São Paulo and Los Angeles.
  for (const int64_t time :
       {at({1600, 3, 1}, 0), at({1969, 1, 1}, 0), at({1969, 12, 31}, 0), -kHour, int64_t{0}, kHour,
        at({2018, 2, 18}, 2), at({2018, 2, 18}, 3), at({2018, 11, 4}, 3), at({2018, 11, 4}, 7),
        at({2018, 11, 4}, 9), at({2018, 11, 5}, 8), at({2019, 1, 1}, 0), at({9999, 12, 1}, 0)}) {
    values.insert(values.end(), {time - 1, time});
  }
  return values;
}

// Roughly in order, so that neighbours make narrow bounds.
inline Row EdgeValues(const Type& type) {
  using enum Type::Kind;
  using Int = std::numeric_limits<int32_t>;
  using Long = std::numeric_limits<int64_t>;
  using Real = std::numeric_limits<double>;
  const std::string many(16, 'a');
  const Int128 most = PowerOfTen(type.width) - 1;
  // clang-format off
  switch (type.kind) {
    case kBoolean:
      return {Literal(false), Literal(true)};
    case kInt:
      return {Int::min(), Int::min() + 8, -11, -10, -1, 0, 1, 2, 3, 9, 10, 16777217, Int::max()};
    case kLong:
      return {Long::min(), Long::min() + 8, Int::min(), -10, -1, 0, 1, 2, 3, 10, Int::max(),
              int64_t{1} << 32, (int64_t{1} << 53) + 1, Long::max() - 1, Long::max()};
    case kFloat:
      return {-Real::infinity(), -1.5, -0.0, 0.0, double{0.1F}, 2.5, 3.0, 16777216.0,
              Real::infinity(), Real::quiet_NaN()};
    case kDouble:
      return {-Real::infinity(), -1e300, -1.5, -0.0, 0.0, Real::denorm_min(), 0.1, double{0.1F},
              2.5, 3.0, 1e300, Real::infinity(), Real::quiet_NaN()};
    case kDecimal:
      return {-most, Int128{-500}, Int128{-128}, Int128{-1}, Int128{0}, Int128{10}, Int128{127},
              Int128{128}, Int128{250}, Int128{300}, most};
    case kDate:
      return {-135080, -366, -365, -32, -31, -1, 0, 1, 31, 17579, 17580, 17838, 17839, 17840,
              17897, 2932866};
    case kTime:
      return {0, 1, kMicrosPerHour, kMicrosPerDay - 1};
    case kString:
      return {"", " ", "a", "aa", many, many + "a", many + "z", "ab", "abc", "aéz", "b", "é", "é💰x",
              "\uD7FF\uD7FFz", "\uFFFD", "💰", "\U0010FFFF\U0010FFFF\U0010FFFF"};
    case kBinary:
      return {"", Bytes("00"), Bytes("01 FF 07"), Bytes("02"), many + "z", Bytes("7F"),
              Bytes("80"), Bytes("FF"), Bytes("FF FF 07")};
    case kFixed:
      return {Bytes("00 00 00"), Bytes("01 FF 07"), Bytes("80 00 00"), Bytes("FF FF 07")};
    case kUuid:
      return {std::string(16, '\0'), many, std::string(16, '\x80'), std::string(16, '\xFF')};
    default:
      return EdgeTimestamps();
  }
  // clang-format on
}

// The first column is a unique `id`. Each of the others is a primitive, or a struct of one.
class RandomTables {
 public:
  explicit RandomTables(uint64_t seed) : random_(seed) {}

  size_t Below(size_t count) { return random_() % count; }
  bool OneIn(size_t count) { return Below(count) == 0; }

  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

  TableDefinition Definition() {
    TableDefinition definition{{Column("id", "long")}};
    while (definition.columns.size() < 4) definition.columns.push_back(NewColumn());
    definition.properties = {{"format-version", std::to_string(1 + Below(3))},
                             {"commit.manifest.min-count-to-merge", OneIn(3) ? "2" : "100"}};
    for (const Field& column : definition.columns) {
      if (column.type.is_nested() || OneIn(2)) continue;
      definition.properties["write.parquet.bloom-filter-enabled.column." + column.name] = "true";
    }
    definition.properties["write.parquet.bloom-filter-max-bytes"] = "1024";
    return definition;
  }

  // One change to the spec, the schema or the metrics.
  Updates Evolution(const TableMetadata& table) {
    const FieldPath leaf = Leaf(table);
    const Type& type = leaf.back()->type;
    const std::vector<PartitionField>& fields = table.spec().fields;
    const size_t choice = Below(8);
    if (choice == 0 && table.schema().fields.size() < 5) {
      return EvolveSchema(table, {column::Add{{}, NewColumn()}});
    }
    for (const char* wider : {"long", "double", "decimal(20,2)"}) {
      if (choice <= 1 && CanPromote(type, ParseTypeName(wider), 2)) {
        return EvolveSchema(table, {column::SetType{Names(leaf), ParseTypeName(wider)}});
      }
    }
    if (choice == 2 && !fields.empty()) {
      const PartitionField field = Pick(fields);
      if (field.transform.kind != Transform::Kind::kVoid) {
        return EvolveSpec(table, {.drop = Term{{field.name}}});
      }
    }
    if (choice > 3 &&
        std::ranges::count(fields, leaf.back()->id, &PartitionField::source_id) == 0) {
      return EvolveSpec(table, {.add = Term{Names(leaf), TransformOf(type)}});
    }
    const std::vector<std::string> modes = {"none", "counts", "truncate(2)", "truncate(16)",
                                            "full"};
    return SetTableProperties(table, {{"write.metadata.metrics.default", Pick(modes)}});
  }

  // A few rows for the current schema and spec.
  std::map<Partition, std::vector<Row>> Rows(const TableMetadata& table) {
    const std::vector<Field>& columns = table.schema().fields;
    std::vector<Row> choices;
    for (const Field& column : columns) choices.push_back(Neighbours(column.type));
    std::map<Partition, std::vector<Row>> rows;
    for (size_t count = 1 + Below(5); count > 0; --count) {
      Row row = {next_id_++};
      for (size_t i = 1; i < columns.size(); ++i) row.push_back(Pick(choices[i]));
      try {
        const Partition partition = PartitionOf(table, row);
        rows[partition].push_back(std::move(row));
      } catch (const Error&) {
        --next_id_;  // The least values cannot be truncated.
      }
    }
    return rows;
  }

  int64_t row_count() const { return next_id_; }

  FieldPath Leaf(const TableMetadata& table) {
    const std::vector<Field>& columns = table.schema().fields;
    const Field& column = columns[1 + Below(columns.size() - 1)];
    if (!column.type.is_nested()) return {&column};
    return {&column, column.type.fields.data()};
  }

  // Null if the row is older than the column.
  static Literal ValueIn(const TableMetadata& table, const Row& row, FieldId id) {
    const FieldPath path = FindPath(table.schema().fields, id);
    const size_t position = path[0] - table.schema().fields.data();
    if (position >= row.size()) return {};
    const Literal& value = row[position];
    return path.size() == 1 || value.is_null() ? value : value.list()[0];
  }

 private:
  Field NewColumn() {
    const Type type = ParseTypeName(
        Pick<std::string>({"boolean", "int",    "int",          "long",         "float",
                           "double",  "double", "decimal(4,2)", "decimal(9,2)", "decimal(38,2)",
                           "date",    "time",   "timestamp",    "timestamptz",  "timestamptz",
                           "string",  "string", "uuid",         "fixed[3]",     "binary"}));
    return Column("c" + std::to_string(++columns_),
                  OneIn(5) ? StructType({Column("v", type)}) : type);
  }

  Transform TransformOf(const Type& type) {
    for (;;) {
      const Transform transform =
          ParseTransform(Pick<std::string>({"identity", "bucket[3]", "truncate[1]", "truncate[2]",
                                            "truncate[10]", "year", "month", "day", "hour"}));
      if (CanTransform(transform, type)) return transform;
    }
  }

  Row Neighbours(const Type& type) {
    Row values;
    if (type.is_nested()) {
      for (const Literal& value : Neighbours(type.fields[0].type))
        values.push_back(Nested({value}));
    } else {
      const Row all = EdgeValues(type);
      const size_t first = Below(all.size());
      for (size_t i = Below(4); i > 0; --i) values.push_back(all[(first + i) % all.size()]);
    }
    if (values.empty() || OneIn(4)) values.emplace_back();
    return values;
  }

  static Partition PartitionOf(const TableMetadata& table, const Row& row) {
    Partition partition{table.default_spec_id};
    for (const PartitionField& field : table.spec().fields) {
      partition.values.push_back(Apply(field.transform, ValueIn(table, row, field.source_id),
                                       FindField(table.schema().fields, field.source_id)->type));
    }
    return partition;
  }

  std::mt19937_64 random_;
  int64_t next_id_ = 0;
  int columns_ = 0;
};

}  // namespace bergy
