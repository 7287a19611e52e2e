#include "iceberg/catalog/rest/rest_catalog.h"

#include <algorithm>
#include <set>

#include "iceberg/catalog/rest/rest_access.h"
#include "iceberg/catalog/rest/rest_commits.h"
#include "iceberg/catalog/rest/rest_namespaces.h"
#include "iceberg/evolve/safeguards.h"

namespace bergy::rest {
namespace {

constexpr Route kListTables{"GET", "namespaces/{namespace}/tables"};
constexpr Route kCreateTable{"POST", "namespaces/{namespace}/tables"};
constexpr Route kUpdateTable{"POST", "namespaces/{namespace}/tables/{table}"};
constexpr Route kDropTable{"DELETE", "namespaces/{namespace}/tables/{table}"};
constexpr Route kRegisterTable{"POST", "namespaces/{namespace}/register"};
constexpr Route kRenameTable{"POST", "tables/rename"};
constexpr Route kCommitTables{"POST", "transactions/commit"};
constexpr Route kListViews{"GET", "namespaces/{namespace}/views"};
constexpr Route kCreateView{"POST", "namespaces/{namespace}/views"};
constexpr Route kLoadView{"GET", "namespaces/{namespace}/views/{view}"};
constexpr Route kUpdateView{"POST", "namespaces/{namespace}/views/{view}"};
constexpr Route kDropView{"DELETE", "namespaces/{namespace}/views/{view}"};
constexpr Route kRegisterView{"POST", "namespaces/{namespace}/register-view"};
constexpr Route kRenameView{"POST", "views/rename"};

bool HasSnapshotOf(const TableMetadata& table, const Updates& updates) {
  return std::ranges::any_of(updates, [&](const Update& update) {
    const auto* add = std::get_if<update::AddSnapshot>(&update);
    return add != nullptr && table.FindSnapshot(add->snapshot.id) != nullptr;
  });
}

// A reply that holds a table or a view is about a stored one only if it says where that is.
constexpr auto kIsStored = [](const auto& state) { return !state.metadata_location.empty(); };

class RestCatalog final : public RestNamespaces, public ViewCatalog {
 public:
  RestCatalog(std::string name, const Properties& properties,
              const std::shared_ptr<FileIO>& host_io, const std::function<void()>& check_cancelled)
      : RestNamespaces(std::move(name), properties, check_cancelled),
        configured_(properties),
        access_(shared_client(), host_io, check_cancelled) {}

  std::vector<std::string> ListTables(const Namespace& space) override {
    return ListNames(kListTables, space, "list the tables of ");
  }

  TableState LoadTable(const TableName& table) override {
    if (!CanSpell(table)) return Blank();
    const Reply reply = client().Send({kLoadTable, table});
    if (SaysMissing(reply)) return Blank();
    // A name such as db.t.snapshots is tried as a table's first, and not every server has nested
    // namespaces, or admits to what is missing.
    if ((reply.Is(400) || reply.Is(403)) && table.space.size() > 1) {
      const TableName outer{{table.space.begin(), table.space.end() - 1}, table.space.back()};
      if (client().Send({kLoadTable, outer}).ok()) return Blank();
    }
    return StateOf(client().Read<LoadedTable>(reply, "load " + Spell(table)), table);
  }

  // Even a table with no rows is staged if it can be, since its UUID then shows whose commit made
  // it.
  StagedTable StageTable(const TableName& table, Updates definition) override {
    RequireSpellable(table);
    RequireNewName(table.space, table.name);
    CreateTable request = CreateRequest(table.name, definition, client().properties());
    request.stage = true;
    const Reply reply = client().Send(
        {.route = kCreateTable, .target = table, .body = Encode(request), .harmless = true});
    if (reply.Is(400) || reply.Is(406) || reply.Is(501)) {
      std::erase_if(definition, [](const Update& update) {
        return std::holds_alternative<update::AssignUuid>(update);
      });
      return {std::move(definition), nullptr, reply.failure};
    }
    if (reply.Is(404)) throw Missing(Spell(table.space));
    if (reply.Is(409)) throw NameTaken(table);
    const std::string action = "create " + Spell(table);
    const TableState staged = StateOf(client().Read<LoadedTable>(reply, action), table);
    return {Within("cannot " + action, [&] { return StagedUpdates(request, *staged.metadata); }),
            staged.io};
  }

  std::vector<TableState> Commit(const std::vector<TableCommit>& commits) override {
    if (commits.empty()) return {};
    const Call call = CommitCall(commits);
    const std::string action = "commit to " + Spell(commits[0].table);
    const bool is_single = commits.size() == 1;
    Reply reply = is_single ? client().Send(call) : client().SendFor204(call);
    auto loaded = is_single ? Client::Proof<LoadedTable>(reply, kIsStored) : std::nullopt;
    if (!reply.ok()) ThrowRefusal(commits, reply, action);
    try {
      std::vector<TableState> states;
      states.reserve(commits.size());
      for (const TableCommit& commit : commits) {
        const std::shared_ptr<FileIO> io = access_.Find(commit.table).io;
        if (loaded && io) {
          states.push_back({loaded->metadata_location, loaded->metadata, io});
        } else if (states.emplace_back(LoadTable(commit.table)).metadata->is_blank()) {
          throw Missing(Spell(commit.table));
        }
      }
      return states;
    } catch (const Error& error) {
      throw Error(ErrorCode::kCommitUnknown, "the server took the commit, but then: {}",
                  error.what());
    }
  }

  bool may_repeat_commits() const override { return true; }

  TableState RegisterTable(const TableName& table, const std::string& location) override {
    RequireSpellable(table);
    const std::string action = "register " + Spell(table);
    Reply reply =
        client().Send({kRegisterTable, table, Encode(rest::RegisterTable{table.name, location})});
    if (reply.Is(409)) throw NameTaken(table);
    if (const auto made = Client::Proof<LoadedTable>(reply, kIsStored))
      return StateOf(*made, table);
    TableState state;
    client().Settle(reply, action,
                    [&] { return (state = LoadTable(table)).metadata_location == location; });
    return state;
  }

  void DropTable(const TableName& table) override { Drop(table, false); }
  bool DropWithFiles(const TableName& table) override { return Drop(table, true); }

  void RenameTable(const TableName& from, const TableName& to) override {
    Rename(kRenameTable, "table", from, to, [&](const TableName& table) {
      const TableState state = LoadTable(table);
      return state.metadata->is_blank() ? std::nullopt : std::optional(state.metadata->uuid);
    });
  }

  std::vector<std::string> ListViews(const Namespace& space) override {
    if (!client().Offers(kListViews)) return {};
    return ListNames(kListViews, space, "list the views of ");
  }

  std::optional<ViewState> LoadView(const TableName& view) override {
    if (!client().Offers(kLoadView) || !CanSpell(view)) return std::nullopt;
    const Reply reply = client().Send({kLoadView, view});
    // A server with only one level of namespaces may refuse the question.
    if (SaysMissing(reply) || (reply.Is(400) && view.space.size() > 1)) return std::nullopt;
    return client().Read<ViewState>(reply, "load " + Spell(view, "view"));
  }

  ViewState CreateView(const TableName& view, const ViewDefinition& definition) override {
    RequireSpellable(view);
    RequireNewName(view.space, view.name);
    const Call call{kCreateView, view, Encode(rest::CreateView{view.name, definition})};
    return AddView(call, [&](const ViewState& found) {
      return found.metadata.version().representations == definition.version.representations;
    });
  }

  ViewState UpdateView(const TableName& view, const std::string& uuid,
                       const ViewUpdates& updates) override {
    Reply reply = client().Send({kUpdateView, view, Encode(CommitView{view, {uuid}, updates})});
    if (reply.Is(404)) throw Missing(Spell(view, "view"));
    if (reply.Is(409)) throw Error(ErrorCode::kStale, "{}", reply.failure);
    if (auto state = Client::Proof<ViewState>(reply, kIsStored)) return *std::move(state);
    throw client().Failed(reply, "alter " + Spell(view, "view"));
  }

  ViewState RegisterView(const TableName& view, const std::string& location) override {
    RequireSpellable(view);
    return AddView({kRegisterView, view, Encode(rest::RegisterTable{view.name, location})},
                   [&](const ViewState& found) { return found.metadata_location == location; });
  }

  void DropView(const TableName& view) override {
    const Reply reply = client().SendFor204({kDropView, view});
    if (reply.Is(404)) throw Missing(Spell(view, "view"));
    SettleDrop(reply, Spell(view, "view"), [&] { return !LoadView(view); });
  }

  void RenameView(const TableName& from, const TableName& to) override {
    Rename(kRenameView, "view", from, to, [&](const TableName& view) {
      const std::optional<ViewState> state = LoadView(view);
      return state ? std::optional(state->metadata.uuid) : std::nullopt;
    });
  }

 private:
  using RestNamespaces::RequireSpellable;

  bool CanSpell(const TableName& name) const {
    return client().CanSpell(name.space) && Client::CanSpell(name.name);
  }

  // That type is for a metadata file that is lost.
  static bool SaysMissing(const Reply& reply) {
    return reply.Is(404) && reply.type != "NotFoundException";
  }

  // Tables and views share their names, so the server is asked which has this one.
  Error NameTaken(const TableName& name) {
    try {
      if (!LoadView(name)) return Taken(Spell(name));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      return Taken(FullName(*this, name));
    }
    return {ErrorCode::kAlreadyExists, "a view is already named {}", FullName(*this, name)};
  }

  void RequireSpellable(const TableName& table) const {
    RequireSpellable(table.space);
    if (!Client::CanSpell(table.name)) throw Invalid("{} cannot be named in a URL", Spell(table));
  }

  TableState Blank() const {
    return {"", std::make_shared<const TableMetadata>(), access_.own_io()};
  }

  TableState StateOf(const LoadedTable& loaded, const TableName& table) {
    return Within("cannot use " + Spell(table), [&] {
      Properties storage = configured_;
      for (const Properties* more : {&loaded.config, &client().properties()})
        storage.insert(more->begin(), more->end());
      RequireStandardStorage(storage);
      return TableState{loaded.metadata_location, loaded.metadata, access_.Note(table, loaded).io};
    });
  }

  void Rename(const Route& route, const std::string& noun, const TableName& from,
              const TableName& to,
              const std::function<std::optional<std::string>(const TableName&)>& uuid_of) {
    RequireSpellable(to);
    const std::optional<std::string> uuid = uuid_of(from);
    if (!uuid) throw Missing(Spell(from, noun));
    const Reply reply = client().SendFor204({route, {}, Encode(rest::RenameTable{from, to})});
    const auto is_done = [&] { return from != to && uuid_of(to) == uuid && !uuid_of(from); };
    // Those are also the answers to a request that came twice.
    if ((reply.Is(404) || reply.Is(409)) && is_done()) return;
    if (reply.Is(409)) throw NameTaken(to);
    if (reply.Is(404) && reply.type == "NoSuchNamespaceException") throw Missing(Spell(to.space));
    client().Settle(reply, "rename " + Spell(from, noun), is_done);
  }

  // `is_ours` is asked about the view that is there when the reply leaves the outcome in doubt.
  ViewState AddView(const Call& call, const std::function<bool(const ViewState&)>& is_ours) {
    const std::string action = "create " + Spell(call.target, "view");
    Reply reply = client().Send(call);
    if (reply.Is(409)) throw NameTaken(call.target);
    if (reply.Is(404) && reply.type == "NoSuchNamespaceException")
      throw Missing(Spell(call.target.space));
    std::optional<ViewState> found = Client::Proof<ViewState>(reply, kIsStored);
    client().Settle(reply, action,
                    [&] { return (found = LoadView(call.target)) && is_ours(*found); });
    return std::move(*found);
  }

  std::vector<std::string> ListNames(const Route& route, const Namespace& space,
                                     const std::string& action) {
    if (!client().CanSpell(space)) return {};
    std::set<std::string> names;
    for (TableName& each : ListAll<TablePage>({route, {space}}, action + Spell(space))) {
      names.insert(std::move(each.name));
    }
    return {names.begin(), names.end()};
  }

  bool Drop(const TableName& table, bool purge) {
    const Reply reply = client().SendFor204(
        {kDropTable, table, "", {{"purgeRequested", purge ? "true" : "false"}}});
    if (reply.Is(404)) throw Missing(Spell(table));
    if (purge && (reply.Is(406) || reply.Is(501))) return false;
    SettleDrop(reply, Spell(table), [&] { return LoadTable(table).metadata->is_blank(); });
    if (purge && !reply.ok() && !IsBareSuccess(reply) && reply.status != 0) {
      throw Error(ErrorCode::kIo, "{} was dropped, but its files may remain: {}", Spell(table),
                  reply.failure);
    }
    return true;
  }

  Call CommitCall(const std::vector<TableCommit>& commits) {
    const auto& [table, requirements, updates] = commits[0];
    // StageTable leaves out the UUID of a table that the server would not stage.
    if (commits.size() == 1 && Has<require::Absent>(requirements) &&
        !Has<update::AssignUuid>(updates) && !Has<update::AddSnapshot>(updates)) {
      return {kCreateTable, table,
              Encode(CreateRequest(table.name, updates, client().properties()))};
    }
    CommitTables request;
    for (const TableCommit& commit : commits) {
      RequireSpellable(commit.table);
      const TableState current = DependsOnState(commit) ? LoadTable(commit.table) : Blank();
      request.commits.push_back(Portable(commit, *current.metadata));
    }
    if (commits.size() > 1) return {kCommitTables, {}, Encode(request)};
    return {kUpdateTable, table, Encode(request.commits[0]), {}, access_.Find(table).token};
  }

  // Servers differ in how they refuse what an old state, or a request that came twice, brought
  // about. Only kStale makes the caller try again.
  [[noreturn]] void ThrowRefusal(const std::vector<TableCommit>& commits, const Reply& reply,
                                 const std::string& action) {
    if (reply.Is(501) && commits.size() > 1) {
      throw client().Failed(reply, action).WithHint("change one table in each transaction");
    }
    if (reply.in_doubt || !(reply.Is(400) || reply.Is(404) || reply.Is(409) || reply.Is(422))) {
      throw client().Failed(reply, action);
    }
    const auto stale = [&] { return Error(ErrorCode::kStale, "{}", reply.failure); };
    if (reply.Is(409) && reply.type != "AlreadyExistsException") throw stale();
    for (const auto& [table, requirements, updates] : commits) {
      TableState current;
      try {
        current = LoadTable(table);
      } catch (const Error& error) {
        throw Error(ErrorCode::kCommitUnknown, "{}, and then: {}", reply.failure, error.what());
      }
      if (HasSnapshotOf(*current.metadata, updates)) throw stale();
      Check(requirements, *current.metadata);
      Apply(*current.metadata, updates);
      if (reply.Is(409) && LoadView(table)) throw NameTaken(table);
    }
    throw client().Failed(reply, action);
  }

  const Properties configured_;  // by the user, without what the server adds
  AccessCache access_;
};

}  // namespace
}  // namespace bergy::rest

namespace bergy {

std::shared_ptr<Catalog> OpenRestCatalog(std::string name, const Properties& properties,
                                         const std::shared_ptr<FileIO>& host_io,
                                         const std::function<void()>& check_cancelled) {
  return std::make_shared<rest::RestCatalog>(std::move(name), properties, host_io, check_cancelled);
}

}  // namespace bergy
