#include "ingest/columns.h"

#include <unicode/normalizer2.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "base/decimal_text.h"
#include "base/error.h"
#include "base/text.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy::ingest {
namespace {

using enum Type::Kind;

ColumnName Below(ColumnName parent, const std::string& name) {
  parent.push_back(name);
  return parent;
}

bool IsZoned(const Type& type) { return type.kind == kTimestampTz || type.kind == kTimestampTzNs; }
bool IsLocal(const Type& type) { return type.kind == kTimestamp || type.kind == kTimestampNs; }

// The type that best holds the values of both. Each value is still checked against it.
Type Wider(const Type& a, const Type& b) {
  const auto is_exact = [](const Type& type) {
    return type.kind == kInt || type.kind == kLong || type.kind == kDecimal;
  };
  if (a == b || b.kind == kUnknown || CanPromote(b, a, 3)) return a;
  if (a.kind == kUnknown || CanPromote(a, b, 3)) return b;
  if (is_exact(a) && is_exact(b)) return DecimalType(kMostDigits, std::max(a.scale, b.scale));
  if ((is_exact(a) || a.is_floating()) && (is_exact(b) || b.is_floating())) return {kDouble};
  return b.kind == kString || ((IsZoned(a) || IsLocal(a)) && b.needs_v3()) ? b : a;
}

// Gives a type to what has had only NULLs, and to what the table's version lacks. Storing a value
// checks that this drops no digit.
void Settle(std::vector<Field>& fields, const std::vector<Field>& fixed, int format_version) {
  for (size_t i = 0; i < fields.size(); ++i) {
    Type& type = fields[i].type;
    Settle(type.fields, i < fixed.size() ? fixed[i].type.fields : std::vector<Field>(),
           format_version);
    if (i < fixed.size()) continue;
    if (type.kind == kUnknown) type.kind = kString;
    if (format_version >= 3) continue;
    if (type.kind == kTimestampNs) type.kind = kTimestamp;
    if (type.kind == kTimestampTzNs) type.kind = kTimestampTz;
  }
}

void FindAdditions(const std::vector<Field>& fields, const std::vector<Field>& old,
                   const ColumnName& parent, std::vector<column::Add>& additions) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (i < old.size()) {
      FindAdditions(fields[i].type.fields, old[i].type.fields, Below(parent, fields[i].name),
                    additions);
    } else {
      additions.push_back({parent, fields[i]});
    }
  }
}

}  // namespace

std::string Folded(std::string_view name) {
  if (std::ranges::none_of(name, [](char c) { return (c & 0x80) != 0; })) return Lower(name);
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString text = icu::UnicodeString::fromUTF8(name).foldCase();
  if (const icu::Normalizer2* composer = icu::Normalizer2::getNFCInstance(status))
    text = composer->normalize(text, status);
  std::string folded;
  return text.toUTF8String(folded);
}

const Field* FindNamed(const std::vector<Field>& fields, std::string_view name) {
  if (const Field* field = FindChild(fields, name)) return field;
  const auto found = std::ranges::find(fields, Folded(name),
                                       [](const Field& field) { return Folded(field.name); });
  return found == fields.end() ? nullptr : &*found;
}

std::string DottedName(const column::Add& addition) {
  return Join(Below(addition.parent, addition.field.name), ".");
}

Columns::Columns(std::vector<Field> existing, const std::vector<Field>& declared)
    : existing_(std::move(existing)), fixed_(existing_) {
  RequireDistinctNames(declared);
  for (const Field& field : declared) {
    const Field* old = FindNamed(existing_, field.name);
    if (old == nullptr) {
      fixed_.push_back(field);
    } else if (SqlTypeName(old->type) != SqlTypeName(field.type)) {
      throw Invalid("--types gives column {} type {}, but the table has it as {}", field.name,
                    SqlTypeName(field.type), SqlTypeName(old->type));
    }
  }
  all_ = fixed_;
}

void Columns::Extend(std::vector<Field>& fields, const std::vector<Field>& fixed,
                     const std::vector<Field>& found, const ColumnName& parent,
                     const std::string& file) {
  for (const Field& field : found) {
    const Field* namesake = FindNamed(fields, field.name);
    const size_t index = namesake != nullptr ? namesake - fields.data() : fields.size();
    if (namesake == nullptr) fields.push_back(field);
    Type& type = fields[index].type;
    const ColumnName name = Below(parent, fields[index].name);
    if (namesake == nullptr || index >= existing_.size()) first_files_.try_emplace(name, file);
    const bool is_fixed = index < fixed.size();
    if (type.is_nested() && type.kind == field.type.kind) {
      Extend(type.fields, is_fixed ? fixed[index].type.fields : std::vector<Field>(),
             field.type.fields, name, file);
    } else if (!is_fixed) {
      // A cast between the two would depend on the session's zone.
      if (IsZoned(type) ? IsLocal(field.type) : IsLocal(type) && IsZoned(field.type)) {
        throw Invalid("column {} has type {}, but {} has it as {}", Join(name, "."),
                      SqlTypeName(field.type), first_files_.at(name), SqlTypeName(type))
            .WithHint("choose one with --types");
      }
      type = Wider(type, field.type);
    }
  }
}

void Columns::Add(const std::vector<Field>& found, const std::string& file) {
  Extend(all_, fixed_, found, {}, file);
  for (const Field& field : found)
    arrival_.try_emplace(FindNamed(all_, field.name)->name, arrival_.size());
}

void Columns::Finish(int format_version) {
  Settle(all_, fixed_, format_version);
  const auto added = all_.begin() + std::ssize(existing_);
  for (auto field = added; field != all_.end(); ++field) {
    if (arrival_.contains(field->name)) continue;
    std::vector<std::string> names;
    for (const auto& [name, order] : arrival_) names.push_back(name);
    throw NotFound("--types names column {}, which no file has", field->name)
        .WithHint(Suggestion(field->name, names));
  }
  std::ranges::sort(added, all_.end(), {},
                    [&](const Field& field) { return arrival_.at(field.name); });
}

std::vector<Field> Columns::Given() const {
  std::vector<Field> given = all_;
  std::erase_if(given, [&](const Field& field) { return !arrival_.contains(field.name); });
  return given;
}

std::vector<column::Add> Columns::Additions() const {
  std::vector<column::Add> additions;
  FindAdditions(all_, existing_, {}, additions);
  return additions;
}

const std::string& Columns::FileWith(const column::Add& addition) const {
  return first_files_.at(Below(addition.parent, addition.field.name));
}

}  // namespace bergy::ingest
