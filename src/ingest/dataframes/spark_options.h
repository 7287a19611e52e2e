#pragma once

#include <optional>
#include <string>

#include "iceberg/spec/ids.h"
#include "spark/functions/formats/records.h"

namespace bergy::ingest {

// What spark.read is told.
class SparkOptions : public spark::RecordFormat {
 public:
  // Throws kUnsupported for a format or an option that it does not have.
  SparkOptions(const std::string& name, const Properties& given, const spark::Zone& session);

  bool is_columnar() const { return format == "parquet" || format == "orc"; }

  const std::string format;
  const Literal pairs;  // the options, as a map of strings

 private:
  SparkOptions(std::string name, Literal checked, const spark::Zone& session);
};

}  // namespace bergy::ingest
