#include <libpq-fe.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/catalog/sql/postgres.h"

// libpq would read a whole uri, but it quotes what it cannot read, and takes part of a password
// with a slash or an @ in it for the host. So it is given only the host and the database.
namespace bergy {
namespace {

// The JDBC driver's names for libpq's parameters.
constexpr auto kRenamed = std::to_array<std::pair<std::string_view, const char*>>({
    {"ApplicationName", "application_name"},
    {"channelBinding", "channel_binding"},
    {"connectTimeout", "connect_timeout"},
    {"gssEncMode", "gssencmode"},
    {"kerberosServerName", "krbsrvname"},
    {"loginTimeout", "connect_timeout"},
    {"sslNegotiation", "sslnegotiation"},
});

// Those that only tune the JDBC driver, and those that are the catalog's own.
constexpr auto kNotForLibpq = std::to_array<std::string_view>(
    {"assumeMinServerVersion", "binaryTransfer", "defaultRowFetchSize", "preferQueryMode",
     "prepareThreshold", "preparedStatementCacheQueries", "reWriteBatchedInserts", "socketTimeout",
     "stringtype", "tcpKeepAlive", "init-catalog-tables", "schema-version", "strict-mode"});

using Options = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

Error Malformed() {
  return Invalid("its uri is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE")
      .WithHint("in a password, write % as %25, ? as %3F and & as %26");
}

// As in SQLAlchemy, a % that starts no escape stands for itself.
std::string Decode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::optional<std::string> byte =
        text[i] == '%' && i + 2 < text.size() ? FromHex(text.substr(i + 1, 2)) : std::nullopt;
    decoded += byte ? byte->front() : text[i];
    if (byte) i += 2;
  }
  return decoded;
}

// HOST:PORT,HOST:PORT/DATABASE
void ReadAddress(const std::string& address, Properties& parameters) {
  const Options options(PQconninfoParse(("postgresql://" + address).c_str(), nullptr),
                        PQconninfoFree);
  if (!options) throw Malformed();
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parameters[option->keyword] = option->val;
  }
  const auto port = parameters.find("port");
  if (port != parameters.end() &&
      port->second.find_first_not_of("0123456789,") != std::string::npos)
    throw Malformed();
}

void ReadQuery(std::string query, Properties& settings) {
  std::ranges::replace(query, '+', ' ');
  for (const std::string& pair : Split(query, '&')) {
    if (pair.empty()) continue;
    const std::string key = pair.substr(0, pair.find('='));
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (!std::ranges::all_of(key, is_plain) || (key == pair && key != "ssl")) throw Malformed();
    settings[key] = key == pair ? "true" : Decode(pair.substr(key.size() + 1));
  }
}

std::string LibpqName(const std::string& key) {
  for (const auto& [jdbc, libpq] : kRenamed) {
    if (key == jdbc) return libpq;
  }
  const Options known(PQconninfoParse("", nullptr), PQconninfoFree);
  for (const auto* option = known.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (key == option->keyword) return key;
  }
  throw Unsupported("connection setting {} is not supported", key)
      .WithHint("use libpq's connection parameters");
}

}  // namespace

Properties PostgresParameters(const Properties& properties) {
  const std::string& uri = properties.at("uri");
  const size_t slashes = uri.find("://");
  if (slashes == std::string::npos) throw Malformed();
  const size_t query = std::min(uri.find('?', slashes), uri.size());
  std::string address = uri.substr(slashes + 3, query - slashes - 3);

  Properties parameters;
  if (const size_t at = address.rfind('@'); at != std::string::npos) {
    const size_t colon = std::min(address.find(':'), at);
    parameters["user"] = Decode(address.substr(0, colon));
    if (colon < at) parameters["password"] = Decode(address.substr(colon + 1, at - colon - 1));
    address.erase(0, at + 1);
  }
  ReadAddress(address, parameters);

  // As in the JDBC driver, the uri has the last word.
  Properties settings;
  for (const auto& [key, value] : properties) {
    if (key.starts_with("jdbc.") && !parameters.contains(key.substr(5)))
      settings[key.substr(5)] = value;
  }
  if (query < uri.size()) ReadQuery(uri.substr(query + 1), settings);
  if (const auto ssl = settings.extract("ssl"); ssl && Lower(ssl.mapped()) != "false") {
    settings.try_emplace("sslmode", "verify-full");
  }
  if (const auto schema = settings.extract("currentSchema")) {
    std::string& options = settings["options"];
    options += options.empty() ? "-csearch_path=" : " -csearch_path=";
    for (const char c : schema.mapped()) {
      if (c == ' ' || c == '\\') options += '\\';
      options += c;
    }
  }
  for (const auto& [key, value] : settings) {
    if (std::ranges::count(kNotForLibpq, key) == 0) parameters[LibpqName(key)] = value;
  }
  return parameters;
}

}  // namespace bergy
