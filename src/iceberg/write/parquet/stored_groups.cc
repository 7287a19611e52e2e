#include "iceberg/write/parquet/stored_groups.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/exception.h>
#include <parquet/size_statistics.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "iceberg/io/reading/parquet_pages.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/write/parquet/chunk.h"
#include "iceberg/write/parquet/statistics.h"

namespace bergy {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::Node;
using StoredLeaf = ParquetLayout::StoredLeaf;

// Whether the same pages would mean the same values. Only what has no id is known by its name.
bool IsStoredAlike(const Node& ours, const Node& theirs) {
  const bool has_id = ours.field_id() >= 0;
  if (ours.is_group() != theirs.is_group() || ours.repetition() != theirs.repetition() ||
      (has_id ? ours.field_id() != theirs.field_id() : ours.name() != theirs.name()) ||
      ((has_id || ours.is_primitive()) && !ours.logical_type()->Equals(*theirs.logical_type()))) {
    return false;
  }
  if (ours.is_primitive()) {
    const auto& a = static_cast<const parquet::schema::PrimitiveNode&>(ours);
    const auto& b = static_cast<const parquet::schema::PrimitiveNode&>(theirs);
    return a.physical_type() == b.physical_type() &&
           (a.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY ||
            a.type_length() == b.type_length());
  }
  const auto& a = static_cast<const GroupNode&>(ours);
  const auto& b = static_cast<const GroupNode&>(theirs);
  bool is_alike = a.field_count() == b.field_count();
  for (int i = 0; is_alike && i < a.field_count(); ++i)
    is_alike = IsStoredAlike(*a.field(i), *b.field(i));
  return is_alike;
}

ByteRange RangeOf(const parquet::ColumnChunkMetaData& chunk) {
  const int64_t dictionary = chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0;
  return {dictionary > 0 ? dictionary : chunk.data_page_offset(), chunk.total_compressed_size()};
}

// A chunk that can be copied, as far as the footer tells.
struct Found {
  ParquetChunk chunk;  // with no bytes
  LeafSummary summary;
  ByteRange pages;
  ByteRange page_bounds;
  ByteRange page_places;
  ByteRange bloom_filter;
};

// A data file, open for copying from. Thread-safe.
class Source {
 public:
  Source(const ParquetLayout& layout, FileIO& io, const ContentFile& entry)
      : layout_(layout), entry_(entry), file_(io.OpenWithHint(entry.path, entry.size)) {}

  // Returns false if nothing can be copied. Whether the file is damaged is then the reader's to
  // say.
  bool Open() {
    const int64_t end = file_.size() - 8;
    if (end < 0) return false;
    uint32_t size = LoadLittleEndian<uint32_t>(file_.Read(end, 4));
    if (size > end) return false;
    footer_ = parquet::FileMetaData::Make(file_.Read(end - size, size).data(), &size);
    const auto& notes = footer_->key_value_metadata();
    if ((notes ? notes->Get(kPageSettingsKey).ValueOr("") : "") != layout_.page_settings)
      return false;
    MatchColumns();

    std::vector<ByteRange> chunks;
    int64_t rows = 0;
    for (int i = 0; i < groups(); ++i) {
      const auto group = footer_->RowGroup(i);
      if (group->num_rows() <= 0 || group->num_columns() != footer_->num_columns()) return false;
      rows += group->num_rows();
      for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
        const auto chunk = group->ColumnChunk(leaf);
        if (!IsInFile(chunks.emplace_back(RangeOf(*chunk)))) return false;
        for (const auto& at : {chunk->GetColumnIndexLocation(), chunk->GetOffsetIndexLocation()})
          index_start_ = std::min(index_start_, at ? at->offset : end);
      }
    }
    if (chunks.empty() || rows != entry_.record_count || index_start_ < 0) return false;
    // A writer gives checksums to all its pages or to none.
    const auto first = ParsePageHeader(
        file_.Read(chunks[0].offset, std::min<int64_t>(chunks[0].length, 4 * kLongestStatistic)));
    if (!first || !first->crc) return false;
    file_.AddChunks(chunks);
    // One request for the whole page index, which lies just before the footer.
    indexes_ = file_.Read(index_start_, std::max<int64_t>(end - size - index_start_, 0));
    return true;
  }

  int groups() const { return footer_->num_row_groups(); }

  StoredGroup Describe(int number) const {
    const auto group = footer_->RowGroup(number);
    StoredGroup described{.rows = group->num_rows(), .columns{layout_.columns.size()}};
    for (int leaf = 0; leaf < group->num_columns(); ++leaf)
      described.size += group->ColumnChunk(leaf)->total_compressed_size();
    for (size_t i = 0; i < layout_.columns.size(); ++i) {
      StoredGroup::Column& column = described.columns[i];
      const auto [first, count] = matches_[i].leaves;
      column.can_be_copied = matches_[i].is_alike;
      for (int leaf = 0; leaf < count; ++leaf) {
        const auto chunk = group->ColumnChunk(first + leaf);
        column.decoded_size += DecodedSize(*chunk);
        if (!column.can_be_copied) continue;
        const auto found = Find(*chunk, layout_.columns[i][leaf], described.rows);
        column.can_be_copied = found.has_value();
        if (found && (!found->chunk.statistics.has_null_count || found->summary.nulls > 0))
          column.may_have_nulls = true;
      }
    }
    return described;
  }

  EncodedPiece Copy(int number, size_t column) const {
    const auto group = footer_->RowGroup(number);
    EncodedPiece piece;
    for (int leaf = matches_[column].leaves.first;
         const StoredLeaf& ours : layout_.columns[column]) {
      Found found = Find(*group->ColumnChunk(leaf++), ours, group->num_rows()).value();
      ParquetChunk& chunk = found.chunk;
      ReadPages(found.pages, chunk);
      chunk.page_bounds = IndexAt(found.page_bounds);
      chunk.bloom_filter = file_.Read(found.bloom_filter.offset, found.bloom_filter.length);
      NumberPages(IndexAt(found.page_places), found.pages.offset, chunk);
      AddChunk(piece, std::move(chunk), std::move(found.summary), *ours.descriptor);
    }
    return piece;
  }

 private:
  // What the file has for one of the table's columns.
  struct Match {
    std::pair<int, int> leaves;  // the first, and how many
    bool is_alike = false;
  };

  void MatchColumns() {
    const parquet::SchemaDescriptor& schema = *footer_->schema();
    std::map<int, std::pair<int, int>> leaves;  // by field id
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf)
      ++leaves.try_emplace(schema.GetColumnRoot(leaf)->field_id(), leaf, 0).first->second.second;
    for (const std::vector<StoredLeaf>& column : layout_.columns) {
      const Node& ours = *layout_.schema->GetColumnRoot(column[0].number);
      const auto [first, count] = leaves[ours.field_id()];
      matches_.push_back(
          {{first, count},
           count == std::ssize(column) && IsStoredAlike(ours, *schema.GetColumnRoot(first))});
    }
  }

  bool IsInFile(ByteRange range) const {
    return range.offset >= 0 && range.length >= 0 && range.offset <= file_.size() - range.length;
  }

  static std::optional<int64_t> TextSize(const parquet::ColumnChunkMetaData& chunk) {
    const auto sizes = chunk.size_statistics();
    return sizes ? sizes->unencoded_byte_array_data_bytes : std::nullopt;
  }

  static int64_t DecodedSize(const parquet::ColumnChunkMetaData& chunk) {
    return std::max(chunk.total_uncompressed_size(),
                    (8 * chunk.num_values()) + TextSize(chunk).value_or(0));
  }

  // Nothing unless it has all that a chunk of ours would have, in encodings that every engine
  // reads.
  std::optional<Found> Find(const parquet::ColumnChunkMetaData& stored, const StoredLeaf& ours,
                            int64_t rows) const {
    using parquet::Encoding;
    if (stored.compression() != layout_.codec.type || !stored.file_path().empty())
      return std::nullopt;
    Found found{.pages = RangeOf(stored)};
    ParquetChunk& chunk = found.chunk;
    int64_t data_pages = 0;
    for (const auto [type, encoding, count] : stored.encoding_stats()) {
      if (encoding != Encoding::PLAIN && encoding != Encoding::PLAIN_DICTIONARY &&
          encoding != Encoding::RLE_DICTIONARY) {
        return std::nullopt;
      }
      const bool is_dictionary = type == parquet::PageType::DICTIONARY_PAGE;
      (is_dictionary ? chunk.dictionary_pages : chunk.data_pages)[encoding] += count;
      data_pages += is_dictionary ? 0 : count;
    }
    if (const auto place = stored.GetOffsetIndexLocation())
      found.page_places = {place->offset, place->length};
    if (const auto place = stored.GetColumnIndexLocation())
      found.page_bounds = {place->offset, place->length};
    if (ours.has_bloom_filter)
      found.bloom_filter = {stored.bloom_filter_offset().value_or(-1),
                            stored.bloom_filter_length().value_or(-1)};
    if (data_pages == 0 || (data_pages > 1 && found.page_places.length == 0) ||
        !IsInFile(found.bloom_filter) || !IsIndex(found.page_places) ||
        !IsIndex(found.page_bounds)) {
      return std::nullopt;
    }

    chunk.uncompressed_size = stored.total_uncompressed_size();
    chunk.values = stored.num_values();
    chunk.text_size = TextSize(stored);
    chunk.statistics = StatisticsOf(stored, *ours.descriptor);
    if (ours.leaf.repeated) return found;
    const ColumnMetrics* metrics = entry_.FindMetrics(ours.leaf.id);
    const auto summary =
        ToSummary(chunk.statistics, rows, ours.leaf, ours.mode, *ours.descriptor, metrics);
    if (!summary || chunk.values != rows) return std::nullopt;
    found.summary = *summary;
    return found;
  }

  bool IsIndex(ByteRange range) const {
    return range.length == 0 ||
           (range.length > 0 && range.end() <= index_start_ + std::ssize(indexes_));
  }

  std::string IndexAt(ByteRange range) const {
    return range.length == 0 ? "" : indexes_.substr(range.offset - index_start_, range.length);
  }

  // The read verifies them.
  void ReadPages(ByteRange range, ParquetChunk& chunk) const {
    const std::string_view bytes = chunk.bytes.emplace_back(file_.Read(range.offset, range.length));
    while (chunk.size < range.length) {
      const std::string_view rest = bytes.substr(chunk.size);
      const std::optional<PageHeader> page = ParsePageHeader(rest);
      if (!page || page->body_size > std::ssize(rest) - page->size)
        throw Corrupt("it is damaged: it has no page at byte {}", range.offset + chunk.size);
      const std::string_view body = rest.substr(page->size, page->body_size);
      chunk.seal_entries += SealEntry(rest.substr(0, page->size)) +
                            (page->crc ? SealEntry(body.size(), *page->crc) : SealEntry(body));
      const int64_t size = page->size + page->body_size;
      if (chunk.size == 0 && !chunk.dictionary_pages.empty()) {
        chunk.dictionary_size = size;
      } else {
        chunk.page_places.push_back({chunk.size, static_cast<int32_t>(size), 0});
      }
      chunk.size += size;
    }
  }

  // Gives each page its first row, from the offset index of a chunk that started at `start`.
  static void NumberPages(std::string_view index, int64_t start, ParquetChunk& chunk) {
    if (index.empty() && chunk.page_places.size() == 1) return;
    const auto parsed = parquet::OffsetIndex::Make(index.data(), index.size(),
                                                   parquet::default_reader_properties());
    const auto is_same = [start](const auto& listed, const auto& page) {
      return listed.offset == start + page.offset;
    };
    if (!std::ranges::equal(parsed->page_locations(), chunk.page_places, is_same))
      throw Corrupt("it is damaged: its page index does not match its pages at byte {}", start);
    for (size_t i = 0; i < chunk.page_places.size(); ++i)
      chunk.page_places[i].first_row_index = parsed->page_locations()[i].first_row_index;
  }

  const ParquetLayout& layout_;
  const ContentFile entry_;
  CheckedParquet file_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::vector<Match> matches_;
  int64_t index_start_ = file_.size();
  std::string indexes_;
};

}  // namespace

std::vector<StoredGroup> ParquetGroups(const ParquetLayout& layout, FileIO& io,
                                       const ContentFile& file) {
  if (file.format != kParquet || (file.key_metadata && !file.key_metadata->empty())) return {};
  const std::string context = "cannot read " + file.path;
  std::vector<StoredGroup> groups;
  try {
    const auto source = Within(context, [&] { return std::make_shared<Source>(layout, io, file); });
    if (!Within(context, [&] { return source->Open(); })) return {};
    for (int i = 0; i < source->groups(); ++i) {
      groups.emplace_back(source->Describe(i)).copy = [source, context, i](size_t column) {
        try {
          return Within(context, [&] { return source->Copy(i, column); });
        } catch (const parquet::ParquetException& failure) {
          throw Corrupt("{}: {}", context, failure.what());
        }
      };
    }
  } catch (const parquet::ParquetException&) {
    // Arrow refuses some footers that the reader takes.
    return {};
  }
  return groups;
}

}  // namespace bergy
