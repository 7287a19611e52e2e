#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace bergy {

// Names a column or a partition field for life, whatever its name and position.
enum class FieldId : int32_t {};

constexpr int32_t Number(FieldId id) { return static_cast<int32_t>(id); }
constexpr int32_t format_as(FieldId id) { return Number(id); }  // NOLINT: the name that fmt seeks

using SnapshotId = int64_t;
using Properties = std::map<std::string, std::string, std::less<>>;

inline constexpr int kNewestFormatVersion = 3;
inline constexpr int32_t kFirstPartitionFieldId = 1000;

// Ids that the spec reserves.
inline constexpr FieldId kFileId{2147483646};
inline constexpr FieldId kPositionId{2147483645};
inline constexpr FieldId kSpecIdId{2147483643};
inline constexpr FieldId kPartitionId{2147483642};
inline constexpr FieldId kDeletedFileId{2147483546};
inline constexpr FieldId kDeletedPositionId{2147483545};
inline constexpr FieldId kRowIdId{2147483540};
inline constexpr FieldId kLastUpdatedId{2147483539};

// The members of a JSON object that Bergy does not interpret, as JSON text by key. They are
// written back as they came, and play no part when their owners are compared.
struct Extras {
  std::map<std::string, std::string> members;
  bool operator==(const Extras& /*other*/) const { return true; }
};

}  // namespace bergy
