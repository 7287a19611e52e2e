#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "duck/engine.h"
#include "iceberg/io/pending_files.h"

// A query's result as files of Parquet, ORC, CSV, JSON Lines, XML or plain text.
namespace bergy {

// How rows are shared among files. There is a new one whenever a key changes, or one is full.
struct FileSeries {
  struct Place {
    PendingFiles& files;
    std::string location;
  };

  std::vector<bound::Expr> keys;  // strings, of the query's rows
  int64_t most_rows = INT64_MAX;
  std::function<Place(const Literal::List& keys)> next;
};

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

  // The same for many files. With keys, no rows make no file.
  int64_t Write(Engine& engine, const bound::Query& query, const FileSeries& series) const;

 private:
  struct Encoding;

  bool is_columnar() const { return is_parquet() || name_ == "orc"; }
  std::string Option(const char* key, const char* otherwise) const;
  Encoding AsColumns(Engine& engine, const bound::Query& query) const;
  Encoding AsText(Engine& engine, const bound::Query& query, bool is_cut) const;
  bound::Expr Record(const bound::Query& query) const;

  std::string name_;
  Properties options_;  // by their names in lower case
  std::string codec_;   // empty for none
  bool has_header_ = false;
};

}  // namespace bergy
