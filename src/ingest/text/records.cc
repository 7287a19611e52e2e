#include "ingest/text/records.h"

namespace bergy::ingest {

void Records::Divide(int64_t begin, const Context& context, const Cut& cut) {
  constexpr int64_t kPart = 1 << 20;
  constexpr int64_t kLongestRow = 64 << 20;
  for (int64_t length = kPart; begin < file.size;) {
    context.engine.ThrowIfInterrupted();
    const auto whole =
        static_cast<int64_t>(cut(file.Read(begin, length), begin, begin + length >= file.size));
    if (whole == 0 && length >= kLongestRow) {
      throw Invalid("{}: the row is longer than {} MB", file.Place(begin), kLongestRow >> 20)
          .WithHint("look for a quote or a bracket that is not closed");
    }
    if (whole > 0) parts.push_back({begin, begin + whole});
    begin += whole;
    length = whole > 0 ? kPart : 2 * length;
  }
}

}  // namespace bergy::ingest
