#pragma once

#include "iceberg/spec/ids.h"

// Properties that other engines act on and Bergy cannot. Ignoring one would put data in the wrong
// place, or leave it unencrypted. All of these throw kUnsupported.
namespace bergy {

// For a catalog's or a table's properties: a FileIO class that is not Iceberg's own.
void RequireStandardStorage(const Properties& properties);

// For a table that is to get data or delete files: that, or a class that chooses their locations.
void RequireStandardLocations(const Properties& properties);

// Any property of a table that asks for encrypted files.
void RequireUnencrypted(const Properties& properties);

// For properties that a table is to be given: those, and the old names of write.data.path, with
// which Spark no longer writes.
void RequireSettable(const Properties& properties);

}  // namespace bergy
