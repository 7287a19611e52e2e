#pragma once

#include <pugixml.hpp>
#include <string_view>

namespace bergy::spark {

// Loads `text` into `document`, and returns its one root. That is empty if the text is malformed.
// No DTD is read, so only XML's own entities are known. Throws kUnsupported if it nests more than
// 1000 deep.
pugi::xml_node ParseXml(std::string_view text, pugi::xml_document& document);

}  // namespace bergy::spark
