#include "ingest/dataframes/spark_options.h"

#include <algorithm>

#include "base/text.h"

namespace bergy::ingest {
namespace {

// As in Spark, one that is for another format, or for writing, has no effect.
constexpr std::string_view kSparkOptions =
    // Finding files, Parquet and ORC
    "basePath pathGlobFilter recursiveFileLookup ignoreCorruptFiles ignoreMissingFiles mergeSchema "
    "timeZone "
    // Any text
    "encoding charset lineSep multiLine mode columnNameOfCorruptRecord dateFormat timestampFormat "
    "timestampNTZFormat locale enableDateTimeParsingFallback wholetext "
    // CSV
    "header inferSchema enforceSchema sep delimiter quote escape comment nullValue emptyValue "
    "nanValue positiveInf negativeInf ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace preferDate "
    "unescapedQuoteHandling charToEscapeQuoteEscaping "
    // JSON
    "allowComments allowUnquotedFieldNames allowSingleQuotes allowNumericLeadingZeros "
    "allowNonNumericNumbers allowBackslashEscapingAnyCharacter allowUnquotedControlChars "
    "primitivesAsString prefersDecimal inferTimestamp dropFieldIfAllNull "
    // XML
    "rowTag attributePrefix valueTag wildcardColName excludeAttribute ignoreNamespace "
    "ignoreSurroundingSpaces "
    // Tuning
    "samplingRatio maxColumns maxCharsPerColumn maxMalformedLogPerPartition inputBufferSize "
    // Writing
    "compression quoteAll escapeQuotes ignoreNullFields rootTag";

Literal CheckedPairs(const std::string& format, const Properties& given) {
  if (std::ranges::count(Split("parquet orc csv json xml text", ' '), format) == 0) {
    throw Unsupported("reading the format {} is not supported", format)
        .WithHint("the formats are iceberg, parquet, orc, csv, json, xml and text");
  }
  static const std::vector<std::string> known = Split(kSparkOptions, ' ');
  Literal::List pairs;
  for (const auto& [name, value] : given) {
    if (std::ranges::count(known, Lower(name), Lower) == 0) {
      throw Unsupported("the option {} is not supported for reading {}", name, format)
          .WithHint(Suggestion(name, known));
    }
    pairs.insert(pairs.end(), {name, value});
  }
  return Literal(std::move(pairs));
}

}  // namespace

SparkOptions::SparkOptions(const std::string& name, const Properties& given,
                           const spark::Zone& session)
    : SparkOptions(name, CheckedPairs(name, given), session) {}

SparkOptions::SparkOptions(std::string name, Literal checked, const spark::Zone& session)
    : RecordFormat(&checked, session), format(std::move(name)), pairs(std::move(checked)) {
  RefuseOption("ignoreCorruptFiles", "false");
  RefuseOption("ignoreMissingFiles", "false");
  if (format == "xml") RefuseOption("inferSchema", "true");
  const std::string mode = Upper(Option("mode").value_or("PERMISSIVE"));
  if (mode != "PERMISSIVE" && mode != "DROPMALFORMED" && mode != "FAILFAST")
    throw Invalid("the option mode must be PERMISSIVE, DROPMALFORMED or FAILFAST, not '{}'", mode);
  if (Option("lineSep") == "") throw Invalid("the option lineSep cannot be empty");
}

}  // namespace bergy::ingest
