#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/evolve/view.h"

namespace bergy {

struct ViewState {
  std::string metadata_location;
  ViewMetadata metadata;
};

// What a Catalog that can hold views is besides. A view and a table cannot have one name. Changes
// throw kCommitUnknown if they may have been made.
class ViewCatalog {
 public:
  virtual ~ViewCatalog() = default;

  // These find none where the database or the server keeps no views.
  virtual std::vector<std::string> ListViews(const Namespace& space) = 0;
  virtual std::optional<ViewState> LoadView(const TableName& view) = 0;

  // The catalog supplies a missing location. Throws kAlreadyExists.
  virtual ViewState CreateView(const TableName& view, const ViewDefinition& definition) = 0;

  // Throws kStale if the view has another UUID, or another commit came first, and kNotFound.
  virtual ViewState UpdateView(const TableName& view, const std::string& uuid,
                               const ViewUpdates& updates) = 0;

  // Gives a name to a view that is stored already. Throws kAlreadyExists.
  virtual ViewState RegisterView(const TableName& view, const std::string& metadata_location) = 0;

  // Forgets the view, and leaves its files. Throws kNotFound.
  virtual void DropView(const TableName& view) = 0;

  virtual void RenameView(const TableName& from, const TableName& to) = 0;
};

// Throws kUnsupported for a kind of catalog that has no views.
ViewCatalog& ViewsOf(Catalog& catalog);

// These take any kind.
std::vector<std::string> ListViews(Catalog& catalog, const Namespace& space);
std::optional<ViewState> LoadView(Catalog& catalog, const TableName& view);

std::string FullName(const Catalog& catalog, const TableName& name);

}  // namespace bergy
