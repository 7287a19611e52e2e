#pragma once

#include <bergy/connection.h>

#include <string_view>

#include "spark/parser/markers.h"

namespace bergy::api {

// A constant for each marker of the script. With no parameters, it looks for no markers.
spark::Arguments BindMarkers(std::string_view script, const Parameters& parameters);

}  // namespace bergy::api
