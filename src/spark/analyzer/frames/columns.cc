// Adding, dropping and renaming columns.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "spark/analyzer/frames/steps.h"

namespace bergy::spark::frames {

Resolved Apply(Analyzer& analyzer, const plan::WithColumns& step, Resolved input) {
  const auto key_of = [](const Expression& item) {
    return Lower(item.If<plan::Alias>()->names[0]);
  };
  std::map<std::string, const Expression*> given;
  for (const Expression& item : step.items) {
    if (!given.emplace(key_of(item), &item).second)
      throw Invalid("column {} is given twice", key_of(item)).As("COLUMN_ALREADY_EXISTS");
  }
  Expressions items = AllColumns(input.scope);
  std::set<std::string> replaced;
  for (Expression& item : items) {
    const auto found = given.find(Lower(Of(item).name));
    if (found == given.end()) continue;
    replaced.insert(found->first);
    item = *found->second;
  }
  std::ranges::copy_if(step.items, std::back_inserter(items),
                       [&](const Expression& item) { return !replaced.contains(key_of(item)); });
  return Select(analyzer, std::move(input), std::move(items));
}

Resolved Apply(Analyzer& analyzer, const plan::DropColumns& step, Resolved input) {
  std::set<std::string> names;
  for (const std::string& name : step.names) names.insert(Lower(name));
  std::set<bound::ColumnId> dropped;
  for (const Expression& column : step.columns) {
    try {
      for (const Expression& each : Chosen(analyzer, {column}, input.scope)) {
        if (const auto* own = Of(each).value->If<bound::Reference>()) dropped.insert(own->id);
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
    }
  }
  Expressions items;
  for (const bound::Column& column : input.scope.Shown()) {
    if (!dropped.contains(column.id) && !names.contains(Lower(column.name)))
      items.push_back(Known(column));
  }
  return Select(analyzer, std::move(input), std::move(items));
}

Resolved Apply(Analyzer& analyzer, const plan::RenameColumns& step, Resolved input) {
  Expressions items = AllColumns(input.scope);
  for (Expression& item : items) {
    std::string name = Of(item).name;
    for (const auto& [old, now] : step.renames) name = EqualsIgnoreCase(name, old) ? now : name;
    if (name != Of(item).name) item = plan::Aliased(std::move(item), std::move(name));
  }
  return Select(analyzer, std::move(input), std::move(items));
}

}  // namespace bergy::spark::frames
