#pragma once

#include <span>

#include "spark/functions/function.h"

// Each is the table of the source file of that name.
namespace bergy::spark {

std::span<const Function> Arithmetic();
std::span<const Function> Mathematics();
std::span<const Function> Bitmaps();
std::span<const Function> Conditions();
std::span<const Function> Strings();
std::span<const Function> Formatting();
std::span<const Function> NumberFormats();
std::span<const Function> UnicodeFunctions();
std::span<const Function> Urls();
std::span<const Function> Matching();
std::span<const Function> Encodings();
std::span<const Function> Ciphers();
std::span<const Function> DateParts();
std::span<const Function> DateArithmetic();
std::span<const Function> DateConversions();
std::span<const Function> Arrays();
std::span<const Function> Maps();
std::span<const Function> JsonFunctions();
std::span<const Function> JsonRecords();
std::span<const Function> CsvRecords();
std::span<const Function> XmlRecords();
std::span<const Function> XPaths();
std::span<const Function> SpatialFunctions();
std::span<const Function> VariantFunctions();
std::span<const Function> Transforms();
std::span<const Function> Generators();
std::span<const Function> AggregateParts();
std::span<const Function> Statistics();
std::span<const Function> Distributions();
std::span<const Function> CountingSketches();
std::span<const Function> FrequentItems();
std::span<const Function> HllSketches();
std::span<const Function> ThetaSketches();
std::span<const Function> KllSketches();
std::span<const Function> Draws();
std::span<const Function> TimeWindows();

// A list of more items than this is refused before it is built, and so is text of more bytes.
inline constexpr int64_t kLongestBuilt = int64_t{1} << 28;
void RequireBuildable(Int128 size);

}  // namespace bergy::spark
