#include "harness.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "iceberg/evolve/definition.h"

namespace bergy::fuzz {

void MayRefuse(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    return;
  }
}

void Expect(std::string_view what, const std::function<bool()>& holds) {
  try {
    if (holds()) return;
  } catch (const Error& error) {
    fmt::println(stderr, "{}", error.what());
  }
  fmt::println(stderr, "expected that {}", what);
  std::abort();
}

TableMetadata SampleTable(int format_version) {
  TableDefinition definition{.location = "file:///t",
                             .properties = {{"format-version", std::to_string(format_version)}}};
  const auto add = [&](const char* name, Type type, const char* initial) {
    Field& field = definition.columns.emplace_back(Field{{}, name, std::move(type)});
    if (format_version >= 3) field.initial_default = field.write_default = initial;
  };
  add("id", ParseTypeName("long"), "7");
  add("s", ParseTypeName("string"), R"("x")");
  add("at", ParseTypeName("timestamptz"), R"("2024-01-02T03:04:05.000006+00:00")");
  add("d", DecimalType(9, 2), R"("1.50")");
  add("f", ParseTypeName("float"), "1.5");
  add("u", ParseTypeName("uuid"), R"("f79c3e09-677c-4bbd-a479-3f349cb785e7")");
  add("l", ListType(ParseTypeName("date")), R"(["2024-02-29"])");
  add("m", MapType(FixedType(1), ParseTypeName("time")), R"({"keys":["0A"],"values":["01:02"]})");
  add("r", StructType({{{}, "b", ParseTypeName("boolean")}}), "{}");
  for (const auto& [column, transform] : {std::pair{"id", "bucket[4]"},
                                          {"s", "truncate[2]"},
                                          {"at", "day"},
                                          {"d", "identity"},
                                          {"f", "identity"},
                                          {"u", "identity"}}) {
    definition.partitioning.push_back({{column}, ParseTransform(transform)});
  }
  definition.order = {{{{"id"}}, true}};

  Snapshot snapshot{.id = 5,
                    .sequence_number = format_version > 1 ? 1 : 0,
                    .timestamp_ms = 1000,
                    .manifest_list = "file:///t/list.avro",
                    .operation = "append",
                    .summary = {{"total-records", "3"}},
                    .schema_id = 0};
  if (format_version >= 3) {
    snapshot.first_row_id = 0;
    snapshot.added_rows = 3;
  }
  return Apply(Apply({}, DefineTable({}, definition)),
               {update::AddSnapshot{snapshot}, update::SetRef{kMainBranch, {5}},
                update::SetRef{"tag", {5, true}}, update::SetPartitionStatistics{{5, "p", 9}}});
}

}  // namespace bergy::fuzz

// If the last argument is a folder, it is the corpus, and gets the seeds.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (!std::filesystem::is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : bergy::fuzz::Seeds()) {
    std::ofstream(corpus / fmt::format("seed-{}", ++number), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bergy::fuzz::MayRefuse([&] { bergy::fuzz::Parse({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
