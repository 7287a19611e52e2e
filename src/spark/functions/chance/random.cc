#include "spark/functions/chance/random.h"

#include <array>
#include <span>

#include "base/murmur3.h"

namespace bergy::spark {
namespace {

// Fills a Mersenne Twister's state from a key, as Matsumoto and Nishimura define it.
struct KeyedState {
  using result_type = uint32_t;  // NOLINT(readability-identifier-naming)

  // NOLINTNEXTLINE(readability-identifier-naming)
  void generate(uint32_t* begin, uint32_t* end) const {
    const std::span state(begin, end);
    const auto spread = [&](size_t i) { return state[i - 1] ^ state[i - 1] >> 30; };
    state[0] = 19'650'218;
    for (uint32_t i = 1; i < state.size(); ++i) state[i] = 1'812'433'253 * spread(i) + i;
    uint32_t at = 1;
    for (uint32_t step = 0; step + 1 < 2 * state.size(); ++step) {
      state[at] = step < state.size()
                      ? (state[at] ^ spread(at) * 1'664'525) + key[step % 2] + step % 2
                      : (state[at] ^ spread(at) * 1'566'083'941) - at;
      if (++at < state.size()) continue;
      state[0] = state.back();
      at = 1;
    }
    state[0] = 1U << 31;
  }

  std::array<uint32_t, 2> key;
};

}  // namespace

XorShift::XorShift(std::string_view seed) {
  constexpr uint32_t kScalasSeed = 0x3C074A61;
  const uint32_t low = Murmur3Hash(seed, kScalasSeed);
  state_ = uint64_t{Murmur3Hash(seed, low)} << 32 | low;
}

Twister::Twister(std::string_view seed) {
  const auto number = static_cast<uint64_t>(LoadBigEndian(seed));
  KeyedState state{{static_cast<uint32_t>(number >> 32), static_cast<uint32_t>(number)}};
  engine_.seed(state);
}

}  // namespace bergy::spark
