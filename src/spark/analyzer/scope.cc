#include "spark/analyzer/scope.h"

#include <algorithm>

#include "base/text.h"
#include "spark/plan/name.h"

namespace bergy::spark {

bool Attribute::IsUnder(std::span<const std::string> parts) const {
  return parts.size() <= qualifier.size() &&
         std::equal(parts.rbegin(), parts.rend(), qualifier.rbegin(), EqualsIgnoreCase);
}

std::string Attribute::FullName() const {
  plan::Name name{qualifier};
  name.parts.push_back(column.name);
  return name.ToString();
}

Scope::Scope(const std::vector<bound::Column>& columns, const std::vector<std::string>& qualifier) {
  for (const bound::Column& column : columns) Add({column, qualifier});
}

void Scope::Add(Attribute attribute) {
  by_name_[Lower(attribute.column.name)].push_back(all_.size());
  all_.push_back(std::move(attribute));
}

void Scope::Append(const Scope& other) {
  for (const Attribute& attribute : other.all_) Add(attribute);
}

void Scope::AllowNulls() {
  for (Attribute& attribute : all_) attribute.column.type.nullable = true;
}

std::vector<bound::Column> Scope::Shown() const {
  std::vector<bound::Column> columns;
  for (const Attribute& attribute : all_) {
    if (attribute.role == Attribute::Role::kShown) columns.push_back(attribute.column);
  }
  return columns;
}

Scope::Matches Scope::Find(std::span<const std::string> parts) const {
  for (const bool shown : {true, false}) {
    for (size_t length = parts.size(); length > 0; --length) {
      const auto named = by_name_.find(Lower(parts[length - 1]));
      if (named == by_name_.end()) continue;
      Matches matches{{}, length};
      for (const size_t place : named->second) {
        const Attribute& each = all_[place];
        const auto is_same = [&](const Attribute* other) {
          return other->column.id == each.column.id;
        };
        if (shown == (each.role == Attribute::Role::kShown) &&
            (length > 1 || each.role != Attribute::Role::kJoinKey) &&
            each.IsUnder(parts.first(length - 1)) && std::ranges::none_of(matches.found, is_same)) {
          matches.found.push_back(&each);
        }
      }
      if (!matches.found.empty()) return matches;
    }
  }
  return {};
}

}  // namespace bergy::spark
