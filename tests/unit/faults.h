#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "iceberg/catalog/catalog.h"

// Storage and a catalog that misbehave when told to. They are for one thread.
namespace bergy {

class MemoryIO final : public FileIO {
 public:
  std::map<std::string, std::shared_ptr<std::string>> files;
  std::optional<int64_t> calls_until_failure;  // one call fails, and then all is well again
  std::optional<int64_t> free_bytes;
  int64_t failures = 0;
  int64_t failed_deletes = 0;
  std::vector<std::string> opened;

  std::shared_ptr<InputFile> Open(const std::string& location) override {
    Call(location);
    if (!files.contains(location)) throw NotFound("cannot open {}", location);
    opened.push_back(location);
    return std::make_shared<Input>(*this, location);
  }

  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    Call(location);
    if (!files.try_emplace(location, std::make_shared<std::string>()).second) {
      throw Error(ErrorCode::kAlreadyExists, "cannot create {}", location);
    }
    return std::make_unique<Output>(*this, location);
  }

  void Delete(const std::string& location) override {
    if (calls_until_failure == 0) ++failed_deletes;
    Call(location);
    files.erase(location);
  }

  std::vector<std::string> List(const std::string& /*folder*/) override {
    throw Unsupported("tables in a catalog are never listed");
  }

  // Every file is as old as can be.
  void Walk(const std::string& folder,
            const std::function<void(const StoredFile&)>& visit) override {
    Call(folder);
    for (const auto& [location, bytes] : files) {
      if (location.starts_with(folder + '/')) visit({location, std::ssize(*bytes)});
    }
  }

 private:
  struct Input final : InputFile {
    Input(MemoryIO& owner, std::string path)
        : io(owner), location(std::move(path)), bytes(io.files.at(location)) {}
    int64_t size() const override { return std::ssize(*bytes); }
    void ReadAt(int64_t offset, std::span<char> out) const override {
      io.Call(location);
      if (bytes->copy(out.data(), out.size(), offset) != out.size())
        throw Corrupt("{} is cut short", location);
    }
    MemoryIO& io;
    std::string location;
    std::shared_ptr<std::string> bytes;
  };

  struct Output final : OutputFile {
    Output(MemoryIO& owner, std::string path) : io(owner), location(std::move(path)) {}
    void Append(std::string_view bytes) override {
      io.Call(location);
      const std::string_view written = bytes.substr(0, io.free_bytes.value_or(std::ssize(bytes)));
      io.files.at(location)->append(written);
      if (io.free_bytes) *io.free_bytes -= std::ssize(written);
      if (written.size() < bytes.size()) io.Fail(location, "no space left");
    }
    void Close() override { io.Call(location); }
    MemoryIO& io;
    std::string location;
  };

  void Call(const std::string& location) {
    if (!calls_until_failure || (*calls_until_failure)-- > 0) return;
    calls_until_failure.reset();
    Fail(location, "injected failure");
  }

  [[noreturn]] void Fail(const std::string& location, std::string_view cause) {
    ++failures;
    throw Error(ErrorCode::kIo, "cannot use {}: {}", location, cause);
  }
};

// Passes each commit to `around_commit`, which decides whether and when to make it.
class InterceptedCatalog final : public Catalog {
 public:
  using Send = std::function<std::vector<TableState>()>;

  explicit InterceptedCatalog(std::shared_ptr<Catalog> inner) : inner_(std::move(inner)) {}

  std::function<std::vector<TableState>(const Send&)> around_commit;

  std::vector<TableState> Commit(const std::vector<TableCommit>& commits) override {
    const Send send = [&] { return inner_->Commit(commits); };
    // A copy, since it may replace itself.
    const auto around = around_commit;
    return around ? around(send) : send();
  }

  const std::string& name() const override { return inner_->name(); }
  std::vector<Namespace> ListNamespaces(const Namespace& parent) override {
    return inner_->ListNamespaces(parent);
  }
  std::optional<Properties> LoadNamespace(const Namespace& space) override {
    return inner_->LoadNamespace(space);
  }
  void CreateNamespace(const Namespace& space, const Properties& properties) override {
    inner_->CreateNamespace(space, properties);
  }
  void UpdateNamespace(const Namespace& space, const Properties& set,
                       const std::vector<std::string>& remove) override {
    inner_->UpdateNamespace(space, set, remove);
  }
  void DropNamespace(const Namespace& space) override { inner_->DropNamespace(space); }
  std::vector<std::string> ListTables(const Namespace& space) override {
    return inner_->ListTables(space);
  }
  TableState LoadTable(const TableName& table) override { return inner_->LoadTable(table); }
  std::string NamespaceLocation(const Namespace& space) override {
    return inner_->NamespaceLocation(space);
  }
  TableState RegisterTable(const TableName& table, const std::string& location) override {
    return inner_->RegisterTable(table, location);
  }
  void DropTable(const TableName& table) override { inner_->DropTable(table); }
  void RenameTable(const TableName& from, const TableName& to) override {
    inner_->RenameTable(from, to);
  }

 private:
  std::shared_ptr<Catalog> inner_;
};

}  // namespace bergy
