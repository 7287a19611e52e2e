#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/table_metadata.h"

// What a fuzz target supplies, and what the targets share.
namespace bergy::fuzz {

// Valid inputs to start from.
std::vector<std::string> Seeds();

// May throw an Error, which is a refusal. Any other exception is a fault.
void Parse(std::string_view input);

// Runs `work`, and goes on if it throws an Error.
void MayRefuse(const std::function<void()>& work);

// Ends the run with a fault unless `holds` returns true.
void Expect(std::string_view what, const std::function<bool()>& holds);

// A partitioned and sorted table with columns of many types, a snapshot and a tag.
TableMetadata SampleTable(int format_version);

}  // namespace bergy::fuzz
