#include "iceberg/codec/puffin.h"

#include "base/bytes.h"
namespace bergy {

std::string PuffinFooter(const Json& blobs) {
  const std::string footer =
      Dump({{"blobs", blobs}, {"properties", {{"created-by", "Bergy " BERGY_VERSION}}}});
  const std::string magic = "PFA1";
  const std::string no_flags(4, '\0');
  return magic + footer + LittleEndianBytes(static_cast<int32_t>(footer.size())) + no_flags + magic;
}

}  // namespace bergy
