#include "frontends/cli/inspect_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "base/calendar.h"
#include "base/text.h"
#include "iceberg/spec/sql_spelling.h"
#include "upkeep/amounts.h"

namespace bergy::cli {
namespace {

constexpr size_t kFewSnapshots = 5;
constexpr size_t kFewManifests = 6;
constexpr size_t kFewFiles = 3;
constexpr size_t kPlotHeight = 16;
constexpr size_t kPlotWidth = 72;

using Row = std::vector<std::string>;

std::string Grouped(int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string Several(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", Grouped(number), noun, number == 1 ? "" : "s");
}

std::string Padded(const std::string& text, size_t width) {
  return text + std::string(width - std::min(width, Width(text)), ' ');
}

// The end is kept, as that is where the names of one write's files differ.
std::string ShortenedPath(const std::string& path, size_t width) {
  constexpr size_t kEnd = 14;
  if (Width(path) <= width || Utf8Length(path) <= kEnd) return path;
  const std::string start(Utf8Prefix(path, Utf8Length(path) - kEnd));
  const std::string end = path.substr(start.size());
  return Shortened(start, width - std::min(Width(end), width - 1)) + end;
}

std::string Percent(int64_t part, int64_t whole) {
  const double share = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return share < 0.1 ? "under 0.1%" : fmt::format("{:.1f}%", share);
}

std::string Lookup(const FileRanges& ranges) {
  if (ranges.files.empty()) return "";
  if (ranges.values.empty()) return ranges.unknown_files > 0 ? "no bounds" : "no values";
  return fmt::format("a lookup reads {} of {}", Grouped(std::llround(ranges.lookup_files)),
                     Several(std::ssize(ranges.files), "file"));
}

class Writer {
 public:
  Writer(const Inspection& inspection, const InspectionStyle& style, const Terminal& terminal)
      : inspection_(inspection),
        metadata_(inspection.metadata),
        style_(style),
        terminal_(terminal) {}

  std::string Write() && {
    text_ = terminal_.Bold(Visible(inspection_.name)) + '\n';
    Summary();
    Columns();
    Layout();
    History();
    if (style_.plot && inspection_.chosen_column)
      Plot(inspection_.columns[*inspection_.chosen_column]);
    Tree();
    return std::move(text_);
  }

 private:
  void Line(std::string_view line) {
    text_.append(Visible(line.substr(0, line.find_last_not_of(' ') + 1))) += '\n';
  }

  void Section(const std::string& title, std::vector<Row> rows = {}) {
    constexpr size_t kWidest = 40;  // one long cell must not push all the others aside
    if (!title.empty()) text_ += '\n' + terminal_.Bold(Visible(title)) + '\n';
    std::vector<size_t> widths;
    for (Row& row : rows) {
      widths.resize(std::max(widths.size(), row.size()));
      for (size_t i = 0; i < row.size(); ++i) {
        row[i] = Visible(row[i]);
        if (Width(row[i]) <= kWidest) widths[i] = std::max(widths[i], Width(row[i]));
      }
    }
    for (const Row& row : rows) {
      std::string line;
      for (size_t i = 0; i < row.size(); ++i) {
        if (widths[i] > 0 || !row[i].empty()) line += "  " + Padded(row[i], widths[i]);
      }
      Line(line);
    }
  }

  // A line of the tree. Its path gives way if the terminal is narrow.
  void Node(const std::string& before, const std::string& path, const std::string& note = "") {
    constexpr size_t kNarrowest = 24;
    std::string shown = Visible(Relative(path));
    if (const size_t columns = terminal_.columns(); columns > 0 && !style_.all) {
      const size_t taken = Width(before) + Width(note) + 2;
      shown = ShortenedPath(shown, std::max(columns, taken + kNarrowest) - taken);
    }
    text_ += before + shown + (note.empty() ? "" : "  " + terminal_.Dim(note)) + '\n';
  }

  size_t Shown(size_t count, size_t few) const {
    return style_.all || count <= few + 1 ? count : few;
  }

  static std::string More(size_t count, const std::string& noun) {
    return fmt::format("… {}; --all shows them",
                       Several(static_cast<int64_t>(count), "more " + noun));
  }

  std::string Relative(const std::string& path) const {
    const std::string_view root = std::string_view(metadata_.location)
                                      .substr(0, metadata_.location.find_last_not_of('/') + 1);
    const bool is_inside = path.starts_with(root) && path[root.size()] == '/';
    return is_inside ? path.substr(root.size() + 1) : path;
  }

  void Summary() {
    const FileTotals& totals = inspection_.totals;
    std::vector<Row> rows = {
        {"location", metadata_.location},
        {"format", fmt::format("version {}", metadata_.format_version)},
        {"data", fmt::format("{} in {}, {}", Several(totals.rows, "row"),
                             Several(totals.data_files, "file"), Bytes(totals.data_bytes))}};
    if (totals.data_files > 1) rows.push_back({"file sizes", FileSizes()});
    if (totals.deleted_rows > 0) {
      rows.push_back(
          {"deleted", fmt::format("{}{} ({})", inspection_.deleted_rows_are_exact ? "" : "at most ",
                                  Several(totals.deleted_rows, "row"),
                                  Percent(totals.deleted_rows, totals.rows))});
    }
    if (totals.equality_deletes > 0) {
      rows.push_back({"equality deletes",
                      fmt::format("{}, against {}", Several(totals.equality_deletes, "key"),
                                  Several(totals.files_with_equality_deletes, "data file"))});
    }
    Section("", std::move(rows));
  }

  static std::string Spread(std::vector<int64_t> sizes) {
    std::ranges::sort(sizes);
    return fmt::format("{} to {}, median {}", Bytes(sizes.front()), Bytes(sizes.back()),
                       Bytes(sizes[sizes.size() / 2]));
  }

  std::string FileSizes() const {
    std::vector<int64_t> sizes;
    for (const InspectedManifest& manifest : inspection_.manifests) {
      for (const InspectedFile& file : manifest.files) {
        if (file.content == FileContent::kData) sizes.push_back(file.bytes);
      }
    }
    return Spread(std::move(sizes));
  }

  void Columns() {
    std::vector<Row> rows;
    for (const InspectedColumn& column : inspection_.columns) {
      const Field& field = column.field;
      const bool is_struct = field.type.kind == Type::Kind::kStruct;
      rows.push_back(
          {column.name,
           (is_struct ? "struct" : SqlTypeName(field.type)) + (field.required ? " not null" : ""),
           column.ranges ? Lookup(*column.ranges) : "",
           field.doc.empty() ? "" : "-- " + field.doc});
    }
    Section("Schema", std::move(rows));
  }

  void Layout() {
    const auto list = [](const std::vector<std::string>& terms) {
      return terms.empty() ? "nothing" : Join(terms, ", ");
    };
    std::map<int32_t, int64_t> files;
    std::vector<int64_t> sizes;
    for (const InspectedPartition& partition : inspection_.partitions) {
      if (partition.totals.data_files == 0) continue;
      files[partition.spec_id] += partition.totals.data_files;
      sizes.push_back(partition.totals.data_bytes);
    }
    std::vector<Row> rows = {{"partitioned by", list(PartitionTerms(metadata_, metadata_.spec()))}};
    for (const auto& [id, count] : files) {
      if (id == metadata_.default_spec_id) continue;
      rows.push_back(
          {"earlier by", fmt::format("{} ({})", list(PartitionTerms(metadata_, metadata_.spec(id))),
                                     Several(count, "file"))});
    }
    if (sizes.size() > 1)
      rows.push_back({"partitions", Grouped(std::ssize(sizes)) + ", of " + Spread(sizes)});
    rows.push_back({"sorted by", list(SortTerms(metadata_))});
    Section("Layout", std::exchange(rows, {}));
    for (const auto& [key, value] : metadata_.properties) rows.push_back({key, value});
    if (!rows.empty()) Section("Properties", std::move(rows));
  }

  // The newest snapshots, and any other that has a name or is the one inspected.
  void History() {
    std::map<SnapshotId, std::vector<std::string>> names;
    if (inspection_.snapshot_id) names[*inspection_.snapshot_id];
    for (const auto& [name, ref] : metadata_.refs)
      names[ref.snapshot_id].push_back((ref.is_tag ? "tag " : "branch ") + name);
    const size_t count = metadata_.snapshots.size();
    std::vector<Row> rows;
    for (const Snapshot* snapshot : NewestFirst(metadata_)) {
      if (rows.size() >= Shown(count, kFewSnapshots) && !names.contains(snapshot->id)) continue;
      constexpr int64_t kFarthest = 9'000'000'000'000;  // seconds that fit, as microseconds
      const int64_t seconds = std::clamp(snapshot->timestamp_ms / 1000, -kFarthest, kFarthest);
      rows.push_back({std::to_string(snapshot->id),
                      FormatTimestamp(seconds * kMicrosPerSecond, ' ') + " UTC",
                      snapshot->operation, Join(names[snapshot->id], ", ")});
    }
    const size_t hidden = count - rows.size();
    if (count > 0) Section("Snapshots", std::move(rows));
    if (hidden > 0) Line("  " + More(hidden, "snapshot"));
  }

  // Files go down the page in order of their lower bounds, several to a line if there are many.
  void Plot(const InspectedColumn& column) {
    const FileRanges& ranges = *column.ranges;
    if (ranges.files.empty()) return;
    Section(fmt::format("Ranges of {}: {}", column.name, Lookup(ranges)));
    const std::vector<FileRanges::Span> spans = ranges.InOrder();
    if (spans.empty()) return;
    const auto cell = [&](int32_t value) {
      return std::min(static_cast<size_t>(ranges.places[value] * kPlotWidth), kPlotWidth - 1);
    };
    const size_t height = std::min(spans.size(), kPlotHeight);
    for (size_t y = 0; y < height; ++y) {
      const size_t first = y * spans.size() / height;
      const size_t count = (y + 1) * spans.size() / height - first;
      std::array<size_t, kPlotWidth> depths{};
      for (size_t i = first; i < first + count; ++i) {
        for (size_t x = cell(spans[i].lower); x <= cell(spans[i].upper); ++x) ++depths[x];
      }
      constexpr std::array kShades = {" ", "░", "▒", "▓", "█"};
      std::string line = "  │";
      for (const size_t depth : depths) line += kShades[(4 * depth + count - 1) / count];
      Line(line + "│");
    }
    const auto label = [&](const Literal& value) {
      return Shortened(Visible(ToText(value, column.field.type)), kPlotWidth / 2);
    };
    const std::string last = label(ranges.values.back());
    Line("  " + Padded(label(ranges.values.front()), kPlotWidth + 2 - Width(last)) + last);
    if (ranges.unknown_files > 0)
      Line(fmt::format("  and {} with no bounds", Several(ranges.unknown_files, "file")));
  }

  static std::string Twig(bool is_last) { return is_last ? "└─ " : "├─ "; }

  void Tree() {
    Section("Files");
    Node("  ", inspection_.metadata_file);
    const Snapshot* snapshot = metadata_.FindSnapshot(inspection_.snapshot_id);
    if (snapshot == nullptr) return Line("  └─ no snapshot yet");
    Node(fmt::format("  └─ snapshot {}  ", snapshot->id),
         snapshot->manifest_list.empty() ? "(no manifest list)" : snapshot->manifest_list);
    const size_t count = inspection_.manifests.size();
    const size_t shown = Shown(count, kFewManifests);
    for (size_t i = 0; i < shown; ++i) Manifest(inspection_.manifests[i], i + 1 == count);
    if (shown < count) Line("     └─ " + More(count - shown, "manifest"));
  }

  void Manifest(const InspectedManifest& each, bool is_last) {
    const size_t count = each.files.size();
    const bool is_data = each.manifest.content == ManifestContent::kData;
    Node("     " + Twig(is_last), each.manifest.path,
         Several(std::ssize(each.files), is_data ? "data file" : "delete file"));
    const std::string indent = is_last ? "        " : "     │  ";
    const size_t shown = Shown(count, kFewFiles);
    for (size_t i = 0; i < shown; ++i) {
      const InspectedFile& file = each.files[i];
      std::string note = Several(file.rows, "row") + ", " + Bytes(file.bytes);
      if (!is_data) note = fmt::format("{}, {}", KindOf(file), note);
      if (file.deleted_rows > 0) note += ", " + Grouped(file.deleted_rows) + " deleted";
      Node(indent + Twig(i + 1 == count), file.path, note);
    }
    if (shown < count) Line(indent + Twig(true) + More(count - shown, "file"));
  }

  const Inspection& inspection_;
  const TableMetadata& metadata_;
  InspectionStyle style_;
  Terminal terminal_;
  std::string text_;
};

}  // namespace

std::string InspectionText(const Inspection& inspection, const InspectionStyle& style,
                           const Terminal& terminal) {
  return Writer(inspection, style, terminal).Write();
}

}  // namespace bergy::cli
