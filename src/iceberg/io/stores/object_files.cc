#include "iceberg/io/stores/object_files.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <cctype>
#include <mutex>

#include "base/error.h"
#include "base/fork.h"
#include "base/lru_cache.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/io/interruption.h"
#include "iceberg/io/location.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/io/secrets.h"
#include "iceberg/io/stores/fetchers.h"
#include "iceberg/io/stores/s3_reader.h"

namespace bergy {
namespace {

using Bytes = std::shared_ptr<const std::string>;
using SharedHandle = std::shared_ptr<arrow::io::RandomAccessFile>;
using SharedStore = std::shared_ptr<const Store>;

constexpr int64_t kCacheSize = int64_t{64} << 20;
// Arrow queues parts for upload without limit, so the writer waits for them this often.
constexpr int64_t kMostUnsent = int64_t{80} << 20;

// Puts what is being done in whatever `work` throws, and takes secrets out.
void Explained(std::string_view verb, const std::string& location, const Properties& properties,
               const std::function<void()>& work) {
  const auto explain = [&](ErrorCode code, const char* cause) {
    return Error(code, "cannot {} {}: {}", verb, location, Scrubbed(cause, properties));
  };
  try {
    work();
  } catch (const Error& error) {
    throw explain(error.code(), error.what()).WithHint(error.hint());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& exception) {  // Arrow lets some of Azure's through
    throw explain(ErrorCode::kIo, exception.what());
  }
}

// Writers put a fresh UUID in a file's name, so no other file has had it or will.
bool HasUniqueName(const Object& object) {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const auto fits = [](unsigned char c, char shape) {
    return shape == '-' ? c == '-' : std::isxdigit(c) != 0;
  };
  const std::string name = FileName(object.location);
  return !std::ranges::search(name, kShape, fits).empty();
}

bool IsCacheable(const Object& object) {
  return IsReadWhole(object.location) && HasUniqueName(object);
}

LruCache<const std::string>& Cache() {
  struct Files {
    LruCache<const std::string> cache{kCacheSize};
  };
  return OfThisProcess<Files>().cache;
}

std::string CacheKey(const Store& store, const ObjectName& name) {
  return fmt::format("{} {} {}", static_cast<int>(name.cloud), store.endpoint, name.path());
}

// An Avro file that holds rows is not kept, since it may be replaced.
void Remember(const Store& store, const ObjectName& name, const Bytes& bytes) {
  const auto has = [&](std::string_view record) { return bytes->find(record) != bytes->npos; };
  if (name.key.ends_with(".avro") && !has(R"("manifest_path")") && !has(R"("manifest_entry")")) {
    return;
  }
  Cache().Put(CacheKey(store, name), bytes, std::ssize(*bytes) + std::ssize(name.key));
}

SharedHandle OpenWithSize(const Store& store, const ObjectName& name, int64_t size) {
  arrow::fs::FileInfo info(name.path(), arrow::fs::FileType::File);
  info.set_size(size);
  return Take(store.files()->OpenInputFile(info));
}

std::string Fetch(arrow::io::RandomAccessFile& file, int64_t offset, int64_t length) {
  std::string bytes(length, '\0');
  if (length > 0 && Take(file.ReadAt(offset, length, bytes.data())) < length) {
    throw Corrupt("it is cut short");
  }
  return bytes;
}

// Whether these are the last bytes of a Parquet or Puffin file, or the whole of an Avro file, which
// ends with a marker from its header.
bool EndsAFile(std::string_view bytes) {
  constexpr size_t kMarker = 16;
  if (bytes.ends_with("PAR1") || bytes.ends_with("PFA1")) return true;
  return bytes.starts_with("Obj\1") && bytes.size() > kMarker &&
         bytes.find(bytes.substr(bytes.size() - kMarker)) < bytes.size() - kMarker;
}

// An object's last bytes, or null unless it has `size` in all. Arrow does not tell how many bytes
// S3 sent, so this asks for too many, over a pattern: the file must end where the pattern resumes.
Bytes TailIfSizeIs(const Store& store, const Object& object, int64_t size) {
  std::string pattern = RandomBytes(16);
  for (char& byte : pattern) byte = static_cast<char>(byte | 0x80);  // unlike any magic
  const int64_t length = FirstRead(object.location, size);
  std::string bytes = std::string(length, '\0') + pattern;
  const auto file = OpenWithSize(store, object.name, size + std::ssize(pattern));
  if (!file->ReadAt(size - length, std::ssize(bytes), bytes.data()).ok()) return nullptr;
  if (!bytes.ends_with(pattern)) return nullptr;
  bytes.resize(length);
  return EndsAFile(bytes) ? std::make_shared<const std::string>(std::move(bytes)) : nullptr;
}

// What a store says of an object that differs for another of its name. Empty if it says nothing.
std::string TagOf(arrow::io::RandomAccessFile& file) {
  const auto metadata = Take(file.ReadMetadata());
  std::string tag;
  for (int64_t i = 0; metadata && i < metadata->size(); ++i) {
    const std::string key = Lower(metadata->key(i));
    if (key == "etag" || key == "generation") tag += metadata->value(i);
  }
  return tag;
}

struct Opened {
  int64_t size = 0;
  Bytes tail;
  SharedHandle handle;  // if Arrow asked the store about the object
  std::string etag;     // if the store's reader opened it
};

std::optional<Opened> OpenWithReader(S3Reader& reader, const Object& object, int64_t size_hint) {
  constexpr int64_t kShortestTail = 16 << 10;  // in case the hint is a little short
  const int64_t guess = size_hint > 0 ? size_hint : kLargestWholeRead;
  const int64_t asked = std::max(FirstRead(object.location, guess), kShortestTail);
  std::optional<S3Reader::Piece> tail = reader.Tail(object.name.key, asked);
  if (!tail) return std::nullopt;
  const int64_t start = tail->object_size - FirstRead(object.location, tail->object_size);
  if (start < tail->offset) {
    tail->bytes.insert(0, reader.Read(object.name.key, tail->etag, start, tail->offset - start));
  }
  return Opened{tail->object_size, std::make_shared<const std::string>(std::move(tail->bytes)),
                nullptr, tail->etag};
}

Opened Open(const Store& store, const Object& object, int64_t size_hint) {
  constexpr int64_t kLargestObject = int64_t{1} << 50;
  if (store.reader) {
    if (auto opened = OpenWithReader(*store.reader, object, size_hint)) return *std::move(opened);
  }
  if (store.takes_sizes && size_hint > 0 && size_hint < kLargestObject) {
    if (Bytes tail = TailIfSizeIs(store, object, size_hint)) return {size_hint, std::move(tail)};
  }
  const SharedHandle handle = Take(store.files()->OpenInputFile(object.name.path()));
  const int64_t size = Take(handle->GetSize());
  const int64_t length = FirstRead(object.location, size);
  return {size, std::make_shared<const std::string>(Fetch(*handle, size - length, length)), handle};
}

class ObjectInput final : public InputFile {
 public:
  ObjectInput(Object object, int64_t size_hint) : object_(std::move(object)) {
    object_.Request("open", [&](const SharedStore& store) {
      endpoint_ = store->endpoint;
      const bool is_cacheable = IsCacheable(object_);
      tail_ = is_cacheable ? Cache().Find(CacheKey(*store, object_.name)) : nullptr;
      if (tail_) {
        size_ = std::ssize(*tail_);
        return;
      }
      const Opened opened = Await(object_.check_cancelled, [store, object = object_, size_hint] {
        return Open(*store, object, size_hint);
      });
      size_ = opened.size;
      tail_ = opened.tail;
      etag_ = opened.etag;
      first_handle_ = handle_ = opened.handle;
      if (handle_) store_ = store;
      if (is_cacheable && std::ssize(*tail_) == size_) Remember(*store, object_.name, tail_);
    });
  }

  int64_t size() const override { return size_; }

  // A tag that came after the tail might be of a later object, so the tail is part of it.
  std::string Version() const override {
    if (!etag_.empty()) return fmt::format("{} {} {}", endpoint_, size_, etag_);
    std::string bytes = fmt::format("{} {} {}", endpoint_, size_, std::hash<std::string>()(*tail_));
    if (std::ssize(*tail_) == size_) return bytes;
    std::string tag;
    object_.Request("open", [&](const SharedStore& store) {
      tag = Await(object_.check_cancelled, [store, file = first_handle_, name = object_.name] {
        return TagOf(file ? *file : *Take(store->files()->OpenInputFile(name.path())));
      });
    });
    return tag.empty() ? "" : bytes + ' ' + tag;
  }

  void ReadAt(int64_t offset, std::span<char> out) const override {
    if (offset < 0 || std::ssize(out) > size_ - offset) {
      throw Corrupt("{} is cut short", object_.location);
    }
    const int64_t tail_start = size_ - std::ssize(*tail_);
    const int64_t missing = std::clamp<int64_t>(tail_start - offset, 0, std::ssize(out));
    if (missing < std::ssize(out)) {
      tail_->copy(&out[missing], out.size() - missing, offset + missing - tail_start);
    }
    ParallelFor(FetcherThreads(), (missing + kRequestSize - 1) / kRequestSize, [&](size_t i) {
      const int64_t start = static_cast<int64_t>(i) * kRequestSize;
      object_.Request("read", [&](const SharedStore& store) {
        const int64_t length = std::min(kRequestSize, missing - start);
        FetchFrom(store, offset + start, length).copy(&out[start], length);
      });
    });
  }

 private:
  std::string FetchFrom(const SharedStore& store, int64_t offset, int64_t length) const {
    if (etag_.empty() || !store->reader) {
      return Await(object_.check_cancelled,
                   [file = Handle(store), offset, length] { return Fetch(*file, offset, length); });
    }
    return Await(object_.check_cancelled,
                 [store, key = object_.name.key, etag = etag_, offset, length] {
                   return store->reader->Read(key, etag, offset, length);
                 });
  }

  // A handle belongs to one connection, and so to its credentials.
  SharedHandle Handle(const SharedStore& store) const {
    const std::scoped_lock lock(mutex_);
    if (store != store_) {
      handle_ = Await(object_.check_cancelled, [store, name = object_.name, size = size_] {
        return OpenWithSize(*store, name, size);
      });
      store_ = store;
    }
    return handle_;
  }

  Object object_;
  int64_t size_ = 0;
  Bytes tail_;
  std::string endpoint_;
  std::string etag_;
  SharedHandle first_handle_;

  mutable std::mutex mutex_;
  mutable SharedStore store_;
  mutable SharedHandle handle_;
};

// One object's way to the store. All of it may wait for the store, its destructor too.
class Upload {
 public:
  Upload(const Store& store, const ObjectName& name)
      : stream_(Take(store.files()->OpenOutputStream(name.path()))) {}
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;

  // Left to itself, Arrow would finish the upload. Parts in flight would outlast an abort.
  ~Upload() {
    if (stream_->closed()) return;
    try {
      (void)stream_->Flush();
      (void)stream_->Abort();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its creator deletes the file
    }
  }

  void Write(std::string_view bytes) {
    Check(stream_->Write(bytes));
    unsent_ += std::ssize(bytes);
    if (unsent_ >= kMostUnsent) Flush();
  }

  void Flush() {
    Check(stream_->Flush());
    unsent_ = 0;
  }

  void Close() { Check(stream_->Close()); }

 private:
  const std::shared_ptr<arrow::io::OutputStream> stream_;
  int64_t unsent_ = 0;
};

// An upload stays with the credentials that it began with. So a file is held here until it is
// closed or grows large, and until then it can be sent again with others.
class ObjectOutput final : public OutputFile {
 public:
  explicit ObjectOutput(Object object) : object_(std::move(object)) {}
  ObjectOutput(const ObjectOutput&) = delete;
  ObjectOutput& operator=(const ObjectOutput&) = delete;

  ~ObjectOutput() override {
    try {
      if (upload_) AwaitDone(object_.check_cancelled, [aborted = std::move(upload_)] {});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is aborted later
    }
  }

  void Append(std::string_view bytes) override {
    held_ += bytes;
    if (std::ssize(held_) > kLargestWholeRead) Send(false);
  }

  void Close() override { Send(true); }

 private:
  void Send(bool is_last) {
    const Bytes bytes = std::make_shared<const std::string>(std::exchange(held_, {}));
    if (!std::exchange(has_begun_, true)) return Begin(bytes, is_last);
    Explained(
        "write", object_.location, object_.credentials->For(object_.location, object_.name), [&] {
          if (!upload_) throw Error(ErrorCode::kIo, "its upload has ended");
          upload_ = Await(object_.check_cancelled, [upload = std::move(upload_), bytes, is_last] {
            upload->Write(*bytes);
            if (!is_last) return upload;
            upload->Flush();  // a failure here still lets the upload be aborted
            upload->Close();
            return std::shared_ptr<Upload>();
          });
        });
  }

  void Begin(const Bytes& bytes, bool is_whole) {
    object_.Request("write", [&](const SharedStore& store) {
      Cache().Erase(CacheKey(*store, object_.name));
      upload_ = Await(object_.check_cancelled, [store, name = object_.name, bytes, is_whole] {
        auto upload = std::make_shared<Upload>(*store, name);
        upload->Write(*bytes);
        if (is_whole) std::exchange(upload, nullptr)->Close();
        return upload;
      });
      if (is_whole && IsCacheable(object_)) Remember(*store, object_.name, bytes);
    });
  }

  Object object_;
  std::string held_;
  bool has_begun_ = false;
  std::shared_ptr<Upload> upload_;  // null before it begins, and after it ends or fails
};

}  // namespace

void Object::Request(std::string_view verb, const Work& work) const {
  const auto attempt = [&](const Properties& properties) {
    SharedStore store;
    try {
      Explained(verb, location, properties, [&] {
        store = Connect(name, properties, check_cancelled);
        work(store);
      });
    } catch (Error& error) {
      if (!store || error.code() != ErrorCode::kIo || !error.hint().empty()) throw;
      throw std::move(error).WithHint(store->access_hint);
    }
  };
  const Properties first = Within(fmt::format("cannot {} {}", verb, location),
                                  [&] { return credentials->For(location, name); });
  try {
    attempt(first);
  } catch (const Error& error) {
    // A reply to HEAD has no body, so an expired token cannot be told from other failures.
    const std::optional<Properties> second =
        error.code() == ErrorCode::kIo ? credentials->Instead(first, location, name) : std::nullopt;
    if (!second) throw;
    try {
      attempt(*second);
    } catch (const Error& again) {
      if (again.code() == ErrorCode::kIo) credentials->NoteNoBetter();
      throw;
    }
  }
}

std::shared_ptr<InputFile> OpenObject(Object object, int64_t size_hint) {
  return std::make_shared<ObjectInput>(std::move(object), size_hint);
}

std::unique_ptr<OutputFile> CreateObject(Object object) {
  object.Request("create", [&](const SharedStore& store) {
    if (!store->bars_writes.empty()) {
      throw Unsupported("property {} is not supported for writes", store->bars_writes);
    }
    const auto exists = [store, path = object.name.path()] {
      return Take(store->files()->GetFileInfo(path)).IsFile();
    };
    if (!HasUniqueName(object) && Await(object.check_cancelled, exists)) {
      throw Error(ErrorCode::kAlreadyExists, "it exists");
    }
  });
  return std::make_unique<ObjectOutput>(std::move(object));
}

void DeleteObject(const Object& object) {
  object.Request("delete", [&](const SharedStore& store) {
    if (!store->bars_deletes.empty()) {
      throw Unsupported("property {} does not allow it", store->bars_deletes);
    }
    Cache().Erase(CacheKey(*store, object.name));
    AwaitDone(object.check_cancelled, [store, path = object.name.path()] {
      const arrow::Status status = store->files()->DeleteFile(path);
      // Each store has its own way to say that the file was not there.
      if (!status.ok() &&
          Take(store->files()->GetFileInfo(path)).type() != arrow::fs::FileType::NotFound) {
        Check(status);
      }
    });
  });
}

}  // namespace bergy
