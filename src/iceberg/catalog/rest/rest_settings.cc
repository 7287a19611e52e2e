#include "iceberg/catalog/rest/rest_settings.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/catalog/rest/rest_messages.h"
#include "iceberg/io/secrets.h"

namespace bergy::rest {
namespace {

std::string FromEnvironment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string Or(const std::string& value, const std::string& fallback) {
  return value.empty() ? fallback : value;
}

std::optional<int64_t> Number(const Properties& properties, const char* key, int64_t least) {
  const std::string text = FirstOf(properties, {key});
  if (text.empty()) return std::nullopt;
  const std::optional<int64_t> number = ParseInteger(Trim(text));
  if (!number || number < least || number > std::numeric_limits<int32_t>::max()) {
    throw Invalid("{} must be a whole number, {} or more", key, least);
  }
  return number;
}

bool IsOn(const Properties& properties, const char* key) {
  const std::string text = Lower(Trim(FirstOf(properties, {key})));
  if (!text.empty() && text != "true" && text != "false") {
    throw Invalid("{} must be true or false", key);
  }
  return text == "true";
}

std::string HeaderValue(std::string_view text, std::string_view what) {
  text = Trim(text);
  if (std::ranges::any_of(text, [](char c) { return static_cast<uint8_t>(c) < ' '; })) {
    throw Invalid("{} has a line break or another control character in it", what);
  }
  return std::string(text);
}

std::string Url(std::string_view text, const char* key) {
  std::string url(Trim(text));
  const std::string lower = Lower(url);
  if (!lower.starts_with("http://") && !lower.starts_with("https://")) {
    throw Invalid("{} must start with http:// or https://", key);
  }
  const size_t host = url.find("//") + 2;
  if (url.substr(host, url.find('/', host) - host).find('@') != std::string::npos) {
    throw Invalid("{} cannot hold a user or a password", key)
        .WithHint("use auth.type=basic, with auth.basic.username and auth.basic.password");
  }
  return url;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escape = text[i] == '%' && i + 2 < text.size();
    const std::optional<std::string> byte = escape ? FromHex(text.substr(i + 1, 2)) : std::nullopt;
    decoded += byte ? (*byte)[0] : text[i];
    if (byte) i += 2;
  }
  return decoded;
}

// Servers give it escaped, but users need not.
std::string PrefixPath(const std::string& prefix) {
  std::vector<std::string> segments = Split(prefix, '/');
  std::erase(segments, "");
  for (std::string& segment : segments) segment = PercentEncode(PercentDecode(segment));
  return Join(segments, "/");
}

Transport ReadTransport(const Properties& properties) {
  Transport transport;
  transport.connect_timeout_ms =
      Number(properties, "rest.client.connection-timeout-ms", 1).value_or(20'000);
  transport.idle_timeout_ms =
      Number(properties, "rest.client.socket-timeout-ms", 1).value_or(120'000);
  transport.retries = Number(properties, "rest.client.max-retries", 0).value_or(5);
  const std::string bundle = FirstOf(properties, {"ssl.cabundle"});
  transport.verifies = !EqualsIgnoreCase(bundle, "false");
  if (transport.verifies) {
    transport.authorities =
        Or(EqualsIgnoreCase(bundle, "true") ? "" : bundle, FromEnvironment("SSL_CERT_FILE"));
  }
  transport.client_certificate = FirstOf(properties, {"ssl.client.cert"});
  transport.client_key = FirstOf(properties, {"ssl.client.key"});
  transport.proxy = FirstOf(properties, {"rest.client.proxy.hostname"});
  if (const auto port = Number(properties, "rest.client.proxy.port", 1);
      port && !transport.proxy.empty()) {
    transport.proxy += fmt::format(":{}", *port);
  }
  transport.proxy_user = FirstOf(properties, {"rest.client.proxy.username"});
  transport.proxy_password = FirstOf(properties, {"rest.client.proxy.password"});
  return transport;
}

std::string Basic(const std::string& user, const std::string& password, Settings& settings) {
  const std::string pair = user + ':' + password;
  std::vector<unsigned char> encoded(pair.size() / 3 * 4 + 5);
  encoded.resize(EVP_EncodeBlock(encoded.data(), reinterpret_cast<const uint8_t*>(pair.data()),
                                 static_cast<int>(pair.size())));
  settings.secrets.push_back(password);
  return "Basic " + settings.secrets.emplace_back(encoded.begin(), encoded.end());
}

std::optional<Grant> ReadGrant(const Properties& properties, Settings& settings) {
  Grant grant{"", {{"grant_type", "client_credentials"}}};
  const auto pass = [&](const char* field, const std::string& value) {
    if (!value.empty()) grant.form[field] = value;
  };
  if (const std::string id = FirstOf(properties, {"auth.oauth2.client_id"}); !id.empty()) {
    grant.url = Url(FirstOf(properties, {"auth.oauth2.token_url"}), "auth.oauth2.token_url");
    grant.authorization = Basic(id, FirstOf(properties, {"auth.oauth2.client_secret"}), settings);
    pass("scope", FirstOf(properties, {"auth.oauth2.scope"}));
    return grant;
  }
  const std::string credential(Trim(FirstOf(properties, {"credential"})));
  if (credential.empty()) return std::nullopt;
  const size_t colon = credential.find(':');
  if (colon != std::string::npos) pass("client_id", credential.substr(0, colon));
  pass("client_secret", settings.secrets.emplace_back(
                            credential.substr(colon == std::string::npos ? 0 : colon + 1)));
  pass("scope", Or(FirstOf(properties, {"scope"}), "catalog"));
  for (const char* key : {"audience", "resource"}) pass(key, FirstOf(properties, {key}));
  const std::string url = Or(FirstOf(properties, {"oauth2-server-uri"}), "v1/oauth/tokens");
  grant.url = url.find("://") != std::string::npos
                  ? Url(url, "oauth2-server-uri")
                  : settings.uri + (url.starts_with('/') ? "" : "/") + url;
  return grant;
}

void ReadLogin(const Properties& properties, const std::string& type, Settings& settings) {
  Login& login = settings.login;
  if (type == "basic") {
    const std::string user =
        FirstOf(properties, {"auth.basic.username", "rest.auth.basic.username"});
    if (user.empty()) throw Invalid("basic authentication needs auth.basic.username");
    login.authorization = Basic(
        user, FirstOf(properties, {"auth.basic.password", "rest.auth.basic.password"}), settings);
  } else if (type.empty() || type == "oauth2" || type == "legacyoauth2") {
    const std::string token(Trim(FirstOf(properties, {"token"})));
    if (!token.empty()) login.authorization = Bearer(settings.secrets.emplace_back(token));
    login.grant = ReadGrant(properties, settings);
  } else if (type != "none" && type != "noop") {
    throw Unsupported("authentication of type {} is not supported", ShownKey(type))
        .WithHint(
            "the types are oauth2, basic, sigv4 and none; a token that you have goes in token");
  }
}

Signing ReadSigning(const Properties& properties) {
  Signing signing;
  signing.region = Or(FirstOf(properties, {"rest.signing-region", "client.region"}),
                      Or(FromEnvironment("AWS_REGION"), FromEnvironment("AWS_DEFAULT_REGION")));
  if (signing.region.empty()) throw Invalid("SigV4 needs rest.signing-region");
  signing.service = Or(FirstOf(properties, {"rest.signing-name"}), "execute-api");
  // The three belong together, so they come from one place.
  for (const std::string family : {"rest.", "client."}) {
    const auto get = [&](const char* key) { return FirstOf(properties, {(family + key).c_str()}); };
    if (get("access-key-id").empty()) continue;
    signing.keys = {get("access-key-id"), get("secret-access-key"), get("session-token")};
    if (signing.keys.secret.empty()) throw Invalid("SigV4 needs {}secret-access-key", family);
    return signing;
  }
  // The default keys would be someone else's than these ask for.
  for (const char* key : {"client.profile-name", "client.role-arn", "client.assume-role.arn",
                          "client.credentials-provider"}) {
    if (FirstOf(properties, {key}).empty()) continue;
    throw Unsupported("{} is not supported with SigV4", key)
        .WithHint("choose a profile with AWS_PROFILE");
  }
  return signing;
}

void ReadHeaders(const Properties& properties, Settings& settings) {
  constexpr std::string_view kHeader = "header.";
  settings.headers = {{"accept", "application/json"},
                      {"user-agent", HeaderValue(Or(FirstOf(properties, {"rest.client.user-agent"}),
                                                    "Bergy/" BERGY_VERSION),
                                                 "rest.client.user-agent")},
                      {"x-iceberg-access-delegation", "vended-credentials"}};
  for (const auto& [key, value] : properties) {
    if (!key.starts_with(kHeader)) continue;
    const std::string name = Lower(HeaderValue(key.substr(kHeader.size()), "a header's name"));
    if (name.empty() || name.find_first_of(": ") != std::string::npos) {
      throw Invalid("'{}' cannot name a header", ShownKey(name));
    }
    const std::string& text = settings.headers[name] = HeaderValue(value, ShownKey(key));
    for (const char* word : {"auth", "token", "key", "secret", "cookie"}) {
      if (name.find(word) == std::string::npos) continue;
      settings.secrets.push_back(text.substr(text.rfind(' ') + 1));
    }
  }
}

}  // namespace

Settings ReadSettings(const Properties& properties) {
  Settings settings;
  settings.uri = Url(FirstOf(properties, {"uri"}), "uri");
  if (settings.uri.find_first_of("?#") != std::string::npos) {
    throw Invalid("uri cannot have a query or a fragment");
  }
  while (settings.uri.ends_with('/')) settings.uri.pop_back();
  settings.prefix = PrefixPath(FirstOf(properties, {"prefix"}));
  settings.separator = PercentDecode(Or(FirstOf(properties, {"namespace-separator"}), "%1F"));
  settings.page_size = Number(properties, "rest-page-size", 1);
  settings.transport = ReadTransport(properties);
  settings.secrets.push_back(settings.transport.proxy_password);
  ReadHeaders(properties, settings);

  std::string type = Lower(FirstOf(properties, {"auth.type", "rest.auth.type"}));
  if (type == "sigv4" || IsOn(properties, "rest.sigv4-enabled")) {
    settings.signing = ReadSigning(properties);
  }
  if (type == "sigv4") type = Lower(FirstOf(properties, {"rest.auth.sigv4.delegate-auth-type"}));
  ReadLogin(properties, type, settings);
  return settings;
}

std::string FirstOf(const Properties& properties, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const auto found = properties.find(key);
    if (found != properties.end() && !found->second.empty()) return found->second;
  }
  return "";
}

std::string Bearer(std::string_view token) { return "Bearer " + HeaderValue(token, "the token"); }

}  // namespace bergy::rest
