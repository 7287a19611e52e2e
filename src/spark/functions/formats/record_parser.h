#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "spark/types/data_type.h"
#include "spark/types/zone.h"

// The records of Spark's files of text, by the rules of from_csv, from_json and from_xml.
namespace bergy::spark {

// It is for one thread at a time.
class RecordParser {
 public:
  // Takes a row's values. `is_whole` is false if the record is malformed or a value does not fit.
  using Visit = std::function<void(Literal::List& values, bool is_whole)>;

  virtual ~RecordParser() = default;

  // Widens the struct `row` to hold the record. Returns false if that is malformed.
  virtual bool Infer(std::string_view record, DataType& row) = 0;

  // The columns, once all records have been seen.
  virtual DataType Settled(DataType row) const = 0;

  // Throws if the format cannot give such columns.
  virtual void RequireReadable(const DataType& row) const = 0;

  // Visits each row of the record. The columns that are not `wanted` may be left NULL.
  virtual void Parse(std::string_view record, const DataType& row, const std::vector<bool>& wanted,
                     const Visit& visit) = 0;
};

class CsvParser : public RecordParser {
 public:
  // A NULL is empty.
  virtual std::vector<std::string> Texts(std::string_view record) const = 0;

  // How far the first record in `text` goes, if quotes may hold the ends of lines.
  virtual size_t RecordLength(std::string_view text) const = 0;
};

// `options` is a map of strings.
std::unique_ptr<CsvParser> MakeCsvParser(const Literal& options, const Zone& session);
std::unique_ptr<RecordParser> MakeJsonParser(const Literal& options, const Zone& session);
std::unique_ptr<RecordParser> MakeXmlParser(const Literal& options, const Zone& session);

}  // namespace bergy::spark
