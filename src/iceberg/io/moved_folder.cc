#include "iceberg/io/moved_folder.h"

#include <filesystem>

#include "iceberg/io/location.h"

namespace bergy {
namespace {

class ReadOnly final : public FileIO {
 public:
  ReadOnly(std::shared_ptr<FileIO> io, std::function<std::string(const std::string&)> move,
           Error refusal)
      : io_(std::move(io)), move_(std::move(move)), refusal_(std::move(refusal)) {}

  std::string Move(const std::string& location) const { return move_(location); }

  std::shared_ptr<InputFile> Open(const std::string& location) override {
    return io_->Open(move_(location));
  }
  std::shared_ptr<InputFile> OpenWithHint(const std::string& location, int64_t size_hint) override {
    return io_->OpenWithHint(move_(location), size_hint);
  }
  Workers Fetchers(const std::string& location) override { return io_->Fetchers(move_(location)); }
  std::vector<std::string> List(const std::string& folder) override {
    return io_->List(move_(folder));
  }
  void Walk(const std::string& folder,
            const std::function<void(const StoredFile&)>& visit) override {
    const std::string moved = move_(folder);
    io_->Walk(moved, [&](StoredFile file) {
      file.location = JoinPath(folder, PathWithin(file.location, moved).value());
      visit(file);
    });
  }

  std::unique_ptr<OutputFile> Create(const std::string& /*location*/) override { Refuse(); }
  void Publish(const std::string& /*location*/, std::string_view /*bytes*/) override { Refuse(); }
  void Delete(const std::string& /*location*/) override { Refuse(); }
  std::vector<std::string> DeleteAll(std::span<const std::string> locations) override {
    if (!locations.empty()) Refuse();
    return {};
  }

 private:
  [[noreturn]] void Refuse() const { throw Error(refusal_); }

  std::shared_ptr<FileIO> io_;
  std::function<std::string(const std::string&)> move_;
  Error refusal_;
};

}  // namespace

std::optional<std::string> PathWithin(const std::string& location, const std::string& folder) {
  const std::string normal = NormalForm(location);
  const std::string prefix = JoinPath(NormalForm(folder), "");
  if (normal.starts_with(prefix)) return normal.substr(prefix.size());
  return JoinPath(normal, "") == prefix ? std::optional("") : std::nullopt;
}

std::string LocationWithin(const std::string& folder, const std::string& path) {
  std::string location = JoinPath(folder, path);
  if (path.empty()) location.pop_back();
  return location;
}

std::string RealLocation(const std::string& location) {
  std::string normal = NormalForm(location);
  if (!Scheme(normal).empty()) return normal;
  std::error_code failure;
  const std::filesystem::path real =
      std::filesystem::weakly_canonical(NormalForm(AbsoluteLocation(normal)), failure);
  return failure ? normal : real.string();
}

// One folder may lie within the other, so the nearest decides.
std::string MovedFolder::Move(const std::string& location) const {
  std::optional<std::string> shortest = PathWithin(location, target);
  bool moves = false;
  for (const std::string& origin : origins) {
    std::optional<std::string> path = PathWithin(location, origin);
    if (!path || (shortest && shortest->size() <= path->size())) continue;
    shortest = std::move(path);
    moves = true;
  }
  return moves ? LocationWithin(target, *shortest) : location;
}

bool MovedFolder::Holds(const std::string& location) const {
  return PathWithin(RealLocation(location), RealLocation(target)).has_value();
}

std::shared_ptr<FileIO> ReadOnlyFileIO(std::shared_ptr<FileIO> io,
                                       std::function<std::string(const std::string&)> move,
                                       Error refusal) {
  return std::make_shared<ReadOnly>(std::move(io), std::move(move), std::move(refusal));
}

bool IsReadOnly(const FileIO& io) { return dynamic_cast<const ReadOnly*>(&io) != nullptr; }

std::string ActualLocation(const FileIO& io, const std::string& location) {
  const auto* moved = dynamic_cast<const ReadOnly*>(&io);
  return moved != nullptr ? moved->Move(location) : location;
}

std::shared_ptr<FileIO> RelocatedFileIO(std::shared_ptr<FileIO> io, const std::string& recorded,
                                        const std::string& actual) {
  return ReadOnlyFileIO(
      std::move(io), std::bind_front(&MovedFolder::Move, MovedFolder{{recorded}, actual}),
      Unsupported("the table in {} is read-only: it was copied, moved or opened by path", actual));
}

}  // namespace bergy
