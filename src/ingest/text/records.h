#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_document.h"
#include "iceberg/spec/type.h"
#include "ingest/files.h"

namespace bergy::ingest {

// A file of text as rows, in parts that can be read at the same time. A row is a JSON object: that
// of CSV has a string or a null for each field.
class Records {
 public:
  // Whole rows, by their bytes.
  struct Part {
    int64_t begin = 0;
    int64_t end = 0;
  };
  using Visit = std::function<void(const JsonNode& row, int64_t offset)>;

  explicit Records(const File& source) : file(source) {}
  virtual ~Records() = default;

  // Counts of rows.
  struct LeftOut {
    // `later` is of later rows.
    void Add(const LeftOut& later) {
      if (malformed == 0) first_malformed = later.first_malformed;
      empty += later.empty;
      malformed += later.malformed;
    }

    int64_t empty = 0;  // or the header again
    int64_t malformed = 0;
    int64_t first_malformed = 0;  // its offset
  };

  // Throws kInvalid, with the place, for a malformed row, unless the options leave such rows out.
  virtual LeftOut Read(const Part& part, const Visit& visit) const = 0;

  const File& file;
  std::vector<Part> parts;

  // Of CSV. A column with no heading is given a name, and is only in the rows that have a value for
  // it.
  struct Heading {
    std::string name;
    bool is_given = true;
  };
  std::vector<Heading> header;
  char delimiter = 0;

 protected:
  // Gives how many bytes at the start of a block, which lies at `offset`, are whole rows. It must
  // take all of the last block.
  using Cut = std::function<size_t(std::string_view block, int64_t offset, bool is_last)>;

  // Divides the file, from `begin`, into parts.
  void Divide(int64_t begin, const Context& context, const Cut& cut);
};

// The names of `columns` help to find the header.
std::unique_ptr<Records> OpenCsv(const File& file, const std::vector<Field>& columns,
                                 const Context& context);

// A row of JSON, or a nested value in CSV.
std::optional<JsonDocument::Fault> ParseRecord(std::string_view text, JsonDocument& document);

// Objects one after another, or in arrays.
std::unique_ptr<Records> OpenJson(const File& file, const Context& context);

}  // namespace bergy::ingest
