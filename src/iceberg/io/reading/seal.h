#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "iceberg/io/file_io.h"

// A seal holds checksums of every byte of a Parquet or ORC file. It lies between the data and the
// format's own tail, where no other reader looks, and whence no tool copies it to a file of other
// bytes, as tools do with a footer's properties. docs/architecture.md has its layout.
namespace bergy {

// A seal's entry for one span of the data. The spans follow each other from the file's first byte,
// so an entry holds no offset, and stays true wherever its bytes are copied. Empty for no bytes.
std::string SealEntry(std::string_view span);
std::string SealEntry(size_t length, uint32_t crc);

// What to write between the data that `entries` describe and `tail`, which ends the file.
std::string MakeSeal(std::string_view entries, std::string_view tail);

// The size of the tail of an ORC file that ends with `end`, by its postscript. 0 if it has none.
uint64_t OrcTailSize(std::string_view end);

// A page's header does not say how long it is, so a decoder reads up to this much, uses the header,
// and then reads the page's body or skips it.
inline constexpr size_t kHeaderPeek = 256;

// A view of `file`, which must outlive it, whose reads throw kCorrupt rather than give damaged
// bytes. Only a peek that starts with a span may end with unverified bytes of a later one. The tail
// is verified at once. Null if the file has no seal.
std::unique_ptr<InputFile> OpenSealed(const InputFile& file, std::string_view format);

// Reads all of a file that has a seal, and throws kCorrupt for any damage.
void VerifySealed(const InputFile& file, std::string_view format);

// For a file in which OpenSealed found no seal: throws kCorrupt if one starts where its data ends.
void RequireNoSeal(const InputFile& file, uint64_t data_end);

// Throws kCorrupt unless `bytes`, which lie at `offset` in their file, have this CRC-32.
void RequireChecksum(std::string_view bytes, int64_t offset, uint32_t crc);

}  // namespace bergy
