#include "ingest/reader.h"

#include <algorithm>

#include "base/text.h"
#include "ingest/path_values.h"
#include "spark/plan/build_relations.h"

namespace bergy::ingest {

Reader::Reader(const std::vector<File>& files, std::vector<Field> existing,
               const std::vector<Field>& declared, int format_version, const Context& context)
    : files_(files), context_(context), columns_(std::move(existing), declared) {
  // Parquet has types of its own, which text must then follow.
  inputs_.push_back(OpenParquet(files, columns_, context));
  inputs_.push_back(OpenText(files, columns_, declared, context));
  AddPathColumns();
  columns_.Finish(format_version);
}

void Reader::AddPathColumns() {
  std::vector<HiveFolder> keys;  // one in each
  for (const auto& input : inputs_) {
    for (const auto& [number, own] : input->names) {
      for (const auto& [name, text] : PathTexts(files_[number], *own, context_.options)) {
        auto key = std::ranges::find(keys, Folded(name),
                                     [](const HiveFolder& each) { return Folded(each.keys[0]); });
        if (key == keys.end()) key = keys.insert(key, HiveFolder{{name}});
        key->files.push_back({files_[number].name, {text}});
      }
    }
  }
  for (const HiveFolder& key : keys) {
    const bool is_name = key.keys[0] == kFileNameColumn;
    columns_.Add({{{}, key.keys[0], is_name ? Type{Type::Kind::kString} : InferKeyType(key, 0)}},
                 key.files[0].location);
  }
}

void Reader::ForEachFile(
    const std::function<void(const File&, const std::vector<Field>&)>& visit) const {
  for (const auto& input : inputs_) {
    for (const auto& [number, own] : input->names) {
      std::vector<Field> names = *own;
      for (const auto& [name, text] : PathTexts(files_[number], *own, context_.options))
        names.push_back({{}, name});
      visit(files_[number], names);
    }
  }
}

bound::Query Reader::Query(const std::vector<Field>& given, bool with_origin) {
  std::vector<bound::Query> queries;
  for (const auto& input : inputs_)
    std::ranges::move(input->Queries(given, with_origin), std::back_inserter(queries));
  return bound::UnionAll(std::move(queries));
}

}  // namespace bergy::ingest
