#include "upkeep/check/state.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/io/secrets.h"
#include "upkeep/bounds.h"

namespace bergy::check {

bool SnapshotSet::Contains(size_t place) const {
  return (std::ranges::upper_bound(edges_, place) - edges_.begin()) % 2 == 1;
}

int64_t SnapshotSet::size() const {
  size_t count = 0;
  for (size_t i = 0; i < edges_.size(); i += 2) count += edges_[i + 1] - edges_[i];
  return static_cast<int64_t>(count);
}

std::vector<size_t> SnapshotSet::Places() const {
  std::vector<size_t> places;
  for (size_t i = 0; i < edges_.size(); i += 2) {
    for (size_t place = edges_[i]; place < edges_[i + 1]; ++place) places.push_back(place);
  }
  return places;
}

SnapshotSet SnapshotSet::Combine(const SnapshotSet& other, bool (*keep)(bool, bool)) const {
  const auto edge_at = [](const std::vector<size_t>& edges, size_t i) {
    return i < edges.size() ? edges[i] : std::numeric_limits<size_t>::max();
  };
  SnapshotSet result;
  for (size_t ours = 0, theirs = 0; ours < edges_.size() || theirs < other.edges_.size();) {
    const size_t edge = std::min(edge_at(edges_, ours), edge_at(other.edges_, theirs));
    if (edge_at(edges_, ours) == edge) ++ours;
    if (edge_at(other.edges_, theirs) == edge) ++theirs;
    if (keep(ours % 2 == 1, theirs % 2 == 1) != (result.edges_.size() % 2 == 1))
      result.edges_.push_back(edge);
  }
  return result;
}

SnapshotSet& SnapshotSet::operator|=(const SnapshotSet& other) {
  // Sets mostly grow by one newer snapshot at a time.
  if (!empty() && other.edges_.size() == 2 && other.edges_[0] >= edges_.back()) {
    if (other.edges_[0] > edges_.back()) edges_.insert(edges_.end(), 2, other.edges_[0]);
    edges_.back() = other.edges_[1];
    return *this;
  }
  return *this = Combine(other, [](bool a, bool b) { return a || b; });
}

SnapshotSet SnapshotSet::operator&(const SnapshotSet& other) const {
  return Combine(other, [](bool a, bool b) { return a && b; });
}

SnapshotSet SnapshotSet::operator-(const SnapshotSet& other) const {
  return Combine(other, [](bool a, bool b) { return a && !b; });
}

SnapshotSet SnapshotsOf(const Records& records) {
  SnapshotSet all;
  for (const Record& record : records) all |= record.snapshots;
  return all;
}

State::State(const Table& checked, const Host& runner, const CheckOptions& options)
    : table(checked), metadata(*checked.metadata), host(runner), deep(options.deep) {
  for (const Snapshot& snapshot : metadata.snapshots) snapshots.push_back(&snapshot);
  std::ranges::stable_sort(snapshots, {}, [](const Snapshot* snapshot) {
    return std::pair(snapshot->sequence_number, snapshot->timestamp_ms);
  });
  for (size_t place = 0; place < snapshots.size(); ++place) places_[snapshots[place]->id] = place;
}

void State::Report(Severity severity, FaultKind kind, const Place& place, std::string problem) {
  const std::scoped_lock lock(mutex);
  faults[{severity, kind, MaskUrls(place.file), MaskUrls(std::move(problem))}] |= place.snapshots;
}

bool State::Try(const Place& place, std::string_view noun, const std::function<void()>& read,
                Severity worst) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    std::string_view cause = error.what();
    // The fault names the file already.
    const std::string name = place.file + ": ";
    if (const size_t at = cause.find(name); at != std::string_view::npos)
      cause.remove_prefix(at + name.size());
    if (error.code() == ErrorCode::kNotFound) {
      Report(worst, FaultKind::kMissing, place, fmt::format("the {} does not exist", noun));
    } else if (error.code() == ErrorCode::kCorrupt) {
      Report(worst, FaultKind::kUnreadable, place,
             fmt::format("the {} cannot be read: {}", noun, cause));
    } else {
      Report(std::max(worst, Severity::kUnverified), FaultKind::kAccess, place,
             fmt::format("the {} could not be checked: {}{}{}", noun, cause,
                         error.hint().empty() ? "" : "; ", error.hint()));
    }
    return false;
  }
}

void State::NotChecked(std::string what) {
  const std::scoped_lock lock(mutex);
  if (std::ranges::count(report.not_checked, what) == 0)
    report.not_checked.push_back(std::move(what));
}

void State::ForEach(std::string_view activity, size_t count,
                    const std::function<void(size_t)>& work) const {
  const Workers readers = ReadersOf(*table.io, metadata.location, host.workers);
  const size_t round = std::max(16 * host.workers.count, 2 * readers.count);
  for (size_t first = 0; first < count; first += round) {
    host.Report(activity, static_cast<int64_t>(first), static_cast<int64_t>(count));
    ParallelFor(readers, std::min(round, count - first), [&](size_t i) { work(first + i); });
  }
}

SnapshotSet State::Only(std::optional<SnapshotId> id) const {
  const auto found = id ? places_.find(*id) : places_.end();
  return found == places_.end() ? SnapshotSet() : SnapshotSet(found->second);
}

std::string Brief(const Literal& value, const Type& type) {
  constexpr size_t kLongest = 200;
  if (value.is_null()) return "NULL";
  const std::string whole = ToText(value, type);
  std::string text(Utf8Prefix(whole, kLongest));
  if (text.size() < whole.size()) text += "...";
  return type.kind == Type::Kind::kString ? Quote(text, '\'') : text;
}

std::string BoundsProblem(const std::optional<std::string>& lower,
                          const std::optional<std::string>& upper, const ColumnRange& range,
                          const Literal& least, const Literal& greatest, const Type& type) {
  const Literal low = lower ? FromBytes(*lower, type) : Literal();
  const Literal high = upper ? FromBytes(*upper, type) : Literal();
  if ((lower && low.is_null()) || (upper && high.is_null()))
    return "has a bound that is not of type " + ToString(type);
  if (!low.is_nan() && !high.is_null() && CompareAsSql(low, high) > 0) {
    return fmt::format("has lower bound {}, which is above its upper bound {}", Brief(low, type),
                       Brief(high, type));
  }
  const BrokenBound broken = FindBrokenBound(range, least, greatest);
  if (broken == BrokenBound::kLower)
    return fmt::format("holds {}, below its lower bound {}", Brief(least, type), Brief(low, type));
  if (broken == BrokenBound::kUpper) {
    return fmt::format("holds {}, above its upper bound {}", Brief(greatest, type),
                       Brief(high, type));
  }
  return "";
}

}  // namespace bergy::check
