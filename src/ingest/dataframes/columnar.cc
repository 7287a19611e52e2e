// Parquet and ORC.

#include <map>
#include <set>

#include "iceberg/io/location.h"
#include "ingest/dataframes/sources.h"
#include "ingest/input.h"
#include "spark/types/table_types.h"

namespace bergy::ingest {
namespace {

using spark::DataType;
using spark::Kind;

Field StoredField(const std::string& name, const DataType& type) {
  if (auto field = spark::ToField(name, spark::AsNullable(type))) return *std::move(field);
  throw Unsupported("column {} has type {}, which cannot be read from files", name, ToString(type))
      .As("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE");
}

class ColumnarSource final : public SparkSource {
 public:
  ColumnarSource(const Listing& listing, const SparkOptions& options,
                 const std::optional<DataType>& given, const Context& context) {
    const bool is_orc = options.format == "orc";
    for (const auto& [location, values] : listing.files) {
      files_.push_back({.name = location,
                        .path = location,
                        .format = is_orc ? InputFormat::kOrc : InputFormat::kParquet,
                        .last_values = values});
      files_.back().last_values.emplace_back(AbsoluteLocation(location));
    }
    Columns columns({}, {});
    input_ = OpenParquet(files_, columns, context);
    row = given.value_or(DataType{Kind::kStruct});
    for (size_t i = 0; i < row.names.size(); ++i)
      fields_.push_back(StoredField(row.names[i], row.children[i]));
    if (!given) Infer(options.Flag("mergeSchema", false));
    types_ = row.children;
    // These have names that no file uses, since one may have a column of a key's name.
    for (const DataType& key : listing.keys.children)
      Append(fmt::format("bergy key {}", types_.size()), key);
    Append(kFileColumn, {Kind::kString});
  }

  bound::Query Query() override {
    const bound::Query stored = bound::UnionAll(input_->Queries(fields_, false));
    std::vector<bound::Expr> values = bound::Refs(stored.columns);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = types_[i].kind == Kind::kNull ? bound::Null() : bound::Cast(values[i], types_[i]);
    return bound::Select(stored.rows, values);
  }

 private:
  // The columns are those of the first file by name, and then any that the others add.
  void Infer(bool merges) {
    std::map<std::string, const std::vector<Field>*> by_name;
    for (const auto& [number, fields] : input_->names) by_name[files_[number].name] = fields.get();
    Columns columns({}, {});
    std::set<const std::vector<Field>*> seen;
    for (const auto& [name, fields] : by_name) {
      if (seen.insert(fields).second) columns.Add(*fields, name);
      if (!merges) break;
    }
    columns.Finish(kEveryType);
    fields_ = columns.Given();
    for (const Field& field : fields_) {
      row.names.push_back(field.name);
      row.children.push_back(spark::AsNullable(spark::TypeOf(field)));
    }
  }

  void Append(const std::string& name, const DataType& type) {
    fields_.push_back(StoredField(name, type.kind == Kind::kNull ? DataType{Kind::kString} : type));
    types_.push_back(type);
  }

  std::vector<File> files_;
  std::unique_ptr<Input> input_;
  std::vector<Field> fields_;    // as they are read
  std::vector<DataType> types_;  // as they are given
};

}  // namespace

std::unique_ptr<SparkSource> OpenColumnar(const Listing& listing, const SparkOptions& options,
                                          const std::optional<DataType>& row,
                                          const Context& context) {
  return std::make_unique<ColumnarSource>(listing, options, row, context);
}

}  // namespace bergy::ingest
