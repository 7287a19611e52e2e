#pragma once

#include <string>

#include "upkeep/inspect/inspect.h"

// The documents that an Inspection becomes. In each, text from the table stays text.
namespace bergy {

// One object. Snapshot ids are strings, since many readers round numbers to 53 bits.
std::string InspectionJson(const Inspection& inspection);

// An HTML page that needs nothing else.
std::string InspectionPage(const Inspection& inspection);

}  // namespace bergy
