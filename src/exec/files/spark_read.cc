// spark.read, for files that are no table's.

#include <set>

#include "exec/files/open_files.h"
#include "iceberg/io/location.h"
#include "ingest/columns.h"
#include "ingest/dataframes/sources.h"
#include "spark/types/table_types.h"

namespace bergy::exec {
namespace {

using spark::DataType;

class SparkFiles final : public OpenFiles {
 public:
  SparkFiles(Statement& statement, const plan::ReadFiles& request)
      : options_(request.format, request.options, statement.SessionZone()),
        listing_(ingest::ListAsSpark(request.paths, options_, request.schema,
                                     *statement.session.catalogs.io(), statement.host())),
        context_{reading_, statement.session.engine, statement.session.catalogs.io()} {
    std::optional<DataType> given;
    if (request.schema) given = WithoutKeys(*request.schema);
    if (!given && listing_.files.empty() && request.format != "text" &&
        (options_.is_columnar() || !listing_.has_empty_files)) {
      throw Invalid("there is no file of {} to take a schema from", request.format)
          .WithHint("give a schema; files in other folders need the option recursiveFileLookup")
          .As("UNABLE_TO_INFER_SCHEMA");
    }
    const bool is_columnar = options_.is_columnar();
    if (!is_columnar || !listing_.files.empty()) {
      source_ = (is_columnar ? ingest::OpenColumnar : ingest::OpenRecords)(listing_, options_,
                                                                           given, context_);
    }
    row_ = source_ ? source_->row : *given;
    RequireDistinct(row_.names);
    RequireDistinct(listing_.keys.names);
  }

  std::vector<std::string> Locations() const override {
    std::vector<std::string> locations;
    for (const ingest::ListedFile& file : listing_.files)
      locations.push_back(AbsoluteLocation(file.location));
    return locations;
  }

  // Keys come last, but for one that the files also have, which takes that column's place.
  bound::Query Query() override {
    bound::Query query = source_ ? source_->Query() : NoRows();
    const std::vector<bound::Column> all = query.columns;
    const size_t width = row_.names.size();
    query.columns.resize(width);
    for (size_t i = 0; i < width; ++i) query.columns[i].name = row_.names[i];
    for (size_t i = 0; i < listing_.keys.names.size(); ++i) {
      const std::optional<size_t> place = ingest::PlaceIn(row_, listing_.keys.names[i]);
      bound::Column& column = place ? query.columns[*place] : query.columns.emplace_back();
      column = all[width + i];
      column.name = listing_.keys.names[i];
    }
    query.columns.emplace_back(all.back()).name = "_file";
    for (bound::Column& column : query.columns) column.type = spark::AsNullable(column.type);
    return query;
  }

 private:
  static void RequireDistinct(const std::vector<std::string>& names) {
    std::set<std::string> seen;
    for (const std::string& name : names) {
      if (!seen.insert(ingest::Folded(name)).second)
        throw Invalid("the files have two columns named {}", name).As("COLUMN_ALREADY_EXISTS");
    }
  }

  DataType WithoutKeys(const DataType& schema) const {
    if (schema.kind != spark::Kind::kStruct)
      throw Invalid("a schema must be a struct").As("INVALID_SCHEMA.NON_STRUCT_TYPE");
    DataType row{spark::Kind::kStruct};
    for (size_t i = 0; i < schema.names.size(); ++i) {
      if (ingest::PlaceIn(listing_.keys, schema.names[i])) continue;
      row.names.push_back(schema.names[i]);
      row.children.push_back(spark::AsNullable(schema.children[i]));
    }
    return row;
  }

  bound::Query NoRows() const {
    std::vector<Expr> values;
    for (const DataType& type : row_.children) values.push_back(bound::Null(type));
    values.push_back(bound::Text(""));
    return bound::Select(bound::First(bound::MakeRelation(bound::OneRow{}), 0), values);
  }

  const ingest::SparkOptions options_;
  const ingest::Listing listing_;
  const ReadOptions reading_{.ignore_folder_names = true, .is_query = true};
  const ingest::Context context_;
  std::unique_ptr<ingest::SparkSource> source_;  // null for no files of Parquet or ORC
  DataType row_;
};

}  // namespace

std::shared_ptr<OpenFiles> OpenAsSpark(Statement& statement, const plan::ReadFiles& request) {
  return std::make_shared<SparkFiles>(statement, request);
}

}  // namespace bergy::exec
