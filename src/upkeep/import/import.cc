#include "upkeep/import/import.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "iceberg/commit/commit.h"
#include "iceberg/evolve/definition.h"
#include "iceberg/evolve/safeguards.h"
#include "iceberg/io/location.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/io/real_paths.h"
#include "iceberg/scan/column_range.h"
#include "iceberg/spec/sql_spelling.h"
#include "iceberg/write/encoders/group_encoder.h"
#include "upkeep/bounds.h"
#include "upkeep/import/column_match.h"
#include "upkeep/import/hive_folder.h"
#include "upkeep/import/measure.h"
#include "upkeep/live_files.h"

namespace bergy {
namespace {

using Footers = std::vector<ParquetFooter>;

bool IsVoid(const PartitionField& field) { return field.transform.kind == Transform::Kind::kVoid; }

size_t KeyIndex(const HiveFolder& folder, std::string_view name) {
  const auto is_named = [&](const std::string& key) { return EqualsIgnoreCase(key, name); };
  return std::ranges::find_if(folder.keys, is_named) - folder.keys.begin();
}

// The current spec if it divides rows as the folder does, or else an earlier one that does.
const PartitionSpec& MatchingSpec(const TableMetadata& metadata, const HiveFolder& folder) {
  const auto matches = [&](const PartitionSpec& spec) {
    std::set<size_t> keys;
    for (const PartitionField& field : spec.fields) {
      if (IsVoid(field)) continue;
      const size_t key = KeyIndex(folder, field.name);
      if (field.transform.kind != Transform::Kind::kIdentity || key == folder.keys.size() ||
          FindField(metadata.schema().fields, field.source_id) == nullptr) {
        return false;
      }
      keys.insert(key);
    }
    return keys.size() == folder.keys.size() && keys.empty() == metadata.spec().is_unpartitioned();
  };
  if (matches(metadata.spec())) return metadata.spec();
  const auto earlier = std::ranges::find_if(metadata.specs, matches);
  if (earlier != metadata.specs.end()) return *earlier;

  std::vector<std::string> terms;
  for (const PartitionField& field : metadata.spec().fields) {
    if (IsVoid(field)) continue;
    terms.push_back(TermToString(metadata.schema(), field.source_id, field.transform));
  }
  const auto layout = [](const std::vector<std::string>& names) {
    return names.empty() ? "not partitioned"
                         : fmt::format("partitioned by ({})", Join(names, ", "));
  };
  throw Invalid("the files are {}, but the table is {}", layout(folder.keys), layout(terms))
      .WithHint("each partition column needs a level of folders named COLUMN=VALUE");
}

void Filter(HiveFolder& folder, const std::vector<Field>& fields, const Properties& filter) {
  for (const auto& [name, text] : filter) {
    const size_t key = KeyIndex(folder, name);
    if (key == folder.keys.size()) {
      throw Invalid("partition_filter names {}, which is not a partition column", name)
          .WithHint(Suggestion(name, folder.keys));
    }
    const Type& type = FindChild(fields, name)->type;
    const std::optional<Literal> wanted = ParseFolderValue(ToFolderValue(text), type);
    if (!wanted) {
      throw Invalid("partition_filter has '{}' for {}, whose type is {}", text, name,
                    SqlTypeName(type));
    }
    std::erase_if(folder.files, [&](const FolderFile& file) {
      const std::optional<Literal> value = ParseFolderValue(file.values[key], type);
      return !value || *value != *wanted;
    });
  }
  if (folder.files.empty()) throw NotFound("no partition matches partition_filter");
}

Partition PartitionOf(const FolderFile& file, const HiveFolder& folder, const PartitionSpec& spec,
                      const Schema& schema) {
  Partition partition{spec.id};
  for (const PartitionField& field : spec.fields) {
    Literal& value = partition.values.emplace_back();
    if (IsVoid(field)) continue;
    const Field& column = *FindField(schema.fields, field.source_id);
    const FolderValue& text = file.values[KeyIndex(folder, field.name)];
    const std::optional<Literal> parsed = ParseFolderValue(text, column.type);
    if (!parsed) {
      const bool zoned = column.type.kind == Type::Kind::kTimestampTz;
      throw Invalid("its folder has '{}' for {}, whose type is {}", *text, field.name,
                    SqlTypeName(column.type))
          .WithHint(zoned ? "a time with no offset from UTC needs a TIMESTAMP_NTZ column" : "");
    }
    if (!text && column.required) {
      throw Invalid("its folder has NULL for {}, which is NOT NULL", field.name);
    }
    value = *parsed;
  }
  return partition;
}

// One for each file. A missing file is taken out of the folder, if that is allowed.
Footers ReadFooters(const Host& host, FileIO& io, HiveFolder& folder, bool ignore_missing) {
  const Workers workers = ReadersOf(io, folder.files[0].location, host.workers);
  const size_t round = 32 * workers.count;
  Footers footers(folder.files.size());
  std::shared_ptr<const std::vector<StoredColumn>> shared;
  for (size_t first = 0; first < footers.size(); first += round) {
    host.Report("Reading footers", static_cast<int64_t>(first), std::ssize(footers));
    const size_t count = std::min(round, footers.size() - first);
    ParallelFor(workers, count, [&](size_t i) {
      std::string& location = folder.files[first + i].location;
      try {
        footers[first + i] = ReadParquetFooter(*io.Open(location));
      } catch (const Error& error) {
        if (!ignore_missing || error.code() != ErrorCode::kNotFound) {
          throw error.Within("cannot import " + location);
        }
        location.clear();
      }
    });
    // Most files have the columns of the one before, which are then kept and matched just once.
    for (ParquetFooter& footer : std::span(footers).subspan(first, count)) {
      if (!footer.columns) continue;
      if (!shared || *shared != *footer.columns) shared = footer.columns;
      footer.columns = shared;
    }
  }
  std::erase_if(footers, [](const ParquetFooter& footer) { return !footer.columns; });
  std::erase_if(folder.files, [](const FolderFile& file) { return file.location.empty(); });
  if (footers.empty()) throw NotFound("all the files to import are missing");
  return footers;
}

struct Plan {
  Change change;
  Updates mapping;  // none if the table's will do

  Imported Counts() const {
    std::set<Partition> partitions;
    for (const ContentFile& file : change.added) partitions.insert(file.partition);
    return {std::ssize(change.added), std::ssize(partitions)};
  }
};

Plan PlanImport(const Host& host, const TableMetadata& metadata, const HiveFolder& folder,
                const Footers& footers) {
  RequireUnencrypted(metadata.properties);
  const PartitionSpec& spec = MatchingSpec(metadata, folder);
  const std::optional<NameMapping> before = NameMappingOf(metadata.properties);
  NameMapping mapping = before.value_or(NameMapping());
  if (!before) UpdateNameMapping(mapping, metadata.schema().fields, {});

  Plan plan;
  std::optional<ColumnMatch> match;
  std::set<std::string> unread;
  for (size_t i = 0; i < footers.size(); ++i) {
    host.Report("Checking files", static_cast<int64_t>(i), std::ssize(footers));
    const FolderFile& file = folder.files[i];
    Within("cannot import " + file.location, [&] {
      if (i == 0 || footers[i].columns != footers[i - 1].columns) {
        match.emplace(*footers[i].columns, metadata, spec, mapping);
        unread.insert(match->unread().begin(), match->unread().end());
      }
      plan.change.added.push_back(
          match->Describe(footers[i], PartitionOf(file, folder, spec, metadata.schema())));
    });
    plan.change.added.back().path = file.location;
  }
  if (!unread.empty()) {
    host.Warn("the table lacks these columns of the files, and will not read them: " +
              Join({unread.begin(), unread.end()}, ", "));
  }
  if (const std::string json = NameMappingToJson(mapping);
      !before || json != NameMappingToJson(*before)) {
    plan.mapping.emplace_back(
        update::SetProperties{{{std::string(property::kNameMapping.name), json}}});
  }
  return plan;
}

// Readers skip files by these, so false ones lose rows.
void RequireTrueMetrics(const ContentFile& file, const FileMeasure& found) {
  if (found.rows != file.record_count) {
    throw Corrupt("it has {}, but its footer records {}", Count(found.rows, "row"),
                  file.record_count);
  }
  for (const auto& [id, column] : found.columns) {
    const ColumnRange range = RangeInFile(file, id, column.path->back()->type);
    const bool is_outside =
        (!column.least.is_null() && !range.values) ||
        FindBrokenBound(range, column.least, column.greatest) != BrokenBound::kNone;
    const bool hides_nulls =
        column.path->size() == 1 && column.present < found.rows && !range.nulls;
    if (is_outside || hides_nulls) {
      throw Corrupt("its footer's statistics leave out values of column {}",
                    DottedName(*column.path))
          .WithHint("bergy load copies the rows instead");
    }
  }
}

bool HasJulian(const std::vector<StoredColumn>& columns, bool of_dates) {
  return std::ranges::any_of(columns, [&](const StoredColumn& column) {
    return (column.is_julian && (column.type.kind == Type::Kind::kDate) == of_dates) ||
           HasJulian(column.children, of_dates);
  });
}

// Iceberg's readers would take Spark 2's early days for others.
void RequireGregorian(const ParquetFooter& footer, const FileMeasure& found) {
  for (const auto& [id, column] : found.columns) {
    const Type::Kind kind = column.path->back()->type.kind;
    const bool is_date = kind == Type::Kind::kDate;
    if (!is_date && kind != Type::Kind::kTimestamp && kind != Type::Kind::kTimestampTz) continue;
    const std::string day = FirstSharedDay(column.path->back()->type);
    const Literal first = is_date ? ParseDate(day) : ParseTimestamp(day + " 00:00:00");
    if (!column.least.is_null() && column.least < first && HasJulian(*footer.columns, is_date))
      throw Unsupported("column {} has early days in Spark 2's calendar", DottedName(*column.path));
  }
}

// A footer shows neither a damaged page, nor a value or an encoding that the reader refuses, nor
// whether its statistics are true. So the files are read as a query on the table will read them.
void RequireSound(const Host& host, Engine& engine, Table table, const TableMetadata& metadata,
                  const Plan& plan, const Footers& footers) {
  table.metadata = std::make_shared<TableMetadata>(Apply(metadata, plan.mapping));
  const Measurer measurer(table, metadata.schema().fields);
  std::vector<const ContentFile*> files;
  int64_t rows = 0;
  for (const ContentFile& file : plan.change.added) {
    files.push_back(&file);
    rows += file.record_count;
  }

  const auto stop_reports = [](Engine* used) { used->OnWait(nullptr); };
  const std::unique_ptr<Engine, decltype(stop_reports)> guard(&engine);
  const int64_t before = engine.rows_scanned();
  engine.OnWait([&] { host.Report("Reading rows", engine.rows_scanned() - before, rows); });
  Within("nothing was imported", [&] {
    for (size_t done = 0; done < files.size();) {
      const auto batch =
          std::span(files).subspan(done, std::min(files.size() - done, measurer.most_files()));
      for (const FileMeasure& found : measurer.Measure(engine, {batch.begin(), batch.end()})) {
        Within(files[done]->path, [&] {
          RequireTrueMetrics(*files[done], found);
          RequireGregorian(footers[done], found);
        });
        ++done;
      }
    }
  });
}

void RefuseDuplicates(const Host& host, const TableState& table, const HiveFolder& folder) {
  std::vector<std::string> locations(folder.files.size());
  std::ranges::transform(folder.files, locations.begin(), &FolderFile::location);
  const std::set<std::string> present = LiveAmong(host, table, locations);
  if (present.empty()) return;
  throw Error(ErrorCode::kAlreadyExists, "the table already has {} of these, such as {}",
              Count(std::ssize(present), "file"), *present.begin())
      .WithHint(folder.keys.empty() ? "give the path of a new file, or of a folder of new ones"
                                    : "partition_filter can pick out the new partitions");
}

}  // namespace

Imported AddFiles(const Host& host, Engine& engine, const Table& table,
                  const AddFilesRequest& request) {
  RequireWritable(table);
  HiveFolder folder = ListHiveFolder(host, *table.io, request.source);
  Filter(folder, PartitionFields(*table.metadata, MatchingSpec(*table.metadata, folder)),
         request.partition_filter);
  const Footers footers = ReadFooters(host, *table.io, folder, false);

  Imported counts;
  RetryConflicts(host, table, [&](const Table& current) {
    const TableMetadata& planned = *current.metadata;
    Plan plan = PlanImport(host, planned, folder, footers);
    if (request.check_rows) RequireSound(host, engine, current, planned, plan, footers);
    const auto updates = [&](const TableMetadata& base) {
      if (base.schema() != planned.schema() || base.specs != planned.specs ||
          FindText(base.properties, property::kNameMapping) !=
              FindText(planned.properties, property::kNameMapping)) {
        throw Error(ErrorCode::kConflict, "another commit changed the layout of {}",
                    table.FullName());
      }
      RefuseDuplicates(host, {"", std::make_shared<TableMetadata>(base), current.io}, folder);
      // This changes nothing, but has the catalog check that the schema is still the same.
      Updates all = plan.mapping;
      all.emplace_back(update::SetCurrentSchema{base.current_schema_id});
      return all;
    };
    counts = plan.Counts();
    CommitTo(current, {updates, std::move(plan.change)}, host.check_cancelled);
  });
  return counts;
}

Imported CreateFromFiles(const Host& host, Engine& engine, Table table,
                         const NewTableRequest& request) {
  const auto require_absent = [&](const TableMetadata& base) {
    if (base.is_blank()) return;
    throw Error(ErrorCode::kAlreadyExists, "table {} already exists", table.FullName());
  };
  const auto require_apart = [&](const std::string& location) {
    if (request.owns_files || location.empty()) return;
    if (!IsWithin(location, request.source) && !IsWithin(request.source, location)) return;
    throw Invalid("the table's location, {}, overlaps its source", location)
        .WithHint("give another location, or use migrate");
  };
  require_absent(*table.metadata);
  require_apart(request.location);
  HiveFolder folder = ListHiveFolder(host, *table.io, request.source);
  if (folder.files[0].location == request.location) {
    throw Invalid("a table's location must be a folder, but {} is a file", request.location);
  }
  const Footers footers = ReadFooters(host, *table.io, folder, request.ignore_missing_files);

  TableDefinition definition{.location = request.location, .properties = request.properties};
  for (size_t i = 0; i < footers.size(); ++i) {
    if (i > 0 && footers[i].columns == footers[i - 1].columns) continue;
    Within("cannot import " + folder.files[i].location,
           [&] { MergeColumns(definition.columns, *footers[i].columns); });
  }
  for (size_t i = 0; i < folder.keys.size(); ++i) {
    const std::string& key = folder.keys[i];
    if (FindChild(definition.columns, key) == nullptr) {
      definition.columns.push_back({{}, key, InferKeyType(folder, i)});
    }
    definition.partitioning.push_back({{key}});
  }
  Updates updates = StageNewTable(table, DefineTable(*table.metadata, definition), true);
  const TableMetadata staged = Apply(*table.metadata, updates);
  require_apart(staged.location);
  Plan plan = PlanImport(host, staged, folder, footers);
  if (request.check_rows) RequireSound(host, engine, table, staged, plan, footers);
  updates.insert(updates.end(), plan.mapping.begin(), plan.mapping.end());
  const auto create = [&](const TableMetadata& base) {
    require_absent(base);
    return updates;
  };
  const Imported counts = plan.Counts();
  CommitTo(table, {create, std::move(plan.change)}, host.check_cancelled);
  return counts;
}

}  // namespace bergy
