#include <algorithm>

#include "base/overloaded.h"
#include "base/text.h"
#include "frontends/rest/review.h"
#include "frontends/rest/routes.h"
#include "iceberg/catalog/view_files.h"

namespace bergy::server {
namespace {

Refusal NoSuchView(const Call& call, const TableName& name) {
  return {404, "NoSuchViewException", "view {} does not exist", FullName(call.catalog, name)};
}

// It reads no metadata, so it works for a view that is damaged or lies outside the warehouse.
void RequireView(const Call& call, const TableName& name) {
  if (std::ranges::count(ViewsOf(call.catalog).ListViews(name.space), name.name) == 0) {
    throw NoSuchView(call, name);
  }
}

ViewState LoadExistingView(const Call& call) {
  std::optional<ViewState> view = LoadView(call.catalog, call.name);
  if (!view) throw NoSuchView(call, call.name);
  return std::move(*view);
}

TableName NewName(const Call& call, const std::string& name) {
  TableName view{call.name.space, name};
  ValidateName(view);
  RequireNamespace(call.catalog, view.space);
  return view;
}

void ReviewViewUpdates(const Call& call, const ViewUpdates& updates) {
  const Confinement& confinement = call.service.confinement;
  for (const ViewUpdate& update : updates) {
    std::visit(
        Overloaded{[&](const update::SetLocation& set) { confinement.Require(set.location); },
                   [&](const update::SetProperties& set) { confinement.Require(set.values); },
                   [](const update::AddSchema& add) { ReviewViewSchema(add.schema); },
                   [](const auto&) {}},
        update);
  }
}

// Another process may drop the view at any time.
template <typename Work>
void OnView(const Call& call, const TableName& name, const Work& work) {
  try {
    work(ViewsOf(call.catalog));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) throw NoSuchView(call, name);
    throw;
  }
}

}  // namespace

Reply CreateView(const Call& call) {
  auto [name, definition] = BodyOf<rest::CreateView>(call);
  const TableName view = NewName(call, name);
  if (definition.location.empty()) definition.location = DefaultLocation(call.catalog, view);
  ReviewViewUpdates(call, DefineView({}, definition));
  return Ok(ViewsOf(call.catalog).CreateView(view, definition));
}

Reply RegisterView(const Call& call) {
  const auto request = BodyOf<rest::RegisterTable>(call);
  const TableName view = NewName(call, request.name);
  const Confinement& confinement = call.service.confinement;
  const ViewState stored = BlamingClient(
      [&] { return ReadViewFile(*confinement.OpenStorage(), request.metadata_location); });
  confinement.Require(stored.metadata.location);
  confinement.Require(stored.metadata.properties);
  return Ok(ViewsOf(call.catalog).RegisterView(view, request.metadata_location));
}

Reply GetView(const Call& call) { return Ok(LoadExistingView(call)); }

Reply ViewExists(const Call& call) {
  RequireView(call, call.name);
  return {};
}

Reply UpdateView(const Call& call) {
  const auto commit = BodyOf<rest::CommitView>(call);
  if (commit.view != TableName{} && commit.view != call.name) {
    throw Invalid("the path names view {}, but the body names {}",
                  FullName(call.catalog, call.name), FullName(call.catalog, commit.view));
  }
  ReviewViewUpdates(call, commit.updates);
  return Retry({}, [&](Try& attempt) {
    const std::string uuid = LoadExistingView(call).metadata.uuid;
    for (const std::string& required : commit.uuids) {
      if (EqualsIgnoreCase(required, uuid)) continue;
      throw Error(ErrorCode::kStale, "the view's UUID is {}, not {}", uuid, required);
    }
    RepeatIfOvertaken(attempt);
    return Ok(ViewsOf(call.catalog).UpdateView(call.name, uuid, commit.updates));
  });
}

Reply DropView(const Call& call) {
  OnView(call, call.name, [&](ViewCatalog& views) { views.DropView(call.name); });
  return {};
}

Reply RenameView(const Call& call) {
  const auto request = BodyOf<rest::RenameTable>(call);
  ValidateName(request.from);
  ValidateName(request.to);
  RequireView(call, request.from);
  RequireNamespace(call.catalog, request.to.space);
  OnView(call, request.from,
         [&](ViewCatalog& views) { views.RenameView(request.from, request.to); });
  return {};
}

}  // namespace bergy::server
