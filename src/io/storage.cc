#include "io/storage.h"

namespace bergy {

std::shared_ptr<FileIO> OpenStorage(Properties /*properties*/,
                                    std::vector<StorageCredential> /*vended*/,
                                    std::function<std::vector<StorageCredential>()> /*renew*/) {
  return LocalFileIO();
}

}  // namespace bergy
