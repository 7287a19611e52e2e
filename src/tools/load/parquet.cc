#include <algorithm>
#include <set>

#include "engine/engine.h"
#include "engine/sql_text.h"
#include "format/name_mapping.h"
#include "format/properties.h"
#include "format/sql_spelling.h"
#include "maintain/parquet_footer.h"
#include "tools/load/input.h"
#include "util/text.h"

namespace bergy::load {
namespace {

namespace out = engine_sql;
using enum Type::Kind;

constexpr const char* kCastHint =
    "convert it yourself: INSERT ... SELECT ... FROM parquet.`PATH`, with a CAST";

std::vector<Field> ToFields(const std::vector<StoredColumn>& columns);

Type ToType(const StoredColumn& column) {
  if (column.type.kind == kUnknown && !column.copied_as) {
    throw Unsupported("column {} has a type that cannot be loaded: {}", column.name,
                      column.description)
        .WithHint(kCastHint);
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

// A schema by which the table scan reads files: with the names and shape that the table wants, but
// the files' own types and ids. DuckDB's read_parquet would drop nanoseconds in UTC unasked.
class Reading {
 public:
  std::vector<Field> Fields(const std::vector<Field>& wanted,
                            const std::vector<StoredColumn>& columns, NameMapping& mapping) {
    std::vector<const StoredColumn*> stored(wanted.size());
    for (const StoredColumn& column : columns)
      stored[FindNamed(wanted, column.name) - wanted.data()] = &column;
    std::vector<Field> fields;
    for (size_t i = 0; i < wanted.size(); ++i)
      fields.push_back(stored[i] != nullptr ? Read(wanted[i], *stored[i], mapping)
                                            : Absent(wanted[i]));
    return fields;
  }

 private:
  Field Absent(Field field) {
    if (field.required && field.write_default.empty())
      throw Invalid("it lacks column {}, which is NOT NULL", field.name);
    field.id = FieldId{++last_id_};
    field.initial_default = field.write_default;
    return field;
  }

  Field Read(const Field& wanted, const StoredColumn& column, NameMapping& mapping) {
    Field field{column.id.value_or(FieldId{++last_id_}), wanted.name, ToType(column),
                column.required};
    MappedField mapped{field.id, {column.name}};
    Type& type = field.type;
    if (type.kind != wanted.type.kind && type.kind != kUnknown &&
        (type.is_nested() || wanted.type.is_nested())) {
      throw Invalid("column {} has type {}, but the table has it as {}", wanted.name,
                    SqlTypeName(type), SqlTypeName(wanted.type));
    }
    if (type.kind == kStruct) {
      type.fields = Fields(wanted.type.fields, column.children, mapped.fields);
    } else {
      for (size_t i = 0; i < type.fields.size(); ++i)
        type.fields[i] = Read(wanted.type.fields[i], column.children[i], mapped.fields);
    }
    // INT96 does not say whether it has a time zone.
    if (column.is_int96 && wanted.type.kind == kTimestamp) type = wanted.type;
    mapping.push_back(std::move(mapped));
    return field;
  }

  int32_t last_id_ = 1 << 30;  // far above any that a file has
};

class ParquetInput final : public Input {
 public:
  ParquetInput(const std::vector<File>& files, Engine& engine, std::shared_ptr<FileIO> io,
               Columns& columns)
      : files_(files), engine_(engine), io_(std::move(io)) {
    for (size_t i = 0; i < files.size(); ++i) {
      if (files[i].format != InputFormat::kParquet) continue;
      engine.ThrowIfInterrupted();
      Within(files[i].name, [&] { Open(i, columns); });
    }
  }

  std::vector<std::string> Queries(const std::vector<Field>& given, bool with_origin) override {
    std::vector<std::string> queries;
    for (const Group& group : groups_) {
      const std::string& name = files_[group.tasks[0].number].name;
      NameMapping mapping;
      const std::vector<Field> fields =
          Within(name, [&] { return Reading().Fields(given, *group.columns, mapping); });
      const std::string from = Attach(group, fields, mapping);
      std::vector<std::string> values;
      for (size_t i = 0; i < given.size(); ++i) {
        const std::string column = out::Name(given[i].name);
        values.push_back(out::Store(column, given[i]) + " AS " + column);
        if (!AlwaysFits(fields[i].type, given[i].type)) {
          Within(name, [&] { engine_.Describe("SELECT " + values.back() + " FROM " + from); });
          RequireExact(from, fields[i], given[i]);
        }
        if (given[i].required && !fields[i].required) RequireValues(from, given[i]);
      }
      if (with_origin) {
        values.push_back(out::Name(kTaskColumn) + " AS " + out::Name(kFileColumn));
        values.push_back(out::Name(kPositionColumn) + " AS " + out::Name(kPlaceColumn));
      }
      queries.push_back(fmt::format("SELECT {} FROM {}", Join(values, ", "), from));
    }
    return queries;
  }

 private:
  // Files that have the same columns. Each task has its file's number.
  struct Group {
    std::shared_ptr<const std::vector<StoredColumn>> columns;
    std::vector<ScanTask> tasks;
  };

  void Open(size_t number, Columns& columns) {
    const File& file = files_[number];
    const ParquetFooter footer = ReadParquetFooter(*io_->Open(file.path));
    names[number] = ToFields(*footer.columns);
    auto group = std::ranges::find_if(
        groups_, [&](const Group& each) { return *each.columns == *footer.columns; });
    if (group == groups_.end()) {
      group = groups_.insert(group, {footer.columns});
      columns.Add(names[number], file.name);
    }
    ScanTask& task = group->tasks.emplace_back();
    task.number = static_cast<int64_t>(number);
    task.data.sequence_number = 0;
    task.data.file = {.path = file.path, .record_count = footer.rows, .size = footer.size};
  }

  std::string Attach(const Group& group, const std::vector<Field>& fields,
                     const NameMapping& mapping) {
    auto metadata = std::make_shared<TableMetadata>();
    metadata->format_version = 2;
    metadata->schemas = {{0, fields}};
    metadata->current_schema_id = 0;
    metadata->specs = {{}};
    metadata->default_spec_id = 0;
    metadata->sort_orders = {{}};
    metadata->default_sort_order_id = 0;
    metadata->properties[std::string(property::kNameMapping.name)] = NameMappingToJson(mapping);
    const Table table{{"", metadata, io_}, nullptr, {{}, files_[group.tasks[0].number].name}};
    return engine_.Attach(TableScan{table, std::nullopt, 0, group.tasks});
  }

  // Throws for a row that meets `condition`, with what `describe` says of the column's text.
  void Refuse(const std::string& from, const Field& column, const std::string& condition,
              const std::function<Error(const std::string&)>& describe) {
    const std::string value = out::Name(column.name);
    const std::string text =
        out::TypeName(column.type) == "BLOB" ? "hex(" + value + ')' : out::Cast(value, "VARCHAR");
    std::optional<Error> error;
    engine_.ForEachRow(
        fmt::format("SELECT {}, {}, {} FROM {} WHERE {} LIMIT 1", out::Name(kTaskColumn),
                    out::Name(kPositionColumn), text, from, condition),
        [&](const Literal::List& row) {
          error = describe(row[2].is_null() ? "" : row[2].bytes())
                      .Within(fmt::format("{}, column {}",
                                          files_[row[0].integer()].Place(row[1].integer()),
                                          column.name));
        });
    if (error) throw Error(*error);
  }

  // A value is held exactly if it can be cast back.
  void RequireExact(const std::string& from, const Field& stored, const Field& wanted) {
    const std::string value = out::Name(stored.name);
    const std::string back = out::Cast(out::Cast(value, out::TypeName(wanted.type), true),
                                       out::TypeName(stored.type), true);
    Refuse(from, stored, back + " IS DISTINCT FROM " + value, [&](const std::string& text) {
      return Invalid("{} does not fit exactly in type {}", Shown(text), SqlTypeName(wanted.type))
          .WithHint(kCastHint);
    });
  }

  void RequireValues(const std::string& from, const Field& column) {
    Refuse(from, {{}, column.name, {kString}}, out::Name(column.name) + " IS NULL",
           [](const std::string&) { return Invalid("it is NOT NULL, but has no value"); });
  }

  const std::vector<File>& files_;
  Engine& engine_;
  const std::shared_ptr<FileIO> io_;
  std::vector<Group> groups_;
};

}  // namespace

std::unique_ptr<Input> OpenParquet(const std::vector<File>& files, Engine& engine,
                                   std::shared_ptr<FileIO> io, Columns& columns) {
  return std::make_unique<ParquetInput>(files, engine, std::move(io), columns);
}

}  // namespace bergy::load
