#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "iceberg/catalog/rest/rest_client.h"

namespace bergy::rest {

inline constexpr Route kLoadTable{"GET", "namespaces/{namespace}/tables/{table}"};

// What a server hands out with a table: the way to its files, and perhaps a token of its own.
struct Access {
  std::shared_ptr<FileIO> io;  // null if the table has not been loaded lately
  std::string token;
};

// Remembers that for the tables in use, since the reply to a commit has none of it. Thread-safe.
class AccessCache {
 public:
  // `host_io`, unless null, is every table's storage.
  AccessCache(std::shared_ptr<Client> client, const std::shared_ptr<FileIO>& host_io,
              std::function<void()> check_cancelled);

  // Throws kUnsupported if the server insists on a way to read the table that Bergy lacks.
  Access Note(const TableName& table, const LoadedTable& loaded);

  Access Find(const TableName& table);

  // For tables that come with nothing.
  const std::shared_ptr<FileIO>& own_io() const { return own_io_; }

 private:
  struct Entry {
    std::vector<Credential> vended;
    Access access;
  };

  const std::shared_ptr<Client> client_;
  const std::function<void()> check_cancelled_;
  const bool has_host_io_;
  const std::shared_ptr<FileIO> own_io_;
  std::mutex mutex_;
  std::map<TableName, Entry> entries_;
};

}  // namespace bergy::rest
