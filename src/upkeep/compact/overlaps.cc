#include "upkeep/compact/overlaps.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/scan/column_range.h"
#include "iceberg/write/encoders/metrics.h"

namespace bergy {
namespace {

using Indexes = std::vector<size_t>;

// A range of one key, and the files that fill it.
struct Span {
  Literal lower;
  Literal upper;
  Indexes files;
  bool is_constant = false;  // every row has the one value, so the next key orders them
};

class Finder {
 public:
  Finder(const TableMetadata& table, const std::vector<SortField>& order,
         const std::vector<const ContentFile*>& files)
      : table_(table), order_(order), files_(files), modes_(MetricsModesOf(table)) {}

  bool HasBounds(size_t key) const {
    return key < order_.size() && order_[key].transform.kind != Transform::Kind::kBucket &&
           modes_.at(order_[key].source_id).kind >= MetricsMode::Kind::kTruncate;
  }

  void Find(const Indexes& members, size_t key, std::vector<Indexes>& found) const {
    if (members.size() < 2 || !HasBounds(key)) return;
    std::optional<std::vector<Span>> spans = SpansOf(members, key);
    if (!spans) return found.push_back(members);

    std::vector<Span> overlapping;
    std::map<Literal, Indexes> constants;
    for (Span& span : Joined(std::move(*spans), false)) {
      if (span.files.size() > 1) {
        overlapping.push_back(std::move(span));
      } else if (span.is_constant) {
        constants[span.lower].push_back(span.files[0]);
      }
    }
    // Sorting may leave a file of one value at either end of a set, and the next key of that file
    // must not overlap with any other of that value.
    for (Span& span : Joined(std::move(overlapping), true)) {
      for (const Literal& end : {span.lower, span.upper}) {
        if (const auto touching = constants.extract(end); touching && HasBounds(key + 1)) {
          span.files.insert(span.files.end(), touching.mapped().begin(), touching.mapped().end());
        }
      }
      found.push_back(std::move(span.files));
    }
    for (const auto& [value, files] : constants) Find(files, key + 1, found);
  }

 private:
  // Files with nothing but NULL and NaN have no span. Nothing if a file's range is not known.
  std::optional<std::vector<Span>> SpansOf(const Indexes& members, size_t key) const {
    const SortField& field = order_[key];
    const Type& type = FindField(table_.schema().fields, field.source_id)->type;
    std::vector<Span> spans;
    for (const size_t file : members) {
      const ColumnRange range = RangeOfMetrics(files_[file]->FindMetrics(field.source_id), type);
      if (!range.values) continue;
      if (range.lower.is_null() || range.upper.is_null()) return std::nullopt;
      spans.push_back({range.lower, range.upper, {file}, !range.nulls && !range.nans});
    }
    if (type.is_bytes()) UndoRoundingUp(spans, type);
    for (Span& span : spans) {
      for (Literal* end : {&span.lower, &span.upper}) {
        *end = Apply(field.transform, *end, type);
        if (const auto* real = end->If<double>(); real != nullptr && *real == 0) *end = 0.0;
      }
      span.is_constant = span.is_constant && span.lower == span.upper;
    }
    return spans;
  }

  // A long value is cut short in a lower bound, and also raised in an upper one. Files that meet
  // within one prefix would seem to overlap, however well they were sorted.
  void UndoRoundingUp(std::vector<Span>& spans, const Type& type) const {
    const bool is_utf8 = type.kind == Type::Kind::kString;
    std::map<Literal, Literal> prefixes;
    for (const Span& span : spans) {
      const std::string& lower = span.lower.bytes();
      const size_t length = is_utf8 ? Utf8Length(lower) : lower.size();
      const bool may_be_cut = std::ranges::any_of(
          modes_, [&](const auto& mode) { return std::cmp_equal(mode.second.length, length); });
      if (const auto next = may_be_cut ? NextAfterPrefix(lower, is_utf8) : std::nullopt) {
        prefixes[*next] = span.lower;
      }
    }
    for (Span& span : spans) {
      const auto prefix = prefixes.find(span.upper);
      if (prefix == prefixes.end() || prefix->second < span.lower) continue;
      span.upper = prefix->second;
      span.is_constant = false;
    }
  }

  static std::vector<Span> Joined(std::vector<Span> spans, bool if_touching) {
    std::ranges::sort(spans, {}, [](const Span& span) { return std::tie(span.lower, span.upper); });
    std::vector<Span> joined;
    for (Span& span : spans) {
      Span* last = joined.empty() ? nullptr : &joined.back();
      if (last == nullptr || (if_touching ? span.lower > last->upper : span.lower >= last->upper)) {
        joined.push_back(std::move(span));
        continue;
      }
      last->upper = std::max(last->upper, span.upper);
      last->files.insert(last->files.end(), span.files.begin(), span.files.end());
    }
    return joined;
  }

  const TableMetadata& table_;
  const std::vector<SortField>& order_;
  const std::vector<const ContentFile*>& files_;
  const MetricsModes modes_;
};

}  // namespace

std::vector<std::vector<size_t>> FindOverlaps(const TableMetadata& table,
                                              const std::vector<SortField>& order,
                                              const std::vector<const ContentFile*>& files) {
  const Finder finder(table, order, files);
  if (!finder.HasBounds(0)) {
    throw Invalid("cannot sort incrementally by {}: files record no range of it",
                  TermToString(table.schema(), order[0].source_id, order[0].transform));
  }
  Indexes all(files.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Indexes> found;
  finder.Find(all, 0, found);
  return found;
}

}  // namespace bergy
