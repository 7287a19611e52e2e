#include "upkeep/file_ranges.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>

namespace bergy {
namespace {

struct Bound {
  long double place = 0;  // which holds any 64-bit integer exactly
  Literal* value = nullptr;
  int32_t* index = nullptr;
};

// Reads what follows the common prefix as a number, whose digits are the bytes that occur. So
// codes such as "order-0042" lie as evenly as their numbers do.
void PlaceStrings(std::vector<Bound>& bounds) {
  constexpr size_t kDigits = 15;  // as many as fit
  std::string_view prefix = bounds[0].value->bytes();
  for (const Bound& bound : bounds) {
    const auto end = std::ranges::mismatch(prefix, bound.value->bytes()).in1;
    prefix = prefix.substr(0, end - prefix.begin());
  }
  const auto rest = [&](const Bound& bound) {
    return std::string_view(bound.value->bytes()).substr(prefix.size(), kDigits);
  };
  std::array<int, 256> digits{};
  for (const Bound& bound : bounds) {
    for (const char c : rest(bound)) digits[static_cast<uint8_t>(c)] = 1;
  }
  // The bounds of unsorted text are all near A and Z, which must not become neighbours.
  for (const std::string_view ends : {"09", "AZ", "az"}) {
    const std::span kind(digits.begin() + ends[0], digits.begin() + ends[1] + 1);
    const auto first = std::ranges::find(kind, 1);
    if (first != kind.end()) std::fill(first, std::find(kind.rbegin(), kind.rend(), 1).base(), 1);
  }
  const int base = std::reduce(digits.begin(), digits.end());
  std::exclusive_scan(digits.begin(), digits.end(), digits.begin(), 0);
  for (Bound& bound : bounds) {
    const std::string_view text = rest(bound);
    Int128 number = 0;
    for (size_t i = 0; i < kDigits; ++i)
      number = number * base + (i < text.size() ? digits[static_cast<uint8_t>(text[i])] : 0);
    bound.place = static_cast<long double>(number);
  }
}

long double NumberOf(const Literal& value) {
  if (const auto* integer = value.If<int64_t>()) return *integer;
  if (const auto* real = value.If<double>()) return *real;
  if (const auto* unscaled = value.If<Int128>()) return static_cast<long double>(*unscaled);
  return value.boolean() ? 1 : 0;
}

// From 0 to 1, with infinities at the ends. `numbers` are in order.
std::vector<double> Scale(const std::vector<long double>& numbers) {
  auto finite = numbers | std::views::filter([](long double x) { return std::isfinite(x); });
  const long double least = finite.empty() ? 0 : finite.front();
  const long double width = finite.empty() ? 0 : finite.back() - least;
  std::vector<double> places;
  places.reserve(numbers.size());
  for (const long double number : numbers) {
    const long double place = width > 0 ? (number - least) / width : number - least + 0.5;
    places.push_back(static_cast<double>(std::clamp<long double>(place, 0, 1)));
  }
  return places;
}

double LookupFiles(const FileRanges& ranges, const std::vector<FileRange>& files) {
  // Slot 2n is value n, and the next slot is all that lies between it and value n + 1.
  std::vector<double> depth(2 * ranges.values.size() + 1);
  std::vector<size_t> probes;
  double unknown = 0;
  const auto places = ranges.places.begin();
  for (size_t i = 0; i < files.size(); ++i) {
    const auto [lower, upper] = ranges.files[i];
    if (lower == FileRanges::kUnknown) unknown += files[i].share;
    if (lower < 0) continue;
    depth[2 * lower] += files[i].share;
    depth[2 * upper + 1] -= files[i].share;
    const double middle = std::midpoint(places[lower], places[upper]);
    const auto above = std::lower_bound(places + lower, places + upper, middle);
    probes.push_back(2 * (above - places) - (*above > middle ? 1 : 0));
  }
  std::partial_sum(depth.begin(), depth.end(), depth.begin());
  double total = 0;
  for (const size_t slot : probes) total += std::max(depth[slot], 1.0);
  return unknown + (probes.empty() ? 0 : total / static_cast<double>(probes.size()));
}

bool IsKnown(const ColumnRange& range) {
  return !range.values || (!range.lower.is_null() && !range.upper.is_null());
}

}  // namespace

std::vector<FileRanges::Span> FileRanges::InOrder() const {
  std::vector<Span> spans = files;
  std::erase_if(spans, [](const Span& span) { return span.lower < 0; });
  std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.lower, span.upper); });
  return spans;
}

bool CanHaveBounds(const FieldPath& path) {
  const Type& type = path.back()->type;
  return !IsRepeated(path) && !type.is_nested() && type.kind < Type::Kind::kUnknown;
}

FileRange RangeOfFile(const TableMetadata& metadata, const ContentFile& file, const Field& field) {
  FileRange result{RangeOfMetrics(file.FindMetrics(field.id), field.type)};
  const std::vector<PartitionField>& parts = metadata.spec(file.partition.spec_id).fields;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].source_id != field.id) continue;
    const Transform& transform = parts[i].transform;
    if (transform.kind == Transform::Kind::kBucket && transform.width > 0)
      result.share = std::min(result.share, 1.0 / transform.width);
    if (!IsKnown(result.range))
      result.range = RangeOfSource(RangeOfValue(file.partition.values[i]), transform, field.type);
  }
  return result;
}

FileRanges PlaceRanges(std::vector<FileRange> files) {
  FileRanges ranges;
  ranges.files.resize(files.size());
  std::vector<Bound> bounds;
  for (size_t i = 0; i < files.size(); ++i) {
    ColumnRange& range = files[i].range;
    if (!range.values) {
      ranges.files[i] = {FileRanges::kNoValues, FileRanges::kNoValues};
    } else if (IsKnown(range)) {
      bounds.push_back({0, &range.lower, &ranges.files[i].lower});
      bounds.push_back({0, &range.upper, &ranges.files[i].upper});
    } else {
      ++ranges.unknown_files;
    }
  }
  if (!bounds.empty() && bounds[0].value->If<std::string>() != nullptr) {
    PlaceStrings(bounds);
  } else {
    for (Bound& bound : bounds) bound.place = NumberOf(*bound.value);
  }
  std::ranges::sort(bounds, [](const Bound& a, const Bound& b) {
    return a.place != b.place ? a.place < b.place : CompareAsSql(*a.value, *b.value) < 0;
  });
  std::vector<long double> numbers;
  for (const Bound& bound : bounds) {
    if (numbers.empty() || CompareAsSql(ranges.values.back(), *bound.value) != 0) {
      ranges.values.push_back(std::move(*bound.value));
      numbers.push_back(bound.place);
    }
    *bound.index = static_cast<int32_t>(numbers.size() - 1);
  }
  ranges.places = Scale(numbers);
  ranges.lookup_files = LookupFiles(ranges, files);
  return ranges;
}

}  // namespace bergy
