#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "iceberg/io/file_io.h"
#include "iceberg/io/stores/credentials.h"
#include "iceberg/io/stores/store.h"

// Reading and writing single objects.
namespace bergy {

// One object or folder, and the means to reach it.
struct Object {
  std::string location;
  ObjectName name;
  std::shared_ptr<Credentials> credentials;
  std::function<void()> check_cancelled;  // for Await, around each call to the store

  using Work = std::function<void(const std::shared_ptr<const Store>&)>;

  // Runs `work` with credentials that are good now and, if the store fails it, once more with any
  // newer ones. Its errors become "cannot VERB LOCATION: ...", without secrets.
  void Request(std::string_view verb, const Work& work) const;
};

// It reads FirstRead's bytes at once. A hint of 0 is none.
std::shared_ptr<InputFile> OpenObject(Object object, int64_t size_hint);

std::unique_ptr<OutputFile> CreateObject(Object object);

void DeleteObject(const Object& object);

}  // namespace bergy
