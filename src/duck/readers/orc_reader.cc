#include <list>

#include "base/calendar.h"
#include "base/text.h"
#include "duck/readers/plain_reader.h"
#include "iceberg/io/reading/orc_streams.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/spec/file_formats.h"

namespace bergy {
namespace {

using duckdb::FlatVector;
using Batch = orc::ColumnVectorBatch;

constexpr int kDeepest = 64;

std::string Attribute(const orc::Type& type, const char* key) {
  return type.hasAttributeKey(key) ? type.getAttributeValue(key) : "";
}

LogicalType PrimitiveType(const orc::Type& type) {
  switch (type.getKind()) {
    case orc::BOOLEAN:
      return LogicalType::BOOLEAN;
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT:
      return LogicalType::INTEGER;
    case orc::LONG:
      return LogicalType::BIGINT;
    case orc::FLOAT:
      return LogicalType::FLOAT;
    case orc::DOUBLE:
      return LogicalType::DOUBLE;
    case orc::DECIMAL:
      return StoredDecimal(static_cast<int64_t>(type.getPrecision()),
                           static_cast<int64_t>(type.getScale()));
    case orc::DATE:
      return LogicalType::DATE;
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT:
      return Attribute(type, kOrcUnitKey) == "NANOS" ? LogicalType::TIMESTAMP_NS
                                                     : LogicalType::TIMESTAMP;
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
      return LogicalType::VARCHAR;
    case orc::BINARY:
    case orc::GEOMETRY:
    case orc::GEOGRAPHY:
      return LogicalType::BLOB;
    default:
      throw Unsupported("it has a column of type {}", type.toString());
  }
}

FileColumn Describe(const orc::Type& type, int depth) {
  if (depth > kDeepest) throw Corrupt("its schema is nested too deeply");
  const orc::TypeKind kind = type.getKind();
  std::vector<FileColumn> children;
  for (uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    children.push_back(Describe(*type.getSubtype(i), depth + 1));
    if (kind == orc::STRUCT) children.back().name = type.getFieldName(i);
  }
  FileColumn column = kind == orc::STRUCT ? NestedColumn(LogicalTypeId::STRUCT, std::move(children))
                      : kind == orc::LIST ? NestedColumn(LogicalTypeId::LIST, std::move(children))
                      : kind == orc::MAP  ? NestedColumn(LogicalTypeId::MAP, std::move(children))
                                          : FileColumn{.type = PrimitiveType(type)};
  column.is_nanoseconds = column.type.id() == LogicalTypeId::TIMESTAMP_NS;
  if (const std::string id = Attribute(type, kOrcIdKey); !id.empty()) {
    const std::optional<int64_t> number = ParseInteger(id);
    if (!number || !std::in_range<int32_t>(*number)) throw Corrupt("{} is not a field id", id);
    column.id = FieldId{static_cast<int32_t>(*number)};
  }
  return column;
}

// Copies one of ORC's batches into a flat vector that has room for it.
class Copier {
 public:
  Copier(const orc::Type& type, const Batch& batch, duckdb::Vector& out)
      : type_(type), batch_(batch), out_(out) {}

  void Copy() const {
    switch (out_.GetType().id()) {
      case LogicalTypeId::BOOLEAN:
        return Numbers<bool>(As<orc::LongVectorBatch>());
      case LogicalTypeId::BIGINT:
        return Numbers<int64_t>(As<orc::LongVectorBatch>());
      case LogicalTypeId::FLOAT:
        return Numbers<float>(As<orc::DoubleVectorBatch>());
      case LogicalTypeId::DOUBLE:
        return Numbers<double>(As<orc::DoubleVectorBatch>());
      case LogicalTypeId::DECIMAL:
        return ForEachValue([&](idx_t row) { SetDecimal(out_, row, DecimalAt(row)); });
      case LogicalTypeId::TIMESTAMP:
      case LogicalTypeId::TIMESTAMP_NS:
        return Timestamps();
      case LogicalTypeId::VARCHAR:
      case LogicalTypeId::BLOB:
        return Strings();
      case LogicalTypeId::STRUCT:
        for (size_t i = 0; i < type_.getSubtypeCount(); ++i) {
          CopyChild(i, *As<orc::StructVectorBatch>().fields[i]);
        }
        return ForEachValue([](idx_t) {});
      case LogicalTypeId::LIST:
        return Entries(As<orc::ListVectorBatch>());
      case LogicalTypeId::MAP:
        Entries(As<orc::MapVectorBatch>());
        return CopyChild(0, *As<orc::MapVectorBatch>().keys);
      default:
        ForEachValue(
            [&](idx_t row) { SetInteger(out_, row, As<orc::LongVectorBatch>().data[row]); });
    }
  }

 private:
  template <typename T>
  const T& As() const {
    return static_cast<const T&>(batch_);
  }

  // Sets the other rows to NULL.
  void ForEachValue(const auto& visit) const {
    for (idx_t row = 0; row < batch_.numElements; ++row) {
      if (batch_.hasNulls && batch_.notNull[row] == 0) {
        FlatVector::SetNull(out_, row, true);
      } else {
        visit(row);
      }
    }
  }

  template <typename T>
  void Numbers(const auto& batch) const {
    T* values = FlatVector::GetDataMutable<T>(out_);
    ForEachValue([&](idx_t row) { values[row] = static_cast<T>(batch.data[row]); });
  }

  Int128 DecimalAt(idx_t row) const {
    if (type_.getPrecision() <= 18) return As<orc::Decimal64VectorBatch>().values[row];
    const orc::Int128& value = As<orc::Decimal128VectorBatch>().values[row];
    return FromHugeint({value.getHighBits(), value.getLowBits()});
  }

  // By the spec, a column that is not marked as nanoseconds has only microseconds.
  void Timestamps() const {
    const auto& batch = As<orc::TimestampVectorBatch>();
    const bool is_nanos = out_.GetType().id() == LogicalTypeId::TIMESTAMP_NS;
    ForEachValue([&](idx_t row) {
      const Int128 micros = Int128{batch.data[row]} * kMicrosPerSecond;
      const int64_t nanos = batch.nanoseconds[row];
      SetInteger(out_, row,
                 is_nanos ? micros * 1000 + nanos : micros + FloorDiv<int64_t>(nanos, 1000));
    });
  }

  void Strings() const {
    const auto& batch = As<orc::StringVectorBatch>();
    const bool is_padded = type_.getKind() == orc::CHAR;
    ForEachValue([&](idx_t row) {
      if (batch.length[row] < 0) throw Corrupt("a string has a negative length");
      std::string_view bytes(batch.data[row], batch.length[row]);
      if (is_padded) bytes = bytes.substr(0, bytes.find_last_not_of(' ') + 1);
      SetBytes(out_, row, bytes);
    });
  }

  // All but a map's keys.
  void Entries(const auto& batch) const {
    const idx_t total = batch.elements->numElements;
    auto* entries = FlatVector::GetDataMutable<duckdb::list_entry_t>(out_);
    std::fill_n(entries, batch_.numElements, duckdb::list_entry_t(0, 0));
    ForEachValue([&](idx_t row) {
      const auto first = static_cast<idx_t>(batch.offsets[row]);
      const auto end = static_cast<idx_t>(batch.offsets[row + 1]);
      if (first > end || end > total) throw Corrupt("a list has a wrong length");
      entries[row] = {first, end - first};
    });
    duckdb::ListVector::Reserve(out_, total);
    duckdb::ListVector::SetListSize(out_, total);
    CopyChild(type_.getSubtypeCount() - 1, *batch.elements);
  }

  void CopyChild(size_t index, const Batch& child) const {
    Copier(*type_.getSubtype(index), child, Child(out_, index)).Copy();
  }

  const orc::Type& type_;
  const Batch& batch_;
  duckdb::Vector& out_;
};

// A part is a stripe.
class OrcReader final : public PlainReader {
 public:
  explicit OrcReader(FormatSource source)
      : file_(std::move(source.file)), sealed_(OpenSealed(*file_, kOrc)) {
    const int64_t read_size = source.fetchers.count > 1 ? kRequestSize : 256 << 10;
    orc_ = orc::createReader(MakeOrcInput(sealed_ ? *sealed_ : *file_, read_size),
                             orc::ReaderOptions());
    const orc::Type& root = orc_->getType();
    if (root.getKind() != orc::STRUCT) throw Corrupt("its rows are not structs");
    SetColumns(Describe(root, 0).children);
    root.getMaximumColumnId();  // the first call numbers the columns, which is not thread-safe

    int64_t rows = 0;
    uint64_t data_end = 0;
    for (uint64_t i = 0; i < orc_->getNumberOfStripes(); ++i) {
      const std::unique_ptr<orc::StripeInformation> stripe = orc_->getStripe(i);
      if (!stripes_.empty() && stripe->getOffset() <= stripes_.back().offset) {
        throw Corrupt("its stripes are out of order");
      }
      stripes_.push_back({stripe->getOffset(), rows});
      data_end = stripe->getOffset() + stripe->getLength();
      if (__builtin_add_overflow(rows, stripe->getNumberOfRows(), &rows)) {
        throw Corrupt("its stripes have too many rows");
      }
    }
    stripes_.push_back({static_cast<uint64_t>(file_->size()), rows});
    RequireRows(rows, source.recorded_rows);
    // ORC's library reads on despite some damage to the lengths that locate a seal.
    if (!sealed_) RequireNoSeal(*file_, data_end);
  }

  idx_t parts() const override { return stripes_.size() - 1; }

  std::unique_ptr<Cursor> Start(idx_t first_part, idx_t end_part) override {
    return std::make_unique<Stripes>(*this, stripes_[first_part], stripes_[end_part]);
  }

 private:
  struct Place {
    uint64_t offset = 0;
    int64_t position = 0;
  };

  class Stripes final : public Cursor {
   public:
    Stripes(const OrcReader& file, Place first, Place end)
        : file_(file), position_(first.position), end_(end.position) {
      std::list<uint64_t> wanted;
      for (size_t column = 0; column + 1 < file.slots().size(); ++column) {
        const std::optional<size_t> slot = file.slots()[column];
        if (!slot) continue;
        wanted.push_back(column);
        slots_.push_back(*slot);
      }
      orc::RowReaderOptions options;
      options.include(wanted).range(first.offset, end.offset - first.offset);
      reader_ = file.orc_->createRowReader(options);
      batch_ = reader_->createRowBatch(STANDARD_VECTOR_SIZE);
    }

    bool Decode(duckdb::DataChunk& rows) override {
      if (position_ >= end_) return false;
      if (!reader_->next(*batch_)) throw Corrupt("a stripe lacks some of its rows");
      const auto& columns = static_cast<const orc::StructVectorBatch&>(*batch_).fields;
      for (size_t i = 0; i < slots_.size(); ++i) {
        Copier(*reader_->getSelectedType().getSubtype(i), *columns[i], rows.data[slots_[i]]).Copy();
      }
      file_.Finish(rows, position_, batch_->numElements);
      position_ += static_cast<int64_t>(batch_->numElements);
      return true;
    }

   private:
    const OrcReader& file_;
    int64_t position_;
    int64_t end_;
    std::vector<size_t> slots_;  // of the batch's columns
    std::unique_ptr<orc::RowReader> reader_;
    std::unique_ptr<Batch> batch_;
  };

  std::shared_ptr<InputFile> file_;
  std::unique_ptr<InputFile> sealed_;
  std::unique_ptr<orc::Reader> orc_;
  std::vector<Place> stripes_;  // where each starts, and then the end
};

}  // namespace

std::unique_ptr<FormatReader> OpenOrc(FormatSource source) {
  return std::make_unique<OrcReader>(std::move(source));
}

}  // namespace bergy
