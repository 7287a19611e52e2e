#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "iceberg/spec/transform.h"
#include "iceberg/spec/type.h"

// Pieces of the SQL that Engine runs.
namespace bergy::engine_sql {

std::string Name(std::string_view name);
std::string String(std::string_view text);
std::string TypeName(const Type& type);
std::string LabelledType(std::string_view label);  // see duck/labelled_types.h
std::string Constant(const Literal& value, const Type& type);

// Spark's CAST and TRY_CAST, to a type that is named in the engine's SQL.
std::string Cast(std::string_view value, std::string_view type_name, bool try_cast = false);

// The cast that puts a value in a column. Its errors name the column. The fields of structs are
// matched by position, unless `by_name`.
std::string Store(std::string_view value, const Field& column, bool by_name = false);

// A value that orders, and groups, as the spec does the transform of `value`.
std::string SortKey(std::string_view value, const Type& type, const Transform& transform);

// A comment that ties the SQL after it to a byte offset in the user's text.
std::string Mark(size_t offset);
std::string_view WithoutMark(std::string_view sql);

// The offset in the last mark that starts at or before `position`.
std::optional<size_t> FindMark(std::string_view sql, size_t position);

}  // namespace bergy::engine_sql
