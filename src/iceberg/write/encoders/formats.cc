#include "iceberg/write/encoders/formats.h"

#include "iceberg/evolve/safeguards.h"
#include "iceberg/write/encoders/avro_encoder.h"
#include "iceberg/write/encoders/orc_encoder.h"
#include "iceberg/write/encoders/parquet_encoder.h"

namespace bergy {

std::unique_ptr<GroupEncoder> MakeEncoder(const Schema& schema, const Properties& properties,
                                          MetricsModes modes) {
  RequireUnencrypted(properties);
  const std::string format = GetText(properties, property::kFileFormat);
  if (format == "orc") return MakeOrcEncoder(schema, properties, std::move(modes));
  if (format == "avro") return MakeAvroEncoder(schema, properties, std::move(modes));
  return std::make_unique<ParquetEncoder>(schema, properties, std::move(modes));
}

}  // namespace bergy
