#include <algorithm>
#include <set>

#include "base/text.h"
#include "duck/scan/as_stored.h"
#include "duck/write/write_query.h"
#include "iceberg/spec/file_formats.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/spec/properties.h"
#include "iceberg/spec/sql_spelling.h"
#include "ingest/input.h"
#include "ingest/orc_footer.h"
#include "ingest/path_values.h"
#include "spark/types/table_types.h"
#include "upkeep/import/parquet_footer.h"

namespace bergy::ingest {
namespace {

using enum Type::Kind;

constexpr size_t kFootersAtOnce = 256;
constexpr const char* kCastHint = "read that file by itself in SQL, and convert it with a CAST";

std::vector<Field> ToFields(const std::vector<StoredColumn>& columns);

Type ToType(const StoredColumn& column) {
  if (column.type.kind == kUnknown && !column.copied_as) {
    throw Unsupported("column {} has a type that cannot be read: {}", column.name,
                      column.description)
        .WithHint("a query of the file can still select its other columns");
  }
  if (!column.type.is_nested()) return column.copied_as.value_or(column.type);
  if (column.type.kind == kStruct) return StructType(ToFields(column.children));
  const Type first = ToType(column.children.at(0));
  return column.type.kind == kList ? ListType(first)
                                   : MapType(first, ToType(column.children.at(1)));
}

std::vector<Field> ToFields(const std::vector<StoredColumn>& columns) {
  std::vector<Field> fields;
  std::set<std::string> names;
  std::set<FieldId> ids;
  for (const StoredColumn& column : columns) {
    if (!names.insert(Folded(column.name)).second)
      throw Invalid("it has two columns called {}", column.name);
    if (column.id && !ids.insert(*column.id).second)
      throw Corrupt("it has two columns with field id {}", *column.id);
    fields.push_back({{}, column.name, ToType(column)});
  }
  return fields;
}

// Whether every value of the one type is a value of the other, which has the same shape.
bool AlwaysFits(const Type& from, const Type& to) {
  if (!from.is_nested()) return from == to || from.kind == kUnknown || CanPromote(from, to, 2);
  return std::ranges::equal(from.fields, to.fields, AlwaysFits, &Field::type, &Field::type);
}

using bound::Expr;

// The test for a value of `column` whose day Spark 2 numbered otherwise than Iceberg does. Null if
// there can be none.
Expr IsEarly(const Expr& value, const Type& type, const StoredColumn& column, size_t lambdas = 0) {
  if (column.is_julian) {
    const spark::DataType date{spark::Kind::kDate};
    return bound::Compare(bound::Operator::kLess,
                          {bound::Cast(value, date),
                           bound::Cast(bound::Text(std::string(FirstSharedDay(type))), date)});
  }
  std::vector<Expr> tests;
  for (size_t i = 0; i < column.children.size() && type.is_nested(); ++i) {
    const StoredColumn& child = column.children[i];
    if (type.kind == kStruct && FindNamed(type.fields, child.name) == nullptr) continue;
    const Field& field =
        type.kind == kStruct ? *FindNamed(type.fields, child.name) : type.fields[i];
    Expr test;
    if (type.kind == kStruct) {
      test =
          IsEarly(bound::MemberOf(value, &field - type.fields.data()), field.type, child, lambdas);
    } else {
      const Expr items =
          type.kind == kList ? value : bound::CallOf(i == 0 ? "map_keys" : "map_values", {value});
      const Expr each =
          bound::MapItems(items, lambdas, [&](const Expr& item, const Expr& /*place*/) {
            test = IsEarly(item, field.type, child, lambdas + 1);
            return test ? test : bound::Boolean(false);
          });
      if (test) test = bound::CallOf("_exists", {each});
    }
    if (test) tests.push_back(test);
  }
  return tests.empty() ? nullptr : bound::Or(std::move(tests));
}

// A schema by which the table scan reads files: with the names and shape that are wanted, but the
// files' own types and ids.
class Reading {
 public:
  // `parent` is the address of the struct that has them. Within an array or a map there is none.
  std::vector<Field> Fields(const std::vector<Field>& wanted,
                            const std::vector<StoredColumn>& columns, NameMapping& mapping,
                            const std::optional<std::string>& parent = "") {
    std::vector<const StoredColumn*> stored(wanted.size());
    for (const StoredColumn& column : columns) {
      if (const Field* field = FindNamed(wanted, column.name))
        stored[field - wanted.data()] = &column;
    }
    std::vector<Field> fields;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const auto address = parent ? std::optional(Address(*parent, i)) : std::nullopt;
      if (stored[i] != nullptr) {
        fields.push_back(Read(wanted[i], *stored[i], mapping, address));
      } else if (parent == "" && in_path.contains(i)) {
        fields.push_back({FieldId{++last_id_}, wanted[i].name, wanted[i].type});
      } else {
        fields.push_back(Absent(wanted[i]));
        lacks += address.value_or("");
      }
    }
    return fields;
  }

  std::set<size_t> in_path;  // the columns whose values are there
  std::string lacks;         // for kLacksColumn

 private:
  Field Absent(Field field) {
    if (field.required && field.write_default.empty())
      throw Invalid("it lacks column {}, which is NOT NULL", field.name);
    field.id = FieldId{++last_id_};
    field.initial_default = field.write_default;
    return field;
  }

  Field Read(const Field& wanted, const StoredColumn& column, NameMapping& mapping,
             const std::optional<std::string>& address) {
    Field field{column.id.value_or(FieldId{++last_id_}), wanted.name, ToType(column),
                column.required};
    MappedField mapped{field.id, {column.name}};
    Type& type = field.type;
    if (type.kind != wanted.type.kind && type.kind != kUnknown &&
        (type.is_nested() || wanted.type.is_nested())) {
      throw Invalid("column {} has type {}, which cannot be read as {}", wanted.name,
                    SqlTypeName(type), SqlTypeName(wanted.type));
    }
    if (type.kind == kStruct) {
      type.fields = Fields(wanted.type.fields, column.children, mapped.fields, address);
    } else {
      for (size_t i = 0; i < type.fields.size(); ++i)
        type.fields[i] = Read(wanted.type.fields[i], column.children[i], mapped.fields, {});
    }
    // INT96 says neither whether it has a time zone, nor whether it uses its nanoseconds.
    const Type::Kind kind = wanted.type.kind;
    if (column.is_int96 && (kind == kTimestamp || kind == kTimestampNs || kind == kTimestampTzNs))
      type = wanted.type;
    MarkAsStored(field);
    mapping.push_back(std::move(mapped));
    return field;
  }

  int32_t last_id_ = 1 << 30;  // far above any that a file has
};

class ParquetInput final : public Input {
 public:
  ParquetInput(const std::vector<File>& files, Columns& columns, const Context& context)
      : files_(files), context_(context), engine_(context.engine) {
    std::vector<size_t> numbers;
    for (size_t i = 0; i < files.size(); ++i) {
      if (files[i].is_columnar()) numbers.push_back(i);
    }
    for (size_t first = 0; first < numbers.size(); first += kFootersAtOnce) {
      std::vector<ParquetFooter> footers(std::min(kFootersAtOnce, numbers.size() - first));
      const Workers fetchers = context.io->Fetchers(files[numbers[first]].path);
      ParallelFor(fetchers.count > 1 ? fetchers : engine_.workers(), footers.size(), [&](size_t i) {
        engine_.ThrowIfInterrupted();
        const File& file = files[numbers[first + i]];
        const auto read = file.format == InputFormat::kOrc ? ReadOrcFooter : ReadParquetFooter;
        footers[i] = Within(file.name, [&] { return read(*context.io->Open(file.path)); });
      });
      for (size_t i = 0; i < footers.size(); ++i) {
        const size_t number = numbers[first + i];
        Within(files[number].name, [&] { Add(number, footers[i], columns); });
      }
    }
  }

  std::vector<bound::Query> Queries(const std::vector<Field>& given, bool with_origin) override {
    std::vector<bound::Query> queries;
    queries.reserve(groups_.size());
    for (const Group& group : groups_) queries.push_back(Query(group, given, with_origin));
    return queries;
  }

 private:
  // Files that have the same columns, within them and in their paths. Each task has its file's
  // number.
  struct Group {
    std::shared_ptr<const std::vector<StoredColumn>> columns;
    std::vector<std::string> keys;
    std::shared_ptr<const std::vector<Field>> fields;
    std::vector<StoredColumn> readable;
    std::map<std::string, std::string> unreadable;  // why, by folded name
    std::vector<ScanTask> tasks;
  };

  Group Describe(const ParquetFooter& footer) const {
    Group group{footer.columns};
    std::vector<StoredColumn> shown = *footer.columns;
    for (StoredColumn& column : shown) {
      try {
        ToType(column);
        group.readable.push_back(column);
      } catch (const Error& error) {
        if (!context_.options.is_query) throw;
        group.unreadable[Folded(column.name)] = error.what();
        column = {.name = column.name, .type = {kUnknown}, .copied_as = Type{kUnknown}};
      }
    }
    group.fields = std::make_shared<std::vector<Field>>(ToFields(shown));
    return group;
  }

  void Add(size_t number, const ParquetFooter& footer, Columns& columns) {
    const File& file = files_[number];
    std::vector<std::string> keys;
    for (const auto& [key, text] : PathTexts(file, {}, context_.options)) keys.push_back(key);
    auto group = std::ranges::find_if(groups_, [&](const Group& each) {
      return each.keys == keys && *each.columns == *footer.columns;
    });
    if (group == groups_.end()) {
      group = groups_.insert(group, Describe(footer));
      group->keys = keys;
      columns.Add(*group->fields, file.name);
    }
    names[number] = group->fields;
    ScanTask& task = group->tasks.emplace_back();
    task.number = static_cast<int64_t>(number);
    task.data.sequence_number = 0;
    task.data.file = {.path = file.path, .record_count = footer.rows, .size = footer.size};
    if (file.format == InputFormat::kOrc) task.data.file.format = kOrc;
  }

  bound::Query Query(const Group& group, const std::vector<Field>& given, bool with_origin) {
    const std::string& name = files_[group.tasks[0].number].name;
    Reading reading;
    std::vector<ScanTask> tasks = group.tasks;
    for (ScanTask& task : tasks) {
      for (const auto& [column, value] :
           PathValues(files_[task.number], *group.fields, given, context_.options)) {
        reading.in_path.insert(column);
        task.data.file.partition.values.push_back(value);
      }
    }
    NameMapping mapping;
    const std::vector<Field> fields =
        Within(name, [&] { return reading.Fields(given, group.readable, mapping); });
    const bound::TableRows from = Scan(std::move(tasks), fields, reading.in_path, mapping);
    std::map<std::string, std::string> unreadable;  // why, by folded name
    for (const auto& [column, why] : group.unreadable) unreadable[column] = name + ": " + why;
    std::map<std::string, std::string> clocks;  // likewise
    for (const StoredColumn& column : group.readable) {
      if (!column.clock.empty()) clocks[Folded(column.name)] = column.clock;
      try {
        if (const Field* field = FindNamed(fields, column.name))
          RequireGregorian(from, *field, column);
      } catch (const Error& error) {
        if (!context_.options.is_query || error.code() != ErrorCode::kUnsupported) throw;
        unreadable[Folded(column.name)] = error.what();
      }
    }
    std::vector<Expr> values;
    for (size_t i = 0; i < given.size(); ++i) {
      Expr value = bound::Ref(from.columns[i]);
      if (const auto clock = clocks.find(Folded(given[i].name)); clock != clocks.end())
        value = bound::CallOf("to_utc_timestamp", {value, bound::Text(clock->second)});
      if (const auto why = unreadable.find(Folded(given[i].name)); why != unreadable.end()) {
        values.push_back(bound::Failure(why->second, "", spark::TypeOf(given[i].type)));
      } else {
        values.push_back(Within(name, [&] { return bound::Store(value, given[i]); }));
      }
      if (!AlwaysFits(fields[i].type, given[i].type)) RequireExact(from, fields[i], given[i]);
      if (given[i].required && !fields[i].required)
        Refuse(from, fields[i], bound::IsNull(value),
               [](const std::string&) { return Invalid("it is NOT NULL, but has no value"); });
    }
    if (with_origin) {
      values.insert(values.end(),
                    {bound::Ref(from.Metadata(kTaskColumn)),
                     bound::Ref(from.Metadata(kPositionColumn)), bound::Text(reading.lacks)});
    }
    bound::Query query = bound::Select(from.rows, values);
    const auto origin = std::to_array({kFileColumn, kPlaceColumn, kLacksColumn});
    for (size_t i = 0; i < values.size(); ++i)
      query.columns[i].name = i < given.size() ? given[i].name : origin[i - given.size()];
    return query;
  }

  // The values in paths are identity partitions, so a filter on them skips files.
  bound::TableRows Scan(std::vector<ScanTask> tasks, const std::vector<Field>& fields,
                        const std::set<size_t>& in_path, const NameMapping& mapping) {
    constexpr int32_t kFirstPartitionId = 1000;
    PartitionSpec spec;
    for (const size_t column : in_path) {
      spec.fields.push_back({fields[column].id,
                             FieldId{kFirstPartitionId + static_cast<int32_t>(column)},
                             fields[column].name,
                             {Transform::Kind::kIdentity}});
    }
    auto metadata = std::make_shared<TableMetadata>();
    metadata->format_version = 2;
    metadata->schemas = {{0, fields}};
    metadata->current_schema_id = 0;
    metadata->specs = {spec};
    metadata->default_spec_id = 0;
    metadata->sort_orders = {{}};
    metadata->default_sort_order_id = 0;
    metadata->properties[std::string(property::kNameMapping.name)] = NameMappingToJson(mapping);
    const Table table{{"", metadata, context_.io}, nullptr, {{}, files_[tasks[0].number].name}};
    return bound::ScanOf({table, std::nullopt, 0, std::move(tasks)});
  }

  // Throws for a row that meets `condition`, with what `describe` says of the column's text.
  void Refuse(const bound::TableRows& from, const Field& column, const Expr& condition,
              const std::function<Error(const std::string&)>& describe) {
    const Literal::List row = engine_.FirstRow(
        bound::Select(bound::Where(from.rows, condition),
                      {bound::Ref(from.Metadata(kTaskColumn)),
                       bound::Ref(from.Metadata(kPositionColumn)), AsText(from.Value(column.id))}));
    if (row.empty()) return;
    throw describe(row[2].is_null() ? "" : row[2].bytes())
        .Within(fmt::format("{}, column {}", files_[row[0].integer()].Place(row[1].integer()),
                            column.name));
  }

  // A value is held exactly if it can be cast back.
  void RequireExact(const bound::TableRows& from, const Field& stored, const Field& wanted) {
    const Expr value = from.Value(stored.id);
    const Expr back =
        bound::Cast(bound::Cast(value, spark::TypeOf(wanted.type), true), value->type, true);
    const auto bytes = [](const Expr& each) {
      return each->type.is_nested() ? bound::CallOf("_order", {each}) : each;
    };
    Refuse(from, stored, bound::Compare(bound::Operator::kDistinct, {bytes(back), bytes(value)}),
           [&](const std::string& text) {
             return Invalid("{} does not fit exactly in type {}", Shown(text),
                            SqlTypeName(wanted.type))
                 .WithHint(kCastHint);
           });
  }

  void RequireGregorian(const bound::TableRows& from, const Field& field,
                        const StoredColumn& column) {
    const Expr is_early = IsEarly(from.Value(field.id), field.type, column);
    if (!is_early) return;
    Refuse(from, field, is_early, [](const std::string& text) {
      return Unsupported("{} is in Spark 2's calendar, and would be read as another time",
                         Shown(text))
          .WithHint("write the file again with Spark 3.1 or later, in its default rebase modes");
    });
  }

  const std::vector<File>& files_;
  const Context& context_;
  Engine& engine_;
  std::vector<Group> groups_;
};

}  // namespace

std::unique_ptr<Input> OpenParquet(const std::vector<File>& files, Columns& columns,
                                   const Context& context) {
  return std::make_unique<ParquetInput>(files, columns, context);
}

}  // namespace bergy::ingest
