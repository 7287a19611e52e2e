#include "iceberg/catalog/view_catalog.h"

#include "base/error.h"
#include "iceberg/evolve/layout_change.h"

namespace bergy {

ViewCatalog& ViewsOf(Catalog& catalog) {
  if (auto* views = dynamic_cast<ViewCatalog*>(&catalog)) return *views;
  throw Unsupported("catalog {} cannot store views: only SQL and REST catalogs can", catalog.name())
      .WithHint("use CREATE TEMPORARY VIEW, or a view in another catalog");
}

std::vector<std::string> ListViews(Catalog& catalog, const Namespace& space) {
  auto* views = dynamic_cast<ViewCatalog*>(&catalog);
  return views != nullptr ? views->ListViews(space) : std::vector<std::string>{};
}

std::optional<ViewState> LoadView(Catalog& catalog, const TableName& view) {
  auto* views = dynamic_cast<ViewCatalog*>(&catalog);
  return views != nullptr ? views->LoadView(view) : std::nullopt;
}

std::string FullName(const Catalog& catalog, const TableName& name) {
  return FullName(catalog, name.space) + '.' + QuoteName(name.name);
}

}  // namespace bergy
