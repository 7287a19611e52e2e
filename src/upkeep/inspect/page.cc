#include <fmt/ranges.h>

#include <cmath>

#include "base/controls.h"
#include "base/text.h"
#include "iceberg/codec/compression.h"
#include "spark/types/base64.h"
#include "upkeep/inspect/output.h"

namespace bergy {

// The files of inspect_page/ as one document, which cmake/EmbedPage.cmake makes.
std::string_view InspectPageTemplate();

namespace {

// In base64 no text from the table can end the element, and gzip makes it a tenth of the size.
std::string DataElement(std::string_view id, std::string_view json) {
  constexpr int kLevel = 3;
  return fmt::format("<script type=\"application/gzip\" id=\"{}\">{}</script>\n", id,
                     spark::ToBase64(Compress(Codec::kGzip, json, kLevel)));
}

// Each place is given as the number of steps from the one before, which takes fewer digits.
std::string RangesJson(const FileRanges& ranges, const Type& type) {
  constexpr double kSteps = 1 << 24;
  constexpr size_t kLongest = 100;
  std::string values;
  std::vector<int64_t> steps;
  int64_t previous = 0;
  for (size_t i = 0; i < ranges.values.size(); ++i) {
    std::string text = ToText(ranges.values[i], type);
    if (const size_t size = Utf8Prefix(text, kLongest).size(); size < text.size())
      text = text.substr(0, size) + "…";
    values.append(i > 0 ? "," : "").append(EscapedJsonString(text));
    steps.push_back(std::llround(ranges.places[i] * kSteps) - previous);
    previous += steps.back();
  }
  std::vector<int32_t> lower;
  std::vector<int32_t> extent;
  for (const FileRanges::Span& span : ranges.files) {
    lower.push_back(span.lower);
    extent.push_back(span.upper - span.lower);
  }
  return fmt::format(R"({{"values":[{}],"steps":[{}],"lower":[{}],"extent":[{}]}})", values,
                     fmt::join(steps, ","), fmt::join(lower, ","), fmt::join(extent, ","));
}

// The places of a few evenly spaced files, so that the page can sketch every column without loading
// all their ranges.
std::string SketchJson(const FileRanges& ranges) {
  constexpr size_t kLines = 12;
  const std::vector<FileRanges::Span> spans = ranges.InOrder();
  const size_t count = std::min(spans.size(), kLines);
  std::vector<std::string> lines;
  for (size_t i = 0; i < count; ++i) {
    const auto [lower, upper] = spans[(2 * i + 1) * spans.size() / (2 * count)];
    lines.push_back(fmt::format("[{:.3f},{:.3f}]", ranges.places[lower], ranges.places[upper]));
  }
  return '[' + Join(lines, ",") + ']';
}

}  // namespace

std::string InspectionPage(const Inspection& inspection) {
  std::string data = DataElement("inspection", InspectionJson(inspection));
  std::vector<std::string> sketches;
  for (const InspectedColumn& column : inspection.columns) {
    if (!column.ranges) continue;
    sketches.push_back(fmt::format("\"{}\":{}", column.field.id, SketchJson(*column.ranges)));
    data += DataElement(fmt::format("ranges-{}", column.field.id),
                        RangesJson(*column.ranges, column.field.type));
  }
  data += DataElement("sketches", '{' + Join(sketches, ",") + '}');
  constexpr std::string_view kMark = "<!-- data -->";
  std::string page(InspectPageTemplate());
  return page.replace(page.find(kMark), kMark.size(), data);
}

}  // namespace bergy
