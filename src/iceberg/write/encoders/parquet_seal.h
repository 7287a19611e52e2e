#pragma once

#include <parquet/metadata.h>

#include <string>
#include <string_view>

// The seal (see iceberg/io/reading/seal.h) of a whole Parquet `file` that Arrow has written, with
// page checksums.
namespace bergy {

inline constexpr std::string_view kParquetMagic = "PAR1";

// What lies between the magic bytes and the page index, or the footer if there is none.
std::string_view ParquetBody(std::string_view file, const parquet::FileMetaData& footer);

// Each page header, page body and Bloom filter is a span, as a reader may want any one alone.
std::string SealEntriesOfBody(std::string_view file, const parquet::FileMetaData& footer);

}  // namespace bergy
