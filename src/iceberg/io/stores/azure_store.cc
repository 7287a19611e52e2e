#include <arrow/filesystem/azurefs.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/stores/store.h"

namespace bergy {
namespace {

using arrow::fs::AzureOptions;

// A table's metadata may name any host, and credentials must not follow it there.
constexpr auto kDomains = std::to_array<std::string_view>(
    {"core.windows.net", "core.chinacloudapi.cn", "core.usgovcloudapi.net"});

// The fields of "AccountName=a;AccountKey=b". In Java's use it is a bare URL.
Properties ParseConnectionString(const std::string& text) {
  if (text.starts_with("http")) return {{"BlobEndpoint", text}};
  Properties fields;
  for (const std::string& field : Split(text, ';')) {
    if (const size_t sign = field.find('='); sign != std::string::npos) {
      fields.emplace(Trim(field.substr(0, sign)), Trim(field.substr(sign + 1)));
    }
  }
  if (!text.empty() && fields.empty()) throw Invalid("adls.connection-string has no fields");
  return fields;
}

class Account {
 public:
  Account(const ObjectName& name, const Properties& properties)
      : properties_(properties), host_(name.host), name_(host_.substr(0, host_.find('.'))) {
    connection_ = ParseConnectionString(OwnSetting("adls.connection-string"));
    if (name_.empty()) {
      name_ = Either(
          TextSetting(properties, {"adls.account-name", "adls.auth.shared-key.account.name"}),
          "AccountName");
    }
    if (name_.empty() ||
        !std::ranges::all_of(name_, [](unsigned char c) { return std::isalnum(c) != 0; })) {
      throw Invalid("it names no storage account")
          .WithHint("write abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH");
    }
  }

  void SetAddress(AzureOptions& options) const {
    options.account_name = name_;
    if (const std::string url =
            Either(TextSetting(properties_, {"adls.account-host"}), "BlobEndpoint");
        !url.empty()) {
      SetEndpoint(options, ParseEndpoint(url, "the endpoint in adls.connection-string"));
    } else if (!properties_.contains("adls.blob-storage-authority")) {
      options.blob_storage_authority = ".blob." + Domain();
      options.dfs_storage_authority = ".dfs." + Domain();
    }
    const auto set = [&](std::string& option, SettingNames names) {
      if (std::string value = TextSetting(properties_, names); !value.empty()) option = value;
    };
    set(options.blob_storage_authority, {"adls.blob-storage-authority"});
    set(options.blob_storage_scheme, {"adls.blob-storage-scheme"});
    set(options.dfs_storage_authority, {"adls.dfs-storage-authority"});
    set(options.dfs_storage_scheme, {"adls.dfs-storage-scheme", "adls.blob-storage-scheme"});
    if (properties_.contains("adls.blob-storage-authority") &&
        !properties_.contains("adls.dfs-storage-authority")) {
      options.dfs_storage_authority = DfsFor(options.blob_storage_authority);
    }
  }

  arrow::Status SetIdentity(AzureOptions& options) const {
    if (FlagSetting(properties_, {"adls.anon"}) == true) {
      return options.ConfigureAnonymousCredential();
    }
    const std::string sas = Either(OwnSetting("adls.sas-token"), "SharedAccessSignature");
    if (!sas.empty()) return options.ConfigureSASCredential(sas.starts_with('?') ? sas : '?' + sas);
    const std::string key =
        Either(TextSetting(properties_, {"fs.azure.account.key." + host_, "adls.account-key",
                                         "adls.auth.shared-key.account.key"}),
               "AccountKey");
    if (!key.empty()) return options.ConfigureAccountKeyCredential(key);
    RefuseFeatures(properties_,
                   {"adls.token", "adls.credential", "adls.token-credential-provider"});
    const std::string tenant = TextSetting(properties_, {"adls.tenant-id"});
    const std::string client = TextSetting(properties_, {"adls.client-id"});
    const std::string secret = TextSetting(properties_, {"adls.client-secret"});
    if (tenant.empty() && client.empty() && secret.empty()) {
      return options.ConfigureDefaultCredential();
    }
    if (tenant.empty() || client.empty() || secret.empty()) {
      throw Invalid("adls.tenant-id, adls.client-id and adls.client-secret must be set together");
    }
    return options.ConfigureClientSecretCredential(tenant, client, secret);
  }

 private:
  // Java's properties end in the account's host or name.
  std::string OwnSetting(const std::string& key) const {
    return TextSetting(properties_, {key + '.' + host_, key + '.' + name_, key});
  }

  // `value`, or else a field of the connection string.
  std::string Either(const std::string& value, std::string_view field) const {
    return value.empty() ? TextSetting(connection_, {field}) : value;
  }

  std::string Domain() const {
    if (std::string suffix = Either("", "EndpointSuffix"); !suffix.empty()) return suffix;
    if (host_.empty() || host_ == name_) return std::string(kDomains[0]);
    for (const std::string_view domain : kDomains) {
      if (host_.ends_with(fmt::format(".{}", domain))) return std::string(domain);
    }
    throw Unsupported("{} is not in one of Azure's clouds", host_)
        .WithHint("set adls.blob-storage-authority to reach it");
  }

  static std::string DfsFor(std::string authority) {
    return authority.starts_with(".blob.") ? authority.replace(0, 5, ".dfs") : authority;
  }

  // Arrow puts the account before an authority that starts with a dot, and after any other.
  void SetEndpoint(AzureOptions& options, const Endpoint& endpoint) const {
    std::string authority = endpoint.rest.substr(0, endpoint.rest.find('/'));
    if (authority.starts_with(name_ + '.')) authority.erase(0, name_.size());
    if (authority.starts_with(".dfs.")) authority.replace(0, 4, ".blob");
    options.dfs_storage_authority = DfsFor(authority);
    options.blob_storage_authority = std::move(authority);
    options.blob_storage_scheme = options.dfs_storage_scheme = endpoint.scheme;
  }

  const Properties& properties_;
  std::string host_;
  std::string name_;
  Properties connection_;
};

}  // namespace

Store ConnectAzure(const ObjectName& name, const Properties& properties) {
  const Account account(name, properties);
  AzureOptions options;
  account.SetAddress(options);
  Check(account.SetIdentity(options));
  ArrowFiles files = Take(arrow::fs::AzureFileSystem::Make(options, ArrowThreads()));
  return {.files = [files = std::move(files)] { return files; },
          .endpoint = options.AccountBlobUrl(options.account_name),
          .access_hint = "check the account and its credentials, such as adls.account-key"};
}

}  // namespace bergy
