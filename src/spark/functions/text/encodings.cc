#include <libdeflate.h>
#include <openssl/evp.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/scanner.h"
#include "base/utf8_check.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/text/hashes.h"
#include "spark/types/base64.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

Literal Digest(const std::string& name, std::string_view bytes, Call& call) {
  const auto& method = call.Prepared(name, [&](std::string_view) {
    return std::shared_ptr<EVP_MD>(EVP_MD_fetch(nullptr, name.c_str(), nullptr), EVP_MD_free);
  });
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (!method ||
      EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, method.get(), nullptr) != 1)
    throw Unsupported("this system's OpenSSL does not support {}", name);
  return Lower(ToHex({reinterpret_cast<const char*>(digest.data()), size}));
}

Literal Sha2(Call& call) {
  const int64_t bits = call.integer(1) == 0 ? 256 : call.integer(1);
  if (bits != 224 && bits != 256 && bits != 384 && bits != 512) return {};
  return Digest(fmt::format("SHA{}", bits), call.text(0), call);
}

Literal Hex(Call& call) {
  if (call.types[0].kind != kLong) return ToHex(call.text(0));
  return fmt::format("{:X}", static_cast<uint64_t>(call.integer(0)));
}

std::optional<std::string> Unhex(const std::string& text) {
  return FromHex(std::string(text.size() % 2, '0') + text);
}

Literal Required(std::optional<std::string> bytes, const Call& call, std::string_view form,
                 std::string_view condition = "CONVERSION_INVALID_INPUT") {
  if (!bytes) throw Invalid("'{}' is not valid {}", call.text(0), form).As(condition);
  return *std::move(bytes);
}

Literal ToBinary(Call& call) {
  const std::string form = Lower(call.text(1, "hex"));
  if (form == "utf-8" || form == "utf8") return call.values[0];
  if (form == "hex") return Required(Unhex(call.text(0)), call, form);
  if (form != "base64") {
    throw Invalid("to_binary takes hex, base64 or utf-8, not '{}'", form)
        .As("DATATYPE_MISMATCH.INVALID_ARG_VALUE");
  }
  const bool is_clean = std::ranges::all_of(call.text(0), [](unsigned char c) {
    return std::isalnum(c) != 0 || std::isspace(c) != 0 || c == '+' || c == '/' || c == '=';
  });
  return Required(is_clean ? FromBase64(call.text(0)) : std::nullopt, call, form);
}

std::optional<std::string> Recode(const std::string& bytes, const std::string& from,
                                  const std::string& to) {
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

template <bool Encodes>
Literal Convert(Call& call) {
  constexpr auto kCharsets = std::to_array<std::string_view>(
      {"US-ASCII", "ISO-8859-1", "UTF-8", "UTF-16BE", "UTF-16LE", "UTF-16", "UTF-32"});
  std::string charset = Upper(call.text(1));
  if (std::ranges::count(kCharsets, charset) == 0)
    throw Invalid("'{}' is not a character set that Spark has", call.text(1))
        .As("INVALID_PARAMETER_VALUE.CHARSET");
  // Java writes these big-endian, and only UTF-16 with a byte order mark.
  const std::string mark =
      Encodes && charset == "UTF-16" && !call.text(0).empty() ? "\xFE\xFF" : "";
  if (Encodes && (charset == "UTF-16" || charset == "UTF-32")) charset += "BE";
  const std::optional<std::string> result =
      Encodes ? Recode(call.text(0), "UTF-8", charset) : Recode(call.text(0), charset, "UTF-8");
  if (!result)
    throw Invalid("X'{}' does not fit {}", ToHex(call.text(0).substr(0, 40)), charset)
        .As("MALFORMED_CHARACTER_CODING");
  return mark + *result;
}

Literal UrlEncode(Call& call) {
  std::string text;
  for (const char c : call.text(0)) {
    const bool is_safe = std::isalnum(static_cast<uint8_t>(c)) != 0 ||
                         std::string_view(".-*_").find(c) != std::string_view::npos;
    text += is_safe ? std::string(1, c) : c == ' ' ? "+" : '%' + ToHex({&c, 1});
  }
  return text;
}

Literal UrlDecode(Call& call) {
  std::string text;
  for (Scanner in{call.text(0)}; text += in.Until("%+"), !in.done();) {
    const std::optional<std::string> byte = in.Take(1) == "+"    ? " "
                                            : in.rest.size() < 2 ? std::nullopt
                                                                 : FromHex(in.Take(2));
    text += Required(byte, call, "in a URL", "CANNOT_DECODE_URL").bytes();
  }
  if (!IsUtf8(text)) throw Unsupported("'{}' does not decode to UTF-8", call.text(0));
  return text;
}

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"md5", "binary -> string", [](Call& call) { return Digest("MD5", call.text(0), call); }},
    {"sha sha1", "binary -> string", [](Call& call) { return Digest("SHA1", call.text(0), call); }},
    {"sha2", "binary, int -> string", Sha2},
    {"crc32", "binary -> bigint", [](Call& call) -> Literal { return int64_t{libdeflate_crc32(0, call.text(0).data(), call.text(0).size())}; }},
    {"hash", "any, any... -> int", Murmur3, "", nullptr, Nulls::kSeen},
    {"xxhash64", "any, any... -> bigint", XxHash64, "", nullptr, Nulls::kSeen},
    {"hex", "bigint -> string; S -> string", Hex},
    {"unhex", "string -> binary", [](Call& call) -> Literal { return Unhex(call.text(0)); }},
    Typed<ToMimeBase64>("base64", "binary -> string"),
    {"unbase64", "string -> binary", [](Call& call) { return Required(FromBase64(call.text(0)), call, "base64"); }},
    {"to_binary", "string, string? -> binary", ToBinary, "", [](Binding& call) { if (call.types.size() > 1 && !in_stored_view) call.RequiredConstant(1); }},
    {"try_to_binary", "string, string? -> binary", ToBinary, "", nullptr, Nulls::kAlsoOnError},
    {"encode", "string, string -> binary", Convert<true>},
    {"decode", "binary, string -> string", Convert<false>},
    {"url_encode", "string -> string", UrlEncode},
    {"url_decode", "string -> string", UrlDecode},
    {"try_url_decode", "string -> string", UrlDecode, "", nullptr, Nulls::kAlsoOnError},
});
// clang-format on

}  // namespace

std::span<const Function> Encodings() { return kFunctions; }

}  // namespace bergy::spark
