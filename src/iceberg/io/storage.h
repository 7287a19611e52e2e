#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "iceberg/io/file_io.h"
#include "iceberg/io/stores/store_settings.h"
#include "iceberg/spec/ids.h"

namespace bergy {

// Local files, S3, GCS and Azure, each location by its scheme. `properties` have PyIceberg's or
// Spark's names; those that are not about storage are passed over. This is cheap: no cloud SDK is
// started, and no property is checked, until a location needs it.
//
// The vended credential with the longest prefix of a location has the last word on its properties.
// `renew` is called for a new set shortly before one in use expires, by a property such as
// s3.session-token-expires-at-ms, and when the store says that it has. It is called on any thread,
// but by one at a time, and must not use the FileIO.
//
// `check_cancelled` is called on any thread that has waited long for a store, and ends the wait by
// throwing kCancelled.
std::shared_ptr<FileIO> OpenStorage(Properties properties,
                                    std::vector<StorageCredential> vended = {},
                                    std::function<std::vector<StorageCredential>()> renew = nullptr,
                                    std::function<void()> check_cancelled = nullptr);

}  // namespace bergy
