#pragma once

#include "built_table.h"
#include "iceberg/codec/json.h"

namespace bergy {

// Table `t`, whose newest files can be changed in place, as no commit would change them.
class DoctoredTable : public BuiltTable {
 protected:
  static std::string Contents(const std::string& location) {
    return LocalFileIO()->ReadFile(location);
  }

  static void Overwrite(const std::string& location, std::string_view bytes) {
    LocalFileIO()->Delete(location);
    LocalFileIO()->Publish(location, bytes);
  }

  void EditMetadata(const std::function<void(Json&)>& edit) const {
    const std::string location = table().metadata_location;
    Json json = ParseJson(Contents(location));
    edit(json);
    Overwrite(location, Dump(json));
  }

  // The newest manifests of data come first, and those of deletes last.
  void EditList(const std::function<void(std::vector<ManifestFile>&)>& edit) const {
    const Table loaded = table();
    const Snapshot& head = *loaded.metadata->Head();
    std::vector<ManifestFile> manifests = ReadManifestList(loaded, &head);
    edit(manifests);
    Overwrite(head.manifest_list,
              EncodeManifestList(manifests, head, loaded.metadata->format_version));
  }

  // Of the first manifest with live files that the current snapshot wrote. Its list, and the
  // snapshot's totals, are made to agree.
  void EditEntries(const std::function<void(std::vector<ManifestEntry>&)>& edit) const {
    const Table loaded = table();
    EditList([&](std::vector<ManifestFile>& manifests) {
      ManifestFile& old = *std::ranges::find_if(manifests, [&](const ManifestFile& each) {
        return each.added_snapshot_id == loaded.metadata->Head()->id && each.live_files() > 0;
      });
      std::vector<ManifestEntry> entries;
      ReadManifest(loaded, old, std::nullopt, [&](ManifestEntry& e) { entries.push_back(e); });
      edit(entries);
      ManifestEncoder encoder(*loaded.metadata, old.spec_id, old.content, *old.added_snapshot_id);
      for (const ManifestEntry& entry : entries) encoder.Add(entry);
      auto [bytes, manifest] = encoder.Finish();
      Overwrite(old.path, bytes);
      manifest.path = old.path;
      manifest.sequence_number = old.sequence_number;
      manifest.first_row_id = old.first_row_id;
      old = manifest;
    });
    EditMetadata([](Json& json) {
      Json& summary = json["snapshots"].back()["summary"];
      summary = {{"operation", summary["operation"]}};
    });
  }

  void EditEntry(const std::function<void(ContentFile&)>& edit) const {
    EditEntries([&](std::vector<ManifestEntry>& entries) { edit(entries[0].file); });
  }
};

}  // namespace bergy
