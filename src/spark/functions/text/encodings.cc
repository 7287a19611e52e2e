#include <libdeflate.h>
#include <openssl/evp.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <memory>

#include "base/text.h"
#include "base/utf8_check.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/text/characters.h"
#include "spark/functions/text/hashes.h"
#include "spark/types/base64.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using Text = std::string_view;

template <char Ten>
Text InHex(Text bytes, TextWriter& out) {
  static constexpr auto kPairs = [] {
    std::array<char, 512> pairs{};
    for (int i = 0; i < 512; ++i) {
      const int digit = i % 2 == 0 ? i / 32 : i / 2 % 16;
      pairs[i] = static_cast<char>(digit < 10 ? '0' + digit : Ten + digit - 10);
    }
    return pairs;
  }();
  char* to = out.Extend(2 * bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i)
    StoreAt(to, i, LoadAt<uint16_t>(kPairs.data(), static_cast<uint8_t>(bytes[i])));
  return out;
}

// Negative for a character that is no digit.
constexpr auto kHexValues = [] {
  std::array<int8_t, 256> values{};
  values.fill(-1);
  for (int8_t i = 0; i < 16; ++i) values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
  return values;
}();

int HexByte(char high, char low) {
  return kHexValues[static_cast<uint8_t>(high)] * 16 | kHexValues[static_cast<uint8_t>(low)];
}

class Digester {
 public:
  explicit Digester(Text name)
      : name_(name), method_(EVP_MD_fetch(nullptr, name_.c_str(), nullptr)) {}

  Text Digest(Text bytes, TextWriter& out) {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    if (!method_ || !context_ || EVP_DigestInit_ex2(context_.get(), method_.get(), nullptr) != 1 ||
        EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) != 1 ||
        EVP_DigestFinal_ex(context_.get(), digest.data(), &size) != 1)
      throw Unsupported("this system's OpenSSL does not support {}", name_);
    return InHex<'a'>({reinterpret_cast<const char*>(digest.data()), size}, out);
  }

 private:
  struct Free {
    void operator()(EVP_MD* method) const { EVP_MD_free(method); }
    void operator()(EVP_MD_CTX* context) const { EVP_MD_CTX_free(context); }
  };

  std::string name_;
  std::unique_ptr<EVP_MD, Free> method_;
  std::unique_ptr<EVP_MD_CTX, Free> context_{EVP_MD_CTX_new()};
};

Text Digest(Text name, Text bytes, Call& call, TextWriter& out) {
  return call.Prepared(name, [](Text method) { return Digester(method); }).Digest(bytes, out);
}

Text Md5(Text bytes, Call& call, TextWriter& out) { return Digest("MD5", bytes, call, out); }
Text Sha1(Text bytes, Call& call, TextWriter& out) { return Digest("SHA1", bytes, call, out); }

std::optional<Text> Sha2(Text bytes, int32_t bits, Call& call, TextWriter& out) {
  const Text name = bits == 0 || bits == 256 ? "SHA256"
                    : bits == 224            ? "SHA224"
                    : bits == 384            ? "SHA384"
                    : bits == 512            ? "SHA512"
                                             : "";
  return name.empty() ? std::nullopt : std::optional(Digest(name, bytes, call, out));
}

int64_t Crc32(Text bytes) noexcept {
  return bytes.empty() ? 0 : libdeflate_crc32(0, bytes.data(), bytes.size());
}

Text HexOfNumber(int64_t number, TextWriter& out) {
  const int zeros = std::countl_zero(static_cast<uint64_t>(number | 1)) / 4;
  const uint64_t bytes = __builtin_bswap64(static_cast<uint64_t>(number) << 4 * zeros);
  return InHex<'A'>({reinterpret_cast<const char*>(&bytes), sizeof bytes}, out)
      .substr(0, 16 - zeros);
}

std::optional<Text> Unhex(Text text, TextWriter& out) {
  const size_t odd = text.size() % 2;
  char* to = out.Extend(text.size() / 2 + odd);
  int all = odd != 0 ? HexByte('0', text[0]) : 0;
  if (odd != 0) *to++ = static_cast<char>(all);
  for (size_t i = odd; i < text.size(); i += 2) {
    const int byte = HexByte(text[i], text[i + 1]);
    *to++ = static_cast<char>(byte);
    all |= byte;
  }
  return all < 0 ? std::nullopt : std::optional<Text>(out);
}

Error NotValid(Text text, Text form, Text condition = "CONVERSION_INVALID_INPUT") {
  return Invalid("'{}' is not valid {}", text, form).As(condition);
}

Text Base64(Text bytes, TextWriter& out) {
  WriteMimeBase64(bytes, out.Extend(MimeBase64Size(bytes.size())));
  return out;
}

Text Unbase64(Text text, TextWriter& out) {
  char* to = out.Reserve(text.size());
  const std::optional<size_t> size = ReadBase64(text, to);
  if (!size) throw NotValid(text, "base64");
  out.EndAt(to + *size);
  return out;
}

struct BinaryForm {
  enum Kind : uint8_t { kUtf8, kHex, kBase64 };

  explicit BinaryForm(Text given) {
    const std::string name = Lower(given);
    kind = name == "hex" ? kHex : name == "base64" ? kBase64 : kUtf8;
    if (kind != kUtf8 || name == "utf-8" || name == "utf8") return;
    throw Invalid("to_binary takes hex, base64 or utf-8, not '{}'", name)
        .As("DATATYPE_MISMATCH.INVALID_ARG_VALUE");
  }

  Kind kind;
};

Text ToBinary(Text text, const BinaryForm* form, TextWriter& out) {
  if (form == nullptr || form->kind == BinaryForm::kHex) {
    if (!Unhex(text, out)) throw NotValid(text, "hex");
    return out;
  }
  if (form->kind == BinaryForm::kUtf8) return text;
  const bool is_clean = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::isspace(c) != 0 || c == '+' || c == '/' || c == '=';
  });
  if (!is_clean) throw NotValid(text, "base64");
  return Unbase64(text, out);
}

std::optional<std::string> Recode(Text bytes, const std::string& from, const std::string& to) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer reader(ucnv_open(from.c_str(), &status));
  const icu::LocalUConverterPointer writer(ucnv_open(to.c_str(), &status));
  ucnv_setToUCallBack(reader.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  ucnv_setFromUCallBack(writer.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  std::string result(bytes.size() * 4 + 4, '\0');
  char* out = result.data();
  const char* in = bytes.data();
  ucnv_convertEx(writer.getAlias(), reader.getAlias(), &out, out + result.size(), &in,
                 in + bytes.size(), nullptr, nullptr, nullptr, nullptr, true, true, &status);
  if (U_FAILURE(status)) return std::nullopt;
  result.resize(out - result.data());
  return result;
}

struct Charset {
  explicit Charset(Text given) : name(Upper(given)) {
    constexpr auto kCharsets = std::to_array<Text>(
        {"US-ASCII", "ISO-8859-1", "UTF-8", "UTF-16BE", "UTF-16LE", "UTF-16", "UTF-32"});
    if (std::ranges::count(kCharsets, name) == 0)
      throw Invalid("'{}' is not a character set that Spark has", given)
          .As("INVALID_PARAMETER_VALUE.CHARSET");
  }

  std::string name;
  bool is_utf8 = name == "UTF-8";
  bool has_ascii = is_utf8 || !name.starts_with("UTF");
};

template <bool Encodes>
Text Convert(Text bytes, const Charset& given, TextWriter& out) {
  if ((given.has_ascii && IsAscii(bytes)) || (given.is_utf8 && IsUtf8(bytes))) return bytes;
  std::string charset = given.name;
  // Java writes these big-endian, and only UTF-16 with a byte order mark.
  if (Encodes && charset == "UTF-16" && !bytes.empty()) out += "\xFE\xFF";
  if (Encodes && (charset == "UTF-16" || charset == "UTF-32")) charset += "BE";
  const std::optional<std::string> result =
      Encodes ? Recode(bytes, "UTF-8", charset) : Recode(bytes, charset, "UTF-8");
  if (!result)
    throw Invalid("X'{}' does not fit {}", ToHex(bytes.substr(0, 40)), charset)
        .As("MALFORMED_CHARACTER_CODING");
  return out += *result;
}

Text UrlEncode(Text text, TextWriter& out) {
  // What each byte becomes, or 0 if it is escaped.
  static constexpr auto kPlain = [] {
    std::array<char, 256> plain{};
    for (const char c : Text("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-*_"))
      plain[c] = c;
    plain[' '] = '+';
    return plain;
  }();
  char* to = out.Reserve(3 * text.size());
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    if ((*to++ = kPlain[byte]) != 0) continue;
    to[-1] = '%';
    for (const int digit : {byte / 16, byte % 16}) *to++ = "0123456789ABCDEF"[digit];
  }
  out.EndAt(to);
  return out;
}

Text UrlDecode(Text text, TextWriter& out) {
  if (text.find('%') == Text::npos && text.find('+') == Text::npos) return text;
  char* to = out.Reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    *to++ = text[i] == '+' ? ' ' : text[i];
    if (text[i] != '%') continue;
    i += 2;
    const int byte = i < text.size() ? HexByte(text[i - 1], text[i]) : -1;
    if (byte < 0) throw NotValid(text, "in a URL", "CANNOT_DECODE_URL");
    to[-1] = static_cast<char>(byte);
  }
  out.EndAt(to);
  if (!IsAscii(out) && !IsUtf8(out)) throw Unsupported("'{}' does not decode to UTF-8", text);
  return out;
}

void ConstantForm(Binding& call) {
  if (call.types.size() > 1 && !in_stored_view) call.RequiredConstant(1);
}

constexpr Function kTry = {.nulls = Nulls::kAlsoOnError};

// clang-format off
constexpr auto kEncodings = std::to_array<Function>({
    Typed<Md5>("md5", "binary -> string"),
    Typed<Sha1>("sha sha1", "binary -> string"),
    Typed<Sha2>("sha2", "binary, int -> string"),
    Typed<Crc32>("crc32", "binary -> bigint"),
    Typed<Murmur3>("hash", "any, any... -> int", {.nulls = Nulls::kSeen}),
    Typed<XxHash64>("xxhash64", "any, any... -> bigint", {.nulls = Nulls::kSeen}),
    Typed<HexOfNumber>("hex", "bigint -> string", kNeverFails),
    Typed<InHex<'A'>>("hex", "S -> string", kNeverFails),
    Typed<Unhex>("unhex", "string -> binary", kNeverFails),
    Typed<Base64>("base64", "binary -> string", kNeverFails),
    Typed<Unbase64>("unbase64", "string -> binary"),
    Typed<ToBinary>("to_binary", "string, string? -> binary", {.refine = ConstantForm}),
    Typed<ToBinary>("try_to_binary", "string, string? -> binary", kTry),
    Typed<Convert<true>>("encode", "string, string -> binary"),
    Typed<Convert<false>>("decode", "binary, string -> string"),
    Typed<UrlEncode>("url_encode", "string -> string", kNeverFails),
    Typed<UrlDecode>("url_decode", "string -> string"),
    Typed<UrlDecode>("try_url_decode", "string -> string", kTry),
});
// clang-format on

}  // namespace

std::span<const Function> Encodings() { return kEncodings; }

}  // namespace bergy::spark
