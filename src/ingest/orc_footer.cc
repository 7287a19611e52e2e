#include "ingest/orc_footer.h"

#include <map>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/reading/orc_streams.h"
#include "iceberg/spec/file_formats.h"

namespace bergy::ingest {
namespace {

using enum Type::Kind;

std::string OrcAttribute(const orc::Type& type, const char* key) {
  return type.hasAttributeKey(key) ? type.getAttributeValue(key) : "";
}

// Spark and Hive number early days as Spark 2 did in Parquet. Bounds can show that there are none.
bool MayBeJulian(const orc::Reader& file, const orc::Type& type) {
  constexpr int64_t kFirstGregorianDay = -141'427;
  constexpr int64_t kMillisOf1900 = -2'208'988'800'000;
  if (file.getWriterId() != orc::ORC_JAVA_WRITER || type.hasAttributeKey(kOrcIdKey)) return false;
  if (type.getKind() != orc::DATE && type.getKind() != orc::TIMESTAMP) return false;
  const auto bounds = file.getColumnStatistics(type.getColumnId());
  if (bounds->getNumberOfValues() == 0) return false;
  // The library's RTTI is out of reach, so the text tells which kind of bounds the file has.
  const std::string shown = bounds->toString();
  if (shown.starts_with("Data type: Date")) {
    const auto& days = static_cast<const orc::DateColumnStatistics&>(*bounds);
    return !days.hasMinimum() || days.getMinimum() < kFirstGregorianDay;
  }
  if (!shown.starts_with("Data type: Timestamp")) return true;
  const auto& times = static_cast<const orc::TimestampColumnStatistics&>(*bounds);
  return !times.hasMinimum() || times.getMinimum() < kMillisOf1900;
}

// Outside Iceberg, a plain timestamp is an instant, which is kept as the time on its writer's
// clock.
void MakeInstant(const orc::Reader& file, StoredColumn& column, bool is_nested) {
  column.type = {kTimestampTz};
  const std::string zone =
      file.getNumberOfStripes() > 0 ? file.getStripe(0)->getWriterTimezone() : "";
  if (zone.empty() || zone == "UTC" || zone == "GMT" || zone == "Etc/UTC") return;
  column.clock = zone;
  if (!is_nested) return;
  column.type = {kUnknown};
  column.description = "a nested timestamp that was written in zone " + zone;
}

StoredColumn DescribeOrc(const orc::Reader& file, const orc::Type& type, int depth) {
  constexpr int kDeepest = 64;
  static const std::map<orc::TypeKind, Type::Kind> kinds = {{orc::BOOLEAN, kBoolean},
                                                            {orc::BYTE, kInt},
                                                            {orc::SHORT, kInt},
                                                            {orc::INT, kInt},
                                                            {orc::LONG, kLong},
                                                            {orc::FLOAT, kFloat},
                                                            {orc::DOUBLE, kDouble},
                                                            {orc::STRING, kString},
                                                            {orc::VARCHAR, kString},
                                                            {orc::CHAR, kString},
                                                            {orc::BINARY, kBinary},
                                                            {orc::DATE, kDate},
                                                            {orc::TIMESTAMP, kTimestamp},
                                                            {orc::TIMESTAMP_INSTANT, kTimestampTz},
                                                            {orc::STRUCT, kStruct},
                                                            {orc::LIST, kList},
                                                            {orc::MAP, kMap}};
  if (depth > kDeepest) throw Corrupt("its schema is nested too deeply");
  StoredColumn column{.type = {kUnknown}, .description = "ORC type " + type.toString()};
  if (const auto id = ParseInteger(OrcAttribute(type, kOrcIdKey)))
    column.id = FieldId{static_cast<int32_t>(*id)};
  if (kinds.contains(type.getKind())) column.type = {kinds.at(type.getKind())};
  if (type.getKind() == orc::DECIMAL && type.getPrecision() > 0 && type.getPrecision() <= 38)
    column.type =
        DecimalType(static_cast<int>(type.getPrecision()), static_cast<int>(type.getScale()));
  if (type.getKind() == orc::TIMESTAMP && !column.id) MakeInstant(file, column, depth > 1);
  // Spark keeps types that ORC lacks as numbers.
  const std::string meant = OrcAttribute(type, "spark.sql.catalyst.type");
  if (meant.starts_with("interval") || meant == "timestamp_ntz" || meant.starts_with("time(")) {
    column.type = {kUnknown};
    column.description = fmt::format("Spark's {} in ORC", meant);
  }
  column.is_julian = MayBeJulian(file, type);
  for (uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    column.children.push_back(DescribeOrc(file, *type.getSubtype(i), depth + 1));
    column.children.back().name = type.getKind() == orc::STRUCT ? type.getFieldName(i)
                                  : type.getKind() == orc::LIST ? "element"
                                  : i == 0                      ? "key"
                                                                : "value";
  }
  return column;
}

}  // namespace

ParquetFooter ReadOrcFooter(const InputFile& file) {
  try {
    const auto reader = orc::createReader(MakeOrcInput(file, 256 << 10), orc::ReaderOptions());
    if (reader->getType().getKind() != orc::STRUCT) throw Corrupt("its rows are not structs");
    return {.columns = std::make_shared<std::vector<StoredColumn>>(
                DescribeOrc(*reader, reader->getType(), 0).children),
            .size = file.size(),
            .rows = static_cast<int64_t>(reader->getNumberOfRows())};
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw Corrupt("it is not an ORC file: {}", error.what());
  }
}

}  // namespace bergy::ingest
