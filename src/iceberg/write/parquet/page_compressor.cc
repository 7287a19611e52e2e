#include "iceberg/write/parquet/page_compressor.h"

#include <arrow/buffer.h>

#define ZSTD_STATIC_LINKING_ONLY  // for the name of one parameter, which the shared library has too
#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

constexpr size_t kTrialBytes = 32 << 10;
constexpr size_t kPagesPerTrial = 32;
constexpr size_t kLeastPagesLeft = 8;  // to repay the slower trials

// Slower work has to save a sixteenth of the size.
bool IsWorthIt(size_t slower, size_t faster) { return slower + (slower / 16) < faster; }

}  // namespace

PageCompressor::PageCompressor(const PageCodec& codec, int64_t chunk_size)
    : codec_(codec),
      rest_(chunk_size),
      effort_(codec.level ? Effort::kNamedLevel : Effort::kLevel1) {
  if (codec.type == arrow::Compression::ZSTD) return;
  other_ = CheckArrow(arrow::util::Codec::Create(
      codec.type, codec.level.value_or(arrow::util::kUseDefaultCompressionLevel)));
}

void PageCompressor::Compress(std::string_view page, arrow::ResizableBuffer& out) {
  rest_ -= std::ssize(page);
  if (other_) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(page.data());
    CheckArrow(out.Resize(other_->MaxCompressedLen(std::ssize(page), bytes), false));
    return CheckArrow(out.Resize(
        CheckArrow(other_->Compress(std::ssize(page), bytes, out.size(), out.mutable_data())),
        false));
  }
  // A page of another size holds other things, as when a dictionary has been given up.
  const bool is_unlike = page.size() > 2 * tried_size_ || ++pages_since_trial_ > kPagesPerTrial;
  if (codec_.level || !is_unlike) return static_cast<void>(Zstd(page, effort_, out));
  const size_t size = Zstd(page, effort_ = Effort::kLevel1, out);
  if (rest_ < std::max<int64_t>(std::ssize(page), kTrialBytes)) return;
  effort_ = BestEffort(page, size);
  tried_size_ = page.size();
  pages_since_trial_ = 0;
}

PageCompressor::Effort PageCompressor::BestEffort(std::string_view page,
                                                  size_t size_at_level_1) const {
  const auto scratch = CheckArrow(arrow::AllocateResizableBuffer(0, WriterPool()));
  if (!IsWorthIt(size_at_level_1, Zstd(page, Effort::kCountBytes, *scratch)))
    return Effort::kCountBytes;
  if (std::cmp_less(rest_, kLeastPagesLeft * page.size())) return Effort::kLevel1;
  // Level 3 is too slow to try on a whole page.
  const std::string_view end = page.substr(page.size() - std::min(page.size(), kTrialBytes));
  const size_t level_3 =
      Zstd(end, Effort::kLevel3, *scratch) * size_at_level_1 / Zstd(end, Effort::kLevel1, *scratch);
  const size_t near = Zstd(page, Effort::kNearRepeats, *scratch);
  if (IsWorthIt(level_3, std::min(size_at_level_1, near))) return Effort::kLevel3;
  return near < size_at_level_1 ? Effort::kNearRepeats : Effort::kLevel1;
}

size_t PageCompressor::Zstd(std::string_view bytes, Effort effort,
                            arrow::ResizableBuffer& out) const {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const auto set = [](ZSTD_cParameter parameter, int value) {
    ZSTD_CCtx_setParameter(context.get(), parameter, value);
  };
  ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_and_parameters);
  set(ZSTD_c_compressionLevel, effort == Effort::kCountBytes ? ZSTD_minCLevel()
                               : effort == Effort::kLevel3   ? 3
                                                             : codec_.level.value_or(1));
  if (effort == Effort::kCountBytes) set(ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
  if (effort == Effort::kNearRepeats) {
    set(ZSTD_c_hashLog, 8);
    set(ZSTD_c_minMatch, 5);
  }
  CheckArrow(out.Resize(static_cast<int64_t>(ZSTD_compressBound(bytes.size())), false));
  const size_t size =
      ZSTD_compress2(context.get(), out.mutable_data(), out.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0)
    throw Error(ErrorCode::kIo, "cannot compress a page: {}", ZSTD_getErrorName(size));
  CheckArrow(out.Resize(static_cast<int64_t>(size), false));
  return size;
}

}  // namespace bergy
