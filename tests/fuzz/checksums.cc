// Seals, and the headers of Parquet's pages.

#include "harness.h"
#include "iceberg/io/reading/parquet_pages.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/spec/file_formats.h"
#include "iceberg/spec/manifest.h"

namespace bergy::fuzz {
namespace {

constexpr std::string_view kParquetTail("\0\0\0\0PAR1", 8);
constexpr std::string_view kOrcTail("ff\x08\x02\x28\0\x04", 7);

class Input final : public InputFile {
 public:
  explicit Input(std::string_view bytes) : bytes_(bytes) {}

  int64_t size() const override { return std::ssize(bytes_); }
  void ReadAt(int64_t offset, std::span<char> out) const override {
    Expect("a read lies within the file",
           [&] { return bytes_.copy(out.data(), out.size(), offset) == out.size(); });
  }

 private:
  std::string_view bytes_;
};

void ReadInSteps(std::string_view bytes) {
  CheckedParquet file(std::make_shared<Input>(bytes));
  file.AddChunks({{0, file.size()}});
  for (int64_t offset = 0, step = 1; offset < file.size(); offset += step, step *= 3) {
    const std::string read = file.Read(offset, std::min(step, file.size() - offset));
    Expect("a read gives the file's bytes", [&] { return read == bytes.substr(offset, step); });
  }
}

}  // namespace

std::vector<std::string> Seeds() {
  // The header has a type, two sizes, the body's checksum, and a struct that holds bytes.
  const std::string page("\x15\0\x15\x02\x15\x02\x15\xE5\xC1\xE8\xDF\x05\x1C\x18\x01z\0\0\0", 19);
  std::vector<std::string> seeds = {page + page};
  for (const std::string_view tail : {kParquetTail, kOrcTail})
    seeds.push_back(page + MakeSeal(SealEntry(page), tail).append(tail));
  return seeds;
}

void Parse(std::string_view input) {
  MayRefuse([&] { VerifySealed(Input(input), kOrc); });
  MayRefuse([&] { ReadInSteps(input); });
  // A mutation would seldom get past the checksum of a seal's entries.
  ReadInSteps(std::string(input).append(MakeSeal(input, kParquetTail)).append(kParquetTail));
}

}  // namespace bergy::fuzz
