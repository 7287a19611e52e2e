// AES, with Spark's layout: the initialization vector, the cipher text and then GCM's tag.

#include <openssl/evp.h>

#include <array>
#include <memory>

#include "base/random.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

using Text = std::string_view;
using OptionalText = std::optional<std::string_view>;

constexpr size_t kBlockSize = 16;

struct Mode {
  Text name;
  Text padding;
  size_t vector_size;
  size_t tag_size;
};

constexpr auto kModes =
    std::to_array<Mode>({{"GCM", "NONE", 12, 16}, {"CBC", "PKCS", 16, 0}, {"ECB", "PKCS", 0, 0}});

const Mode& ModeOf(OptionalText given_name, OptionalText given_padding, OptionalText associated) {
  const Text name = given_name.value_or("GCM");
  const Text padding = given_padding.value_or("DEFAULT");
  for (const Mode& mode : kModes) {
    if (!EqualsIgnoreCase(name, mode.name) ||
        !(EqualsIgnoreCase(padding, "DEFAULT") || EqualsIgnoreCase(padding, mode.padding))) {
      continue;
    }
    if (mode.tag_size == 0 && !associated.value_or("").empty()) {
      throw Invalid("AES in the mode {} takes no associated data", mode.name)
          .As("UNSUPPORTED_FEATURE.AES_MODE_AAD");
    }
    return mode;
  }
  throw Invalid("AES has no mode '{}' with the padding '{}'", name, padding)
      .WithHint("it has GCM with NONE, and CBC or ECB with PKCS")
      .As("UNSUPPORTED_FEATURE.AES_MODE");
}

const unsigned char* Bytes(Text text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

int SizeOf(Text text) { return static_cast<int>(text.size()); }

struct Cipher {
  explicit Cipher(Text name)
      : method(EVP_CIPHER_fetch(nullptr, std::string(name).c_str(), nullptr), EVP_CIPHER_free),
        state(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
    if (!method || !state) throw Unsupported("this system's OpenSSL does not support {}", name);
  }

  std::unique_ptr<EVP_CIPHER, void (*)(EVP_CIPHER*)> method;
  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> state;
};

Error CannotDecrypt() {
  return Invalid("the value cannot be decrypted with this key and mode")
      .WithHint("try_aes_decrypt gives NULL instead")
      .As("INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR");
}

// The cipher text ends with the mode's tag.
std::string Transform(bool encrypts, Text input, Text key, const Mode& mode, Text vector,
                      Text associated, Call& call) {
  if (key.size() != 16 && key.size() != 24 && key.size() != 32) {
    throw Invalid("a key for AES has 16, 24 or 32 bytes, and this has {}", key.size())
        .As("INVALID_PARAMETER_VALUE.AES_KEY_LENGTH");
  }
  RequireBuildable(input.size() + associated.size());
  const Cipher& cipher = call.Prepared(fmt::format("AES-{}-{}", key.size() * 8, mode.name),
                                       [](Text name) { return Cipher(name); });
  EVP_CIPHER_CTX* state = cipher.state.get();
  const auto check = [&](int status) {
    if (status != 1) throw encrypts ? Unsupported("OpenSSL failed to encrypt") : CannotDecrypt();
  };
  std::string tag(mode.tag_size, '\0');
  const auto control_tag = [&](int how) {
    if (!tag.empty()) check(EVP_CIPHER_CTX_ctrl(state, how, SizeOf(tag), tag.data()));
  };
  check(EVP_CipherInit_ex2(state, cipher.method.get(), Bytes(key), Bytes(vector), encrypts ? 1 : 0,
                           nullptr));
  if (!encrypts) {
    tag = input.substr(input.size() - tag.size());
    input.remove_suffix(tag.size());
    control_tag(EVP_CTRL_AEAD_SET_TAG);
  }
  std::string output(input.size() + kBlockSize, '\0');
  auto* out = reinterpret_cast<unsigned char*>(output.data());
  int size = 0;
  int last_size = 0;
  if (!associated.empty())
    check(EVP_CipherUpdate(state, nullptr, &last_size, Bytes(associated), SizeOf(associated)));
  if (!input.empty()) check(EVP_CipherUpdate(state, out, &size, Bytes(input), SizeOf(input)));
  check(EVP_CipherFinal_ex(state, out + size, &last_size));
  output.resize(size + last_size);
  if (!encrypts) return output;
  control_tag(EVP_CTRL_AEAD_GET_TAG);
  return output + tag;
}

std::string Encrypt(Text plain, Text key, OptionalText mode_name, OptionalText padding,
                    OptionalText given_vector, OptionalText associated, Call& call) {
  const Mode& mode = ModeOf(mode_name, padding, associated);
  std::string vector(given_vector.value_or(""));
  if (vector.empty() && mode.vector_size > 0) vector = RandomBytes(mode.vector_size);
  if (vector.size() != mode.vector_size) {
    throw Invalid("AES in the mode {} takes an initialization vector of {} bytes, and not {}",
                  mode.name, mode.vector_size, vector.size())
        .As(mode.vector_size == 0 ? "UNSUPPORTED_FEATURE.AES_MODE_IV"
                                  : "INVALID_PARAMETER_VALUE.AES_IV_LENGTH");
  }
  return vector + Transform(true, plain, key, mode, vector, associated.value_or(""), call);
}

std::string Decrypt(Text sealed, Text key, OptionalText mode_name, OptionalText padding,
                    OptionalText associated, Call& call) {
  const Mode& mode = ModeOf(mode_name, padding, associated);
  if (sealed.size() < mode.vector_size + mode.tag_size) throw CannotDecrypt();
  return Transform(false, sealed.substr(mode.vector_size), key, mode,
                   sealed.substr(0, mode.vector_size), associated.value_or(""), call);
}

constexpr Text kDecrypt = "binary, binary, string?, string?, binary? -> binary";

// clang-format off
constexpr auto kCiphers = std::to_array<Function>({
    Typed<Encrypt>("aes_encrypt", "binary, binary, string?, string?, binary?, binary? -> binary", {.is_random = true}),
    Typed<Decrypt>("aes_decrypt", kDecrypt),
    Typed<Decrypt>("try_aes_decrypt", kDecrypt, {.nulls = Nulls::kAlsoOnError}),
});
// clang-format on

}  // namespace

std::span<const Function> Ciphers() { return kCiphers; }

}  // namespace bergy::spark
