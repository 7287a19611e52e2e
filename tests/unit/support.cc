#include "support.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <random>
#include <thread>

#include "base/text.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using Kind = Type::Kind;

void AppendBit(std::string& bits, size_t index, bool value) {
  bits.resize(index / 8 + 1);
  if (value) bits.back() = static_cast<char>(bits.back() | 1 << (index % 8));
}

// Null becomes zeros.
std::string FixedWidthBytes(const Literal& value, const Type& type, int width) {
  if (value.is_null()) return std::string(width, '\0');
  return type.kind == Kind::kDecimal ? LittleEndianBytes(value.unscaled()) : ToBytes(value, type);
}

// Each child's values, and for a list or a map where each parent's end among them.
std::vector<Row> Children(const Type& type, const Row& values, std::string& offsets) {
  std::vector<Row> children(type.fields.size());
  for (const Literal& value : values) {
    const Row parts = !value.is_null()             ? value.list()
                      : type.kind == Kind::kStruct ? Row(children.size())
                                                   : Row();
    for (size_t i = 0; i < parts.size(); ++i) children[i % children.size()].push_back(parts[i]);
    offsets += LittleEndianBytes(static_cast<int32_t>(children[0].size()));
  }
  return children;
}

// With `filled`, nulls become zeros or empty values, as a required field of a struct needs.
std::shared_ptr<arrow::ArrayData> ToArray(const Type& type, const Row& values, bool filled,
                                          const std::shared_ptr<arrow::DataType>& arrow_type) {
  std::string valid;
  for (size_t i = 0; i < values.size(); ++i) AppendBit(valid, i, filled || !values[i].is_null());
  auto data = arrow::ArrayData::Make(arrow_type, std::ssize(values),
                                     filled ? 0 : std::ranges::count(values, Literal()));
  const auto add = [&](std::string bytes) {
    // Short strings lie within the object, where numbers would not be aligned.
    bytes.reserve(64);
    data->buffers.push_back(arrow::Buffer::FromString(std::move(bytes)));
  };
  add(valid);

  std::string offsets(4, '\0');
  std::string bytes;
  if (type.is_nested()) {
    const std::vector<Row> children = Children(type, values, offsets);
    const auto& owner = type.kind == Kind::kMap ? arrow_type->field(0)->type() : arrow_type;
    for (int i = 0; i < owner->num_fields(); ++i) {
      const Field& field = type.fields[i];
      data->child_data.push_back(
          ToArray(field.type, children[i], field.required, owner->field(i)->type()));
    }
    if (type.kind != Kind::kStruct) add(offsets);
    if (type.kind == Kind::kMap) {
      data->child_data = {
          arrow::ArrayData::Make(owner, std::ssize(children[0]), {nullptr}, data->child_data, 0)};
    }
    return data;
  }
  const bool varies = type.kind == Kind::kString || type.kind == Kind::kBinary;
  for (size_t i = 0; i < values.size(); ++i) {
    if (varies) {
      if (!values[i].is_null()) bytes += values[i].bytes();
      offsets += LittleEndianBytes(static_cast<int32_t>(bytes.size()));
    } else if (type.kind == Kind::kBoolean) {
      AppendBit(bytes, i, values[i] == Literal(true));
    } else {
      bytes += FixedWidthBytes(values[i], type, arrow_type->byte_width());
    }
  }
  if (varies) add(offsets);
  add(bytes);
  return data;
}

}  // namespace

testing::AssertionResult Throws(const std::function<void()>& work, ErrorCode code,
                                std::string_view substring) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() == code && std::string(error.what()).find(substring) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "it threw code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it threw nothing";
}

void ExpectEveryTruncationIsCorrupt(std::string_view bytes, const Parser& parse) {
  for (size_t size = 0; size < bytes.size(); ++size) {
    // A copy, so that a sanitizer sees any read past the end.
    const std::vector<char> cut(bytes.begin(), bytes.begin() + size);
    EXPECT_ERROR(parse({cut.data(), size}), kCorrupt, "") << size << " of " << bytes.size();
  }
}

int CountRefusedDamage(std::string_view bytes, int tries, const Parser& parse) {
  int refused = 0;
  for (int seed = 0; seed < tries; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string damaged(bytes);
    for (int flips = 1 + seed % 3; flips > 0; --flips) {
      const size_t place = random() % bytes.size();
      // Single bits keep text plausible, and so reach further than random bytes do.
      const auto mask = seed % 2 == 0 ? 1 << random() % 8 : 1 + random() % 255;
      damaged[place] = static_cast<char>(bytes[place] ^ mask);
    }
    try {
      parse(damaged);
    } catch (const Error&) {
      ++refused;
    }
  }
  return refused;
}

std::string CorpusPath(std::string_view name) {
  return std::string(BERGY_SOURCE_DIR "/../shared/corpus/").append(name);
}

void PrintTo(const Literal& value, std::ostream* out) {
  if (value.is_null()) *out << "null";
  if (const auto* flag = value.If<bool>()) *out << (*flag ? "true" : "false");
  if (const auto* integer = value.If<int64_t>()) *out << *integer;
  if (const auto* real = value.If<double>()) *out << FormatReal(*real, false);
  if (const auto* unscaled = value.If<Int128>()) *out << FormatDecimal(*unscaled, 0) << " unscaled";
  if (const auto* bytes = value.If<std::string>()) *out << testing::PrintToString(*bytes);
  if (const auto* list = value.If<Literal::List>()) *out << testing::PrintToString(*list);
}

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "bergy-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw Error(ErrorCode::kIo, "cannot create {}", path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::vector<std::string> TempFolder::Files() const {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

Workers Threads(size_t count) {
  struct Started {
    std::mutex mutex;
    std::vector<std::jthread> threads;
  };
  return {count, [started = std::make_shared<Started>()](std::function<void()> work) {
            const std::scoped_lock lock(started->mutex);
            started->threads.emplace_back(std::move(work));
          }};
}

std::string Bytes(std::string_view hex) { return FromHex(Join(Split(hex, ' '), "")).value(); }

Field Column(std::string name, std::string_view type) {
  return Column(std::move(name), ParseTypeName(type));
}

Field Column(std::string name, Type type) {
  return {.name = std::move(name), .type = std::move(type)};
}

Field Required(Field field) {
  field.required = true;
  return field;
}

Term By(std::string_view column, std::string_view transform) {
  return {Split(column, '.'), ParseTransform(transform)};
}

TableMetadata MakeTable(std::vector<Field> columns, std::vector<Term> partitioning,
                        Properties properties, std::string location) {
  const TableMetadata blank;
  return Apply(blank, DefineTable(blank, {.columns = std::move(columns),
                                          .partitioning = std::move(partitioning),
                                          .location = std::move(location),
                                          .properties = std::move(properties)}));
}

FieldId IdOfColumn(const TableMetadata& table, std::string_view dotted_name) {
  return ResolvePath(table.schema(), Split(dotted_name, '.')).back()->id;
}

PositionSet Positions(const std::vector<int64_t>& positions) {
  PositionSet set;
  for (const int64_t position : positions) set.Add(position);
  return set;
}

Literal Nested(Literal::List values) { return Literal(std::move(values)); }

std::shared_ptr<arrow::RecordBatch> MakeBatch(const std::vector<Field>& fields,
                                              const std::vector<Row>& rows) {
  const std::shared_ptr<arrow::Schema> schema = ToArrowSchema(fields);
  arrow::ArrayDataVector columns;
  for (int i = 0; i < schema->num_fields(); ++i) {
    Row values;
    for (const Row& row : rows) values.push_back(row.at(i));
    columns.push_back(ToArray(fields[i].type, values, false, schema->field(i)->type()));
  }
  return arrow::RecordBatch::Make(schema, std::ssize(rows), std::move(columns));
}

}  // namespace bergy
