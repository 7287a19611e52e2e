#pragma once

#include <cstdint>
#include <string>

#include "duck/engine.h"
#include "iceberg/io/pending_files.h"

// A query's result as one file of Parquet, CSV or JSON Lines.
namespace bergy {

class ResultFormat {
 public:
  // `options` have Spark's names, in any letter case. Throws kUnsupported for another format, and
  // for an option that it does not have.
  ResultFormat(const std::string& name, const Properties& options);

  // The format that a name such as a.csv.gz stands for, in the dialect that most programs read.
  // Throws kInvalid if it stands for none.
  static ResultFormat OfFile(const std::string& location);

  bool is_parquet() const { return name_ == "parquet"; }

  // As Spark names such a file: .snappy.parquet, or .csv.gz.
  std::string Extension() const;

  // Makes the file, even for no rows, and returns how many there are. They keep the query's order.
  int64_t Write(Engine& engine, const bound::Query& query, PendingFiles& files,
                const std::string& location) const;

 private:
  int64_t WriteParquet(Engine& engine, const bound::Query& query, PendingFiles& files,
                       const std::string& location) const;
  int64_t WriteText(Engine& engine, const bound::Query& query, PendingFiles& files,
                    const std::string& location) const;

  std::string name_;
  Properties options_;  // by their names in lower case
  std::string codec_;   // empty for none
  bool has_header_ = false;
};

}  // namespace bergy
