// Values by chance. A function here that is_random gives the next of a sequence: the engine keeps
// one Call for all the rows of a query, and so the generator that is prepared from its seed. The
// others get a new seed for each row.

#include <array>

#include "spark/functions/chance/random.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

double Real(Random<XorShift>& random) { return random.Real(); }
double Normal(Random<XorShift>& random) { return random.Normal(); }

std::string Text(int32_t length, Random<XorShift>& random) {
  constexpr std::string_view kAlphabet =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  RequireBuildable(length);
  std::string text(length, ' ');
  for (char& letter : text)
    letter = kAlphabet[std::abs(static_cast<int32_t>(random.Bits(32)) % std::ssize(kAlphabet))];
  return text;
}

template <typename Source>
Literal Shuffle(const Literal& array, Random<Source>& random) {
  Literal::List items = array.list();
  for (uint32_t i = 0; i < items.size(); ++i) std::swap(items[i], items[random.Below(i + 1)]);
  return Literal(std::move(items));
}

// Version 4.
std::string Uuid(Random<Twister>& random) {
  std::array<uint32_t, 4> words{};
  for (uint32_t& word : words) word = random.Bits(32);
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", words[0], words[1] >> 16,
                     words[1] & 0xFFF, 0x8000 | (words[2] >> 16 & 0x3FFF), words[2] & 0xFFFF,
                     words[3]);
}

struct Ids {
  explicit Ids(Call& call)
      : next(call.Prepared("", [](std::string_view /*key*/) { return int64_t{0}; })) {}

  int64_t& next;
};

int64_t NextId(const Ids& ids) { return ids.next++; }

constexpr Function kSequence{.is_random = true};

constexpr auto kDraws = std::to_array<Function>({
    Typed<Real>("_next_rand", "binary -> double", kSequence),
    Typed<Normal>("_next_randn", "binary -> double", kSequence),
    Typed<Text>("_next_randstr", "int, binary -> string", kSequence),
    Typed<Shuffle<Twister>>("_next_shuffle", "array<T>, binary -> array<T>", kSequence),
    Typed<Uuid>("_next_uuid", "binary -> string", kSequence),
    Typed<NextId>("monotonically_increasing_id", " -> bigint", kSequence),
    Typed<Text>("_randstr", "int, string -> string"),
    Typed<Shuffle<XorShift>>("_shuffle", "array<T>, string -> array<T>"),
});

}  // namespace

std::span<const Function> Draws() { return kDraws; }

}  // namespace bergy::spark
