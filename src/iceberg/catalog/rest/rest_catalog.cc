#include "iceberg/catalog/rest/rest_catalog.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "iceberg/catalog/rest/rest_access.h"
#include "iceberg/catalog/rest/rest_commits.h"
#include "iceberg/evolve/safeguards.h"

namespace bergy::rest {
namespace {

constexpr Route kListNamespaces{"GET", "namespaces"};
constexpr Route kCreateNamespace{"POST", "namespaces"};
constexpr Route kLoadNamespace{"GET", "namespaces/{namespace}"};
constexpr Route kDropNamespace{"DELETE", "namespaces/{namespace}"};
constexpr Route kUpdateNamespace{"POST", "namespaces/{namespace}/properties"};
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

class RestCatalog final : public Catalog, public ViewCatalog {
 public:
  RestCatalog(std::string name, const Properties& properties,
              const std::shared_ptr<FileIO>& host_io, const std::function<void()>& check_cancelled)
      : name_(std::move(name)),
        configured_(properties),
        client_(std::make_shared<Client>(name_, properties, check_cancelled)),
        access_(client_, host_io, check_cancelled) {}

  const std::string& name() const override { return name_; }

  std::vector<Namespace> ListNamespaces(const Namespace& parent) override {
    Call call{kListNamespaces};
    if (!parent.empty()) {
      if (!client_->CanSpell(parent)) return {};
      call.query["parent"] = Join(parent, client_->settings().separator);
    }
    std::set<Namespace> children;
    for (Namespace& space : ListAll<NamespacePage>(call, "list " + FullName(*this, parent))) {
      // A server with only one level may pass over `parent`, and CASCADE must not drop the others.
      if (space.size() > parent.size() && std::equal(parent.begin(), parent.end(), space.begin())) {
        space.resize(parent.size() + 1);
        children.insert(std::move(space));
      }
    }
    return {children.begin(), children.end()};
  }

  std::optional<Properties> LoadNamespace(const Namespace& space) override {
    if (!client_->CanSpell(space)) return std::nullopt;
    const Reply reply = client_->Send({kLoadNamespace, {space}});
    if (reply.Is(404)) return std::nullopt;
    return client_->Read<NamespaceInfo>(reply, "load " + Spell(space)).properties;
  }

  void CreateNamespace(const Namespace& space, const Properties& properties) override {
    RequireNewName(space);
    Reply reply = client_->Send({kCreateNamespace, {}, Encode(NamespaceInfo{space, properties})});
    if (reply.Is(409)) throw Taken(Spell(space));
    const auto made = Client::Proof<NamespaceInfo>(reply, [&](const NamespaceInfo& info) {
      return std::ranges::equal(info.space, space, EqualsIgnoreCase);
    });
    client_->Settle(reply, "create " + Spell(space), [&] { return Holds(space, properties, {}); });
    // The spec lets a server pass over properties, and not every reply repeats them.
    const auto has_keys = [&](const Properties& stored) {
      return std::ranges::includes(stored | std::views::keys, properties | std::views::keys);
    };
    if (!made || has_keys(made->properties) ||
        has_keys(LoadNamespace(space).value_or(Properties{})))
      return;
    throw Unsupported("{} was created, but the server did not keep its properties", Spell(space));
  }

  void UpdateNamespace(const Namespace& space, const Properties& set,
                       const std::vector<std::string>& remove) override {
    // The spec refuses a key that is in both, or that is removed twice.
    std::set<std::string> gone(remove.begin(), remove.end());
    for (const auto& [key, value] : set) gone.erase(key);
    const NamespaceChange change{set, {gone.begin(), gone.end()}};
    Reply reply = client_->Send({kUpdateNamespace, {space}, Encode(change)});
    if (reply.Is(404)) throw Missing(Spell(space));
    Client::Proof<NamespaceChanged>(reply, [&](const NamespaceChanged& result) {
      return result.updated.size() >= set.size() &&
             result.removed.size() + result.missing.size() >= gone.size();
    });
    client_->Settle(reply, "alter " + Spell(space),
                    [&] { return Holds(space, set, change.remove); });
  }

  void DropNamespace(const Namespace& space) override {
    // Not every server counts namespaces among what one holds.
    if (client_->Offers(kListNamespaces) && HasChildren(space)) throw NotEmpty(space);
    const Reply reply = client_->SendFor204({kDropNamespace, {space}});
    if (reply.Is(404)) throw Missing(Spell(space));
    if (reply.Is(409) || reply.type == "NamespaceNotEmptyException") throw NotEmpty(space);
    SettleDrop(reply, Spell(space), [&] { return !LoadNamespace(space); });
  }

  std::vector<std::string> ListTables(const Namespace& space) override {
    return ListNames(kListTables, space, "list the tables of ");
  }

  TableState LoadTable(const TableName& table) override {
    if (!CanSpell(table)) return Blank();
    const Reply reply = client_->Send({kLoadTable, table});
    if (SaysMissing(reply)) return Blank();
    // A name such as db.t.snapshots is tried as a table's first, and not every server has nested
    // namespaces, or admits to what is missing.
    if ((reply.Is(400) || reply.Is(403)) && table.space.size() > 1) {
      const TableName outer{{table.space.begin(), table.space.end() - 1}, table.space.back()};
      if (client_->Send({kLoadTable, outer}).ok()) return Blank();
    }
    return StateOf(client_->Read<LoadedTable>(reply, "load " + Spell(table)), table);
  }

  std::string NamespaceLocation(const Namespace& space) override {
    return FirstOf(LoadNamespace(space).value_or(Properties{}), {"location"});
  }

  // Even a table with no rows is staged if it can be, since its UUID then shows whose commit made
  // it.
  StagedTable StageTable(const TableName& table, Updates definition) override {
    RequireSpellable(table);
    RequireNewName(table.space, table.name);
    CreateTable request = CreateRequest(table.name, definition, client_->properties());
    request.stage = true;
    const Reply reply = client_->Send(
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
    const TableState staged = StateOf(client_->Read<LoadedTable>(reply, action), table);
    return {Within("cannot " + action, [&] { return StagedUpdates(request, *staged.metadata); }),
            staged.io};
  }

  std::vector<TableState> Commit(const std::vector<TableCommit>& commits) override {
    if (commits.empty()) return {};
    const Call call = CommitCall(commits);
    const std::string action = "commit to " + Spell(commits[0].table);
    const bool is_single = commits.size() == 1;
    Reply reply = is_single ? client_->Send(call) : client_->SendFor204(call);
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
        client_->Send({kRegisterTable, table, Encode(rest::RegisterTable{table.name, location})});
    if (reply.Is(409)) throw NameTaken(table);
    if (const auto made = Client::Proof<LoadedTable>(reply, kIsStored))
      return StateOf(*made, table);
    TableState state;
    client_->Settle(reply, action,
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
    if (!client_->Offers(kListViews)) return {};
    return ListNames(kListViews, space, "list the views of ");
  }

  std::optional<ViewState> LoadView(const TableName& view) override {
    if (!client_->Offers(kLoadView) || !CanSpell(view)) return std::nullopt;
    const Reply reply = client_->Send({kLoadView, view});
    // A server with only one level of namespaces may refuse the question.
    if (SaysMissing(reply) || (reply.Is(400) && view.space.size() > 1)) return std::nullopt;
    return client_->Read<ViewState>(reply, "load " + Spell(view, "view"));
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
    Reply reply = client_->Send({kUpdateView, view, Encode(CommitView{view, {uuid}, updates})});
    if (reply.Is(404)) throw Missing(Spell(view, "view"));
    if (reply.Is(409)) throw Error(ErrorCode::kStale, "{}", reply.failure);
    if (auto state = Client::Proof<ViewState>(reply, kIsStored)) return *std::move(state);
    throw client_->Failed(reply, "alter " + Spell(view, "view"));
  }

  ViewState RegisterView(const TableName& view, const std::string& location) override {
    RequireSpellable(view);
    return AddView({kRegisterView, view, Encode(rest::RegisterTable{view.name, location})},
                   [&](const ViewState& found) { return found.metadata_location == location; });
  }

  void DropView(const TableName& view) override {
    const Reply reply = client_->SendFor204({kDropView, view});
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
  std::string Spell(const Namespace& space) const { return "namespace " + FullName(*this, space); }

  std::string Spell(const TableName& name, const std::string& noun = "table") const {
    return noun + ' ' + FullName(*this, name);
  }

  bool CanSpell(const TableName& name) const {
    return client_->CanSpell(name.space) && Client::CanSpell(name.name);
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

  static Error Missing(const std::string& what) { return NotFound("{} does not exist", what); }

  static Error Taken(const std::string& what) {
    return {ErrorCode::kAlreadyExists, "{} already exists", what};
  }

  Error NotEmpty(const Namespace& space) const { return Invalid("{} is not empty", Spell(space)); }

  void RequireSpellable(const Namespace& space) const {
    if (client_->CanSpell(space)) return;
    throw Invalid(
        "{} cannot be named in a URL: a level is empty, . or .., or holds the separator {}",
        Spell(space), JsonString(client_->settings().separator));
  }

  void RequireSpellable(const TableName& table) const {
    RequireSpellable(table.space);
    if (!Client::CanSpell(table.name)) throw Invalid("{} cannot be named in a URL", Spell(table));
  }

  // Java's server makes a table's folder of its names as they are.
  void RequireNewName(const Namespace& space, const std::string& table = "") const {
    RequireSpellable(space);
    const std::string path = fmt::format("/{}/{}/", Join(space, "/"), table);
    if (path.find("/../") == std::string::npos && path.find("/./") == std::string::npos) return;
    throw Invalid("{} cannot be named so: the server could take . or .. for a folder",
                  table.empty() ? Spell(space) : Spell(TableName{space, table}));
  }

  TableState Blank() const {
    return {"", std::make_shared<const TableMetadata>(), access_.own_io()};
  }

  TableState StateOf(const LoadedTable& loaded, const TableName& table) {
    return Within("cannot use " + Spell(table), [&] {
      Properties storage = configured_;
      for (const Properties* more : {&loaded.config, &client_->properties()})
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
    const Reply reply = client_->SendFor204({route, {}, Encode(rest::RenameTable{from, to})});
    const auto is_done = [&] { return from != to && uuid_of(to) == uuid && !uuid_of(from); };
    // Those are also the answers to a request that came twice.
    if ((reply.Is(404) || reply.Is(409)) && is_done()) return;
    if (reply.Is(409)) throw NameTaken(to);
    if (reply.Is(404) && reply.type == "NoSuchNamespaceException") throw Missing(Spell(to.space));
    client_->Settle(reply, "rename " + Spell(from, noun), is_done);
  }

  // `is_ours` is asked about the view that is there when the reply leaves the outcome in doubt.
  ViewState AddView(const Call& call, const std::function<bool(const ViewState&)>& is_ours) {
    const std::string action = "create " + Spell(call.target, "view");
    Reply reply = client_->Send(call);
    if (reply.Is(409)) throw NameTaken(call.target);
    if (reply.Is(404) && reply.type == "NoSuchNamespaceException")
      throw Missing(Spell(call.target.space));
    std::optional<ViewState> found = Client::Proof<ViewState>(reply, kIsStored);
    client_->Settle(reply, action,
                    [&] { return (found = LoadView(call.target)) && is_ours(*found); });
    return std::move(*found);
  }

  std::vector<std::string> ListNames(const Route& route, const Namespace& space,
                                     const std::string& action) {
    if (!client_->CanSpell(space)) return {};
    std::set<std::string> names;
    for (TableName& each : ListAll<TablePage>({route, {space}}, action + Spell(space))) {
      names.insert(std::move(each.name));
    }
    return {names.begin(), names.end()};
  }

  template <typename Page>
  decltype(Page::items) ListAll(Call call, const std::string& action) {
    if (const auto size = client_->settings().page_size)
      call.query["pageSize"] = std::to_string(*size);
    decltype(Page::items) items;
    std::set<std::string> tokens;
    for (std::string token; tokens.insert(token).second;) {
      call.query["pageToken"] = token;
      const Reply reply = client_->Send(call);
      // Only a namespace can be missing.
      const bool is_root = call.target.space.empty() && !call.query.contains("parent");
      if (reply.Is(404) && token.empty() && !is_root) return items;
      Page page = client_->Read<Page>(reply, action);
      std::ranges::move(page.items, std::back_inserter(items));
      // The empty token is that of the first page.
      token = page.next_token.value_or("");
      if (token.empty()) return items;
    }
    throw Corrupt("cannot {}: the server's pages go round in a circle", action);
  }

  bool HasChildren(const Namespace& space) {
    try {
      return !ListNamespaces(space).empty();
    } catch (const Error& error) {
      // That is how a server with only one level refuses the question.
      if (error.code() != ErrorCode::kInvalid && error.code() != ErrorCode::kUnsupported) throw;
      return false;
    }
  }

  bool Holds(const Namespace& space, const Properties& set, const std::vector<std::string>& gone) {
    const std::optional<Properties> now = LoadNamespace(space);
    return now && std::ranges::includes(*now, set) &&
           std::ranges::none_of(gone, [&](const std::string& key) { return now->contains(key); });
  }

  void SettleDrop(const Reply& reply, const std::string& what,
                  const std::function<bool()>& is_gone) {
    client_->Settle(reply, "drop " + what, [&] {
      try {
        return is_gone();
      } catch (const Error& error) {
        // The right to see a thing may have gone with it.
        if (error.code() != ErrorCode::kForbidden || !IsBareSuccess(reply)) throw;
        return true;
      }
    });
  }

  // Some servers say that in place of 204.
  static bool IsBareSuccess(const Reply& reply) {
    return reply.status == 200 && (reply.body.starts_with("200 OK") ||
                                   reply.body.find_first_not_of("{} \r\n") == std::string::npos);
  }

  bool Drop(const TableName& table, bool purge) {
    const Reply reply = client_->SendFor204(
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
              Encode(CreateRequest(table.name, updates, client_->properties()))};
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
      throw client_->Failed(reply, action).WithHint("change one table in each transaction");
    }
    if (reply.in_doubt || !(reply.Is(400) || reply.Is(404) || reply.Is(409) || reply.Is(422))) {
      throw client_->Failed(reply, action);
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
    throw client_->Failed(reply, action);
  }

  const std::string name_;
  const Properties configured_;  // by the user, without what the server adds
  const std::shared_ptr<Client> client_;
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
