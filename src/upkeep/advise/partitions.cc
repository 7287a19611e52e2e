// Findings about the partition spec. Only the files of the current one count. There is at most one,
// since the SQL of two would clash.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/calendar.h"
#include "base/text.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/scan/column_range.h"
#include "upkeep/advise/advice.h"
#include "upkeep/amounts.h"

namespace bergy {
namespace {

using enum Transform::Kind;

constexpr int64_t kGigabyte = int64_t{1} << 30;
constexpr int64_t kLargeTable = 100 * kGigabyte;
constexpr int64_t kHugeTable = 10 * 1024 * kGigabyte;
constexpr int64_t kSmallPartition = kGigabyte / 32;
constexpr int64_t kLargePartition = 10 * kGigabyte;

// A part of a time, as the digits of yyyyMMddHH that it takes.
struct TimePart {
  size_t start = 0;
  size_t end = 0;
};

constexpr auto kTimeParts =
    std::to_array<TimePart>({{0, 10}, {0, 8}, {0, 6}, {0, 4}, {4, 6}, {6, 8}, {8, 10}});

std::string Digits(std::string text) {
  std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
  return text;
}

int64_t MicrosOf(const Literal& value, const Type& type) {
  return Apply({type.kind == Type::Kind::kDate ? kDay : kHour}, value, type).integer() *
         (type.kind == Type::Kind::kDate ? kMicrosPerDay : kMicrosPerHour);
}

class PartitionRules {
 public:
  explicit PartitionRules(Advice& advice)
      : advice_(advice), schema_(advice.metadata.schema()), spec_(advice.metadata.spec()) {
    for (const auto& [partition, files] : advice.survey.partitions) {
      if (partition.spec_id != spec_.id) continue;
      keys_.push_back(partition.values);
      files_.insert(files_.end(), files.begin(), files.end());
    }
    for (const ContentFile* file : files_) bytes_ += file->size;
    for (size_t i = 0; i < spec_.fields.size(); ++i) {
      if (spec_.fields[i].transform.kind != kVoid) live_.push_back(i);
    }
  }

  std::optional<Finding> Find() const {
    const auto is_known = [&](size_t i) {
      return spec_.fields[i].transform.kind != kUnknown &&
             FindField(schema_.fields, spec_.fields[i].source_id) != nullptr;
    };
    if (keys_.empty() || !std::ranges::all_of(live_, is_known)) return std::nullopt;
    std::optional<Finding> finding = HandMade();
    if (!finding && Mean(std::ssize(keys_)) > kLargePartition) return TooCoarse();
    if (!finding) finding = TooFine();
    if (!finding || OverwritesPartitions()) return std::nullopt;
    finding->evidence +=
        " Afterwards, a job that overwrites partitions would replace the new, wider ones: see "
        "first "
        "that none does.";
    return finding;
  }

 private:
  // Such a job would wipe out its rows' neighbours, once they shared a partition.
  bool OverwritesPartitions() const {
    return std::ranges::any_of(advice_.metadata.snapshots, [](const Snapshot& snapshot) {
      return snapshot.summary.contains("replace-partitions");
    });
  }

  int64_t Mean(int64_t partitions) const { return bytes_ / partitions; }
  const Type& SourceType(size_t i) const {
    return FindField(schema_.fields, spec_.fields[i].source_id)->type;
  }

  std::string Term(size_t i) const {
    return TermToString(schema_, spec_.fields[i].source_id, spec_.fields[i].transform);
  }

  std::string Drop(size_t i) const { return advice_.Alter("DROP PARTITION FIELD " + Term(i)); }

  // Puts a unit of `column` in place of field `i`, or adds it.
  std::string Use(std::optional<size_t> i, FieldId column, Transform transform) const {
    std::string term = TermToString(schema_, column, transform);
    // A hand-made column often has the very name that the field would get.
    const std::string usual =
        FindField(schema_.fields, column)->name + '_' + ToString(Transform{transform.kind});
    if (FindChild(schema_.fields, usual) != nullptr)
      term += " AS " + QuoteName(usual + "_partition");
    return advice_.Alter(i ? fmt::format("REPLACE PARTITION FIELD {} WITH {}", Term(*i), term)
                           : "ADD PARTITION FIELD " + term);
  }

  // The field that divides by time. The identity of a date is as fine as a day.
  std::optional<size_t> TimeField() const {
    const auto found = std::ranges::find_if(live_, [&](size_t i) {
      const Transform& transform = spec_.fields[i].transform;
      return transform.is_temporal() ||
             (transform.kind == kIdentity && IsDateOrTimestamp(SourceType(i)));
    });
    return found == live_.end() ? std::nullopt : std::optional(*found);
  }

  Transform::Kind UnitOf(size_t i) const {
    const Transform::Kind kind = spec_.fields[i].transform.kind;
    return kind != kIdentity ? kind : SourceType(i).kind == Type::Kind::kDate ? kDay : kHour;
  }

  // Whether the field's values are days that are written as text or numbers.
  bool HoldsDays(size_t i) const {
    return std::ranges::all_of(keys_, [&](const Literal::List& key) {
      if (key[i].is_null()) return true;
      if (spec_.fields[i].transform.kind != kIdentity) return false;
      const std::string digits = Digits(ToText(key[i], SourceType(i)));
      return digits.size() == 8 && digits >= "19" && digits < "22" && digits.substr(4, 2) <= "12" &&
             digits.substr(6) <= "31";
    });
  }

  std::string Sizes() const {
    return fmt::format("{} lie in {}, of {} on average.", Bytes(bytes_),
                       Count(std::ssize(keys_), "partition"), Bytes(Mean(std::ssize(keys_))));
  }

  // Whether field `i` is that part of the column's times in every file, in a zone that is `offset`
  // hours from UTC, or one more in summer.
  bool Repeats(size_t i, const Field& column, TimePart part, int offset) const {
    const auto is_part = [&](const std::string& value, const Literal& time, int hours) {
      const std::string all =
          Digits(FormatTimestamp(MicrosOf(time, column.type) + hours * kMicrosPerHour, ' '));
      return ParseInteger(all.substr(part.start, part.end - part.start)) == ParseInteger(value);
    };
    return std::ranges::all_of(files_, [&](const ContentFile* file) {
      const Literal& value = file->partition.values[i];
      const ColumnRange range = RangeInFile(*file, column.id, column.type);
      if (value.is_null() || !range.values) return value.is_null() && !range.values;
      if (range.lower.is_null() || range.upper.is_null()) return false;
      const std::string digits = Digits(ToText(value, SourceType(i))).substr(0, 10);
      return std::ranges::all_of(std::array{range.lower, range.upper}, [&](const Literal& time) {
        return is_part(digits, time, offset) || (offset != 0 && is_part(digits, time, offset + 1));
      });
    });
  }

  std::optional<TimePart> PartOf(size_t i, const Field& column) const {
    const PartitionField& field = spec_.fields[i];
    const Type::Kind kind = SourceType(i).kind;
    if (field.source_id == column.id || field.transform.kind != kIdentity ||
        (kind == Type::Kind::kDate && column.type.kind == kind) ||
        (kind != Type::Kind::kDate && kind != Type::Kind::kString && kind != Type::Kind::kInt &&
         kind != Type::Kind::kLong)) {
      return std::nullopt;
    }
    for (const TimePart part : kTimeParts) {
      for (int offset = -12; offset <= 14; ++offset) {
        if (Repeats(i, column, part, offset)) return part;
      }
    }
    return std::nullopt;
  }

  std::optional<Finding> HandMade() const {
    std::vector<Field> times;
    ForEachField(schema_.fields, [&](const FieldPath& path) {
      if (keys_.size() > 1 && CanHaveBounds(path) && IsDateOrTimestamp(path.back()->type))
        times.push_back(*path.back());
    });
    for (const Field& column : times) {
      std::vector<size_t> copies;
      bool has_year = false;
      size_t digits = 0;
      for (const size_t i : live_) {
        const std::optional<TimePart> part = PartOf(i, column);
        if (!part) continue;
        copies.push_back(i);
        has_year = has_year || part->start == 0;
        digits = std::max(digits, part->end);
      }
      if (has_year) return Hide(copies, column, digits);
    }
    return std::nullopt;
  }

  Finding Hide(std::vector<size_t> copies, const Field& column, size_t digits) const {
    std::vector<std::string> names;
    for (const size_t i : copies) names.push_back(Term(i));
    const std::string time = advice_.ColumnName(column.id);
    Finding finding{
        "hand-made-partition",
        fmt::format(
            "In all {} files, partitioning by {} only repeats {}. Writers must keep them in "
            "step, and a filter on {} skips no partition, as it would with a transform.",
            files_.size(), Join(names, ", "), time, time)};
    const size_t first = copies[0];
    const bool has_transform = std::ranges::any_of(live_, [&](size_t i) {
      return spec_.fields[i].source_id == column.id && spec_.fields[i].transform.kind != kBucket;
    });
    if (!has_transform) copies.erase(copies.begin());
    for (const size_t i : copies) finding.sql.push_back(Drop(i));
    const bool by_hour =
        digits == 10 && bytes_ >= kLargeTable && CanTransform({kHour}, column.type);
    const Transform::Kind unit = by_hour       ? kHour
                                 : digits >= 8 ? kDay
                                 : digits == 6 ? kMonth
                                               : kYear;
    if (!has_transform) finding.sql.push_back(Use(first, column.id, {unit}));
    finding.sql.push_back(advice_.RewriteAll());
    return finding;
  }

  std::optional<Finding> TooFine() const {
    constexpr int64_t kManyHours = 24;
    constexpr int64_t kManyPartitions = 50;
    std::vector<Literal::List> keys = keys_;
    const auto count = [&] { return std::ssize(std::set(keys.begin(), keys.end())); };
    const auto is_crumbled = [&] {
      return count() >= kManyPartitions && Mean(count()) < kSmallPartition;
    };
    Finding finding{"partitions-too-fine",
                    Sizes() +
                        " No file can be larger than its partition. Under 100 GB, a table "
                        "needs daily partitions or none."};
    std::vector<size_t> others = live_;
    std::erase_if(others, [&](size_t i) { return HoldsDays(i); });
    if (const std::optional<size_t> time = TimeField()) {
      std::erase(others, *time);
      if (UnitOf(*time) == kHour &&
          (is_crumbled() || (bytes_ < kLargeTable && count() >= kManyHours))) {
        finding.sql.push_back(Use(time, spec_.fields[*time].source_id, {kDay}));
        for (Literal::List& key : keys) {
          Literal& value = key[*time];
          const bool is_hour = spec_.fields[*time].transform.kind == kHour && !value.is_null();
          value = is_hour ? FloorDiv<int64_t>(value.integer(), 24)
                          : Apply({kDay}, value, SourceType(*time));
        }
      }
    }
    while (!others.empty() && is_crumbled()) {
      const size_t finest = std::ranges::max(others, {}, [&](size_t i) {
        std::set<Literal> values;
        for (const Literal::List& key : keys) values.insert(key[i]);
        return values.size();
      });
      std::erase(others, finest);
      for (Literal::List& key : keys) key[finest] = {};
      finding.sql.push_back(Drop(finest));
    }
    if (finding.sql.empty()) return std::nullopt;
    finding.sql.push_back(advice_.RewriteAll());
    return finding;
  }

  // The most filtered one, else the first.
  std::optional<FieldId> TimeColumn() const {
    std::vector<FieldId> candidates =
        advice_.uses ? advice_.uses->ByFilters() : std::vector<FieldId>();
    for (const Field& column : schema_.fields) candidates.push_back(column.id);
    const auto found = std::ranges::find_if(candidates, [&](FieldId id) {
      return IsDateOrTimestamp(FindField(schema_.fields, id)->type);
    });
    return found == candidates.end() ? std::nullopt : std::optional(*found);
  }

  std::optional<Finding> TooCoarse() const {
    if (bytes_ < kLargeTable) return std::nullopt;
    Finding finding{"partitions-too-coarse",
                    Sizes() +
                        " Up to 10 TB, daily partitions suit, and then hourly; above that, "
                        "hourly with buckets. This lays out new rows; rewrite_data_files "
                        "moves old ones."};
    const std::optional<size_t> time = TimeField();
    const std::optional<FieldId> column = time ? spec_.fields[*time].source_id : TimeColumn();
    const Transform::Kind unit = time ? UnitOf(*time) : kVoid;
    const bool is_huge = bytes_ > kHugeTable;
    const bool wants_hours = is_huge || (unit == kDay && Mean(std::ssize(keys_)) > kLargeTable);
    if (column && unit != kHour) {
      const bool has_hours = CanTransform({kHour}, FindField(schema_.fields, *column)->type);
      const Transform::Kind wanted = wants_hours && has_hours ? kHour : kDay;
      if (wanted != unit) finding.sql.push_back(Use(time, *column, {wanted}));
    }
    const bool has_buckets = std::ranges::any_of(
        live_, [&](size_t i) { return spec_.fields[i].transform.kind == kBucket; });
    if (const auto key = advice_.BusinessKey(); key && !has_buckets && (is_huge || !column)) {
      const int64_t shared = Mean(std::ssize(keys_)) / (unit == kDay ? 24 : 1);
      const uint64_t buckets =
          column && !time
              ? 16
              : std::bit_floor<uint64_t>(std::clamp<int64_t>(shared / kGigabyte, 4, 128));
      finding.sql.push_back(Use(std::nullopt, *key, {kBucket, static_cast<int32_t>(buckets)}));
    }
    return finding.sql.empty() ? std::nullopt : std::optional(finding);
  }

  const Advice& advice_;
  const Schema& schema_;
  const PartitionSpec& spec_;
  std::vector<size_t> live_;  // positions of the fields that are not void
  std::vector<Literal::List> keys_;
  std::vector<const ContentFile*> files_;
  int64_t bytes_ = 0;
};

}  // namespace

void AdviseOnPartitions(Advice& advice) {
  if (std::optional<Finding> finding = PartitionRules(advice).Find())
    advice.findings.push_back(*std::move(finding));
}

}  // namespace bergy
