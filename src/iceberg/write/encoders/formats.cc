#include "iceberg/write/encoders/formats.h"

#include "iceberg/evolve/safeguards.h"
#include "iceberg/write/encoders/avro_encoder.h"
#include "iceberg/write/encoders/orc_encoder.h"
#include "iceberg/write/parquet/encoder.h"

namespace bergy {

std::unique_ptr<GroupEncoder> MakeEncoder(const Schema& schema, const Properties& properties,
                                          MetricsModes modes) {
  RequireUnencrypted(properties);
  const std::string format = GetText(properties, property::kFileFormat);
  if (format == "orc") return MakeOrcEncoder(schema, properties, std::move(modes));
  if (format == "avro") return MakeAvroEncoder(schema, properties, std::move(modes));
  return MakeParquetEncoder(schema, properties, modes);
}

}  // namespace bergy
