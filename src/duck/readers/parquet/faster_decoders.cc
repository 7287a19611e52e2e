#include "duck/readers/parquet/faster_decoders.h"

#include <zstd.h>

#include <array>
#include <cstring>
#include <memory>
#include <new>
#include <reader/string_column_reader.hpp>
#include <string_view>
#include <utility>

#include "base/utf8_check.h"
#include "duck/duck.h"

// The reader calls this in place of DuckDB's own copy of zstd, which is built with no use of newer
// instructions. The two have the same error codes. Hidden, so that nothing else gets it.
namespace duckdb_zstd {

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
[[gnu::visibility("hidden")]] size_t ZSTD_decompress(void* out, size_t room, const void* bytes,
                                                     size_t size) {
  thread_local std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> state(nullptr, ZSTD_freeDCtx);
  if (!state) state.reset(ZSTD_createDCtx());
  if (!state) throw std::bad_alloc();
  return ZSTD_decompressDCtx(state.get(), out, room, bytes, size);
}

}  // namespace duckdb_zstd

namespace bergy {
namespace {

using duckdb::string_t;
using Words = std::array<uint64_t, 2>;

constexpr size_t kSizeBytes = sizeof(uint32_t);

// For each size of a short string, the bits that hold that size and its text.
constexpr auto kKept = [] {
  std::array<Words, string_t::INLINE_LENGTH + 1> masks{};
  for (size_t size = 0; size < masks.size(); ++size) {
    for (size_t byte = 0; byte < kSizeBytes + size; ++byte)
      masks[size][byte / 8] |= uint64_t{0xff} << (byte % 8 * 8);
  }
  return masks;
}();

// A plain page has each string after its size, which is just how a string_t starts.
inline void PutString(const char* at, uint32_t size, const char* end, string_t& out) {
  if (std::cmp_less(end - at, sizeof(string_t))) {
    out = string_t(at + kSizeBytes, size);
    return;
  }
  auto head = duckdb::Load<uint64_t>(duckdb::const_data_ptr_cast(at));
  auto tail = reinterpret_cast<uint64_t>(at + kSizeBytes);
  if (size <= string_t::INLINE_LENGTH) {
    head &= kKept[size][0];
    tail = duckdb::Load<uint64_t>(duckdb::const_data_ptr_cast(at + 8)) & kKept[size][1];
  }
  duckdb::Store(head, duckdb::data_ptr_cast(&out));
  duckdb::Store(tail, duckdb::data_ptr_cast(&out) + 8);
}

// Checks many strings for UTF-8 at once.
class StringReader final : public duckdb::StringColumnReader {
 public:
  using StringColumnReader::StringColumnReader;

 protected:
  using StringColumnReader::Plain;

  void Plain(duckdb::shared_ptr<duckdb::ResizeableBuffer>& page, uint8_t* defines, idx_t count,
             idx_t first, duckdb::Vector& values) override {
    if (TryPlain(*page, HasDefines() ? defines : nullptr, first, first + count, values))
      return ReferenceBlock(values, page);
    StringColumnReader::Plain(page, defines, count, first, values);
  }

 private:
  // False, with the page where it was, if anything is wrong with it.
  bool TryPlain(duckdb::ByteBuffer& page, const uint8_t* defines, idx_t first, idx_t last,
                duckdb::Vector& values) const {
    auto* const out = duckdb::FlatVector::GetDataMutable<string_t>(values);
    duckdb::ValidityMask& validity = duckdb::FlatVector::ValidityMutable(values);
    const char* const start = duckdb::const_char_ptr_cast(page.ptr);
    const char* const end = start + page.len;
    const char* at = start;
    const char* unchecked = start;
    const idx_t present = MaxDefine();
    const auto is_sound = [is_text = string_column_type == StringColumnType::VARCHAR](
                              std::string_view bytes) { return !is_text || IsUtf8(bytes); };
    for (idx_t row = first; row < last; ++row) {
      if (defines != nullptr && defines[row] != present) {
        validity.SetInvalid(row);
        continue;
      }
      const auto left = static_cast<size_t>(end - at);
      if (left < kSizeBytes) return false;
      const auto size = duckdb::Load<uint32_t>(duckdb::const_data_ptr_cast(at));
      if (size > left - kSizeBytes) return false;
      // A size whose bytes are ASCII can be checked with the text, as no character spans it.
      if ((size & 0x80808080) != 0) {
        if (!is_sound({unchecked, at})) return false;
        unchecked = at + kSizeBytes;
      }
      PutString(at, size, end, out[row]);
      at += kSizeBytes + size;
    }
    if (!is_sound({unchecked, at})) return false;
    page.inc(at - start);
    return true;
  }
};

}  // namespace

void UseFasterDecoders(const duckdb::ParquetReader& file, duckdb::ParquetReaderScanState& scan) {
  for (duckdb::unique_ptr<duckdb::ColumnReader>& column : scan.column_readers) {
    const auto* strings = dynamic_cast<const duckdb::StringColumnReader*>(column.get());
    if (strings != nullptr && strings->fixed_width_string_length == 0 &&
        !strings->Type().IsJSONType()) {
      column = duckdb::make_uniq<StringReader>(file, strings->Schema());
    }
  }
}

}  // namespace bergy
