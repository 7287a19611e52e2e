// The part of Statement that finds functions and variables, and the properties that keep functions.

#include "exec/session/functions.h"

#include <algorithm>

#include "base/text.h"
#include "exec/files/file_options.h"
#include "spark/parser/commands/commands.h"

namespace bergy::exec {
namespace {

constexpr std::string_view kPrefix = "bergy.function.";
// A SQL catalog's property holds no more characters. A shorter piece is the text's last.
constexpr size_t kPiece = 1000;

constexpr size_t kDeepestCalls = 32;
// Functions that each call the one before twice would otherwise grow without bound.
constexpr size_t kMostInnerCalls = 10'000;

std::string FunctionKey(const std::string& name, std::string_view part) {
  return fmt::format("{}{}.{}", kPrefix, name, part);
}

Properties PropertiesOf(const NamespaceName& owner) {
  return owner.catalog->LoadNamespace(owner.space).value_or(Properties());
}

std::vector<std::string> KeysOf(const Properties& properties, const std::string& name) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : properties) {
    if (key.starts_with(FunctionKey(name, ""))) keys.push_back(key);
  }
  return keys;
}

}  // namespace

std::optional<StoredFunction> LoadFunction(const NamespaceName& owner, const std::string& name) {
  Properties properties = PropertiesOf(owner);
  if (!properties.contains(FunctionKey(name, "0"))) return std::nullopt;
  StoredFunction function{"", {owner.catalog->name(), owner.space}};
  for (size_t i = 0; Utf8Length(function.text) == i * kPiece; ++i)
    function.text += properties[FunctionKey(name, std::to_string(i))];
  if (const std::string& catalog = properties[FunctionKey(name, "catalog")]; !catalog.empty())
    function.position.catalog = catalog;
  if (const std::string& space = properties[FunctionKey(name, "namespace")]; !space.empty()) {
    function.position.space = spark::TokenStream::Whole(
        space, [](spark::TokenStream& in) { return in.DottedName().parts; });
  }
  return function;
}

void StoreFunction(const NamespaceName& owner, const std::string& name,
                   const StoredFunction& function) {
  Catalog& catalog = *owner.catalog;
  Properties set = {{FunctionKey(name, "namespace"), Name{function.position.space}.ToString()}};
  if (function.position.catalog != catalog.name())
    set[FunctionKey(name, "catalog")] = function.position.catalog;
  const std::string text = function.text + (Utf8Length(function.text) % kPiece == 0 ? " " : "");
  std::string_view rest = text;
  for (size_t i = 0; !rest.empty(); ++i)
    rest.remove_prefix(
        (set[FunctionKey(name, std::to_string(i))] = Utf8Prefix(rest, kPiece)).size());
  const std::optional<Properties> old = catalog.LoadNamespace(owner.space);
  if (!old) return catalog.CreateNamespace(owner.space, set);
  std::vector<std::string> stale = KeysOf(*old, name);
  std::erase_if(stale, [&](const std::string& key) { return set.contains(key); });
  catalog.UpdateNamespace(owner.space, set, stale);
}

void RemoveFunction(const NamespaceName& owner, const std::string& name) {
  owner.catalog->UpdateNamespace(owner.space, {}, KeysOf(PropertiesOf(owner), name));
}

std::vector<std::string> ListFunctions(const NamespaceName& owner) {
  std::vector<std::string> names;
  for (const auto& [key, value] : PropertiesOf(owner)) {
    if (IsFunctionProperty(key) && key.ends_with(".0"))
      names.push_back(key.substr(kPrefix.size(), key.size() - kPrefix.size() - 2));
  }
  return names;
}

bool IsFunctionProperty(const std::string& key) { return key.starts_with(kPrefix); }

Expr Statement::Variable(const std::string& name) {
  const auto found = temporaries_->variables.find(name);
  if (in_stored_ || found == temporaries_->variables.end()) return nullptr;
  RequireStorable("variable " + name);
  used_definitions_ = true;
  return bound::ConstantOf(found->second.value, found->second.type);
}

std::shared_ptr<const spark::UserFunction> Statement::FindFunction(const std::string& name) {
  return FormatReadBy(name) ? nullptr : FindRoutine({Split(name, '.')});
}

std::shared_ptr<const Routine> Statement::FindRoutine(const Name& name) {
  const std::string own = Lower(name.parts.back());
  const auto temporary = temporaries_->functions.find(own);
  if (name.parts.size() == 1 && !in_stored_ && temporary != temporaries_->functions.end()) {
    RequireStorable("temporary function " + own);
    return temporary->second;
  }
  // A view that another engine stored may be from anywhere, and still call the engine's functions.
  if (name.parts.size() == 1 &&
      (position_.space.empty() || !session.catalogs.Find(position_.catalog)))
    return nullptr;
  const Table place = Identify(name);
  if (!place.catalog) return nullptr;
  const NamespaceName owner{place.catalog, place.name.space};
  const std::string key = owner.ToString() + '.' + own;
  if (const auto known = stored_functions_.find(key); known != stored_functions_.end())
    return known->second;
  std::optional<StoredFunction> stored;
  try {
    stored = LoadFunction(owner, own);
  } catch (const Error& error) {
    // The engine's functions need no right to read a namespace.
    const bool is_closed =
        error.code() == ErrorCode::kForbidden || error.code() == ErrorCode::kUnsupported;
    if (!is_closed || name.parts.size() > 1 || !FindEngineFunction(own)) throw;
  }
  if (!stored) return stored_functions_[key] = nullptr;
  Routine function{{key}, stored->position};
  Inside(function, name.offset, [&](spark::Analyzer& /*inner*/) {
    function.definition = spark::TokenStream::Whole(stored->text, [&](spark::TokenStream& in) {
      ComputeNames(in);
      return spark::ParseFunction(in, {{{own}}});
    });
  });
  return stored_functions_[key] = std::make_shared<Routine>(std::move(function));
}

void Statement::Inside(const Routine& function, size_t offset,
                       const std::function<void(spark::Analyzer&)>& work) {
  std::vector<std::string> open = open_functions_;
  open.push_back(function.name);
  if (const auto first = std::ranges::find(open, function.name); first + 1 != open.end()) {
    throw Invalid("function {} would call itself: {}", function.name,
                  Join({first, open.end()}, " -> "))
        .As("CYCLIC_FUNCTION_REFERENCE");
  }
  if (open.size() > kDeepestCalls) throw Invalid("functions nest deeper than {}", kDeepestCalls);
  if (open.size() > 1 && ++inner_calls_ > kMostInnerCalls)
    throw Invalid("the statement's functions make more than {} calls", kMostInnerCalls);
  const bool is_being_defined = &function == defining_;
  const spark::Setting within(open_functions_, std::move(open));
  const spark::Setting place(outermost_view_, std::optional(outermost_view_.value_or(offset)));
  const spark::Setting there(position_, function.position);
  const spark::Setting then(visible_views_, function.sees);
  const spark::Setting stored(in_stored_, !function.definition.is_temporary && !is_being_defined);
  spark::Analyzer inner(*this, outermost_view_);
  try {
    work(inner);
  } catch (const Error& error) {
    if (is_being_defined) throw;
    throw error.Within("in function " + function.name).At(offset);
  }
}

void Statement::Enter(const spark::UserFunction& function, size_t offset,
                      const std::function<void(spark::Analyzer&)>& work) {
  used_definitions_ = true;
  if (&function != defining_ && function.definition.reads_data == true) reads_data_ = true;
  Inside(static_cast<const Routine&>(function), offset, work);
}

void Statement::CheckFunction(const Routine& function) {
  const plan::CreateFunction& definition = function.definition;
  const spark::Setting<const Routine*> checked(defining_, &function);
  storing_ = definition.is_temporary ? "" : "function";
  spark::ResultOf(analyzer, function);
  if (reads_data_ && definition.reads_data == false) {
    throw Invalid("function {} reads a table, so it cannot be CONTAINS SQL", function.name)
        .WithHint("write READS SQL DATA, or neither")
        .As("INVALID_SQL_FUNCTION_DATA_ACCESS");
  }
  if (read_pipe()) throw Invalid("a function cannot read a pipe, whose rows come only once");
  if (definition.is_temporary) return;
  // The variables in IDENTIFIER(...) show only in its text.
  try {
    spark::TokenStream in(definition.text, 0);
    ComputeNames(in);
    spark::ParseFunction(in, {});
  } catch (Error& error) {
    throw std::move(error).At(definition.name.offset);
  }
}

}  // namespace bergy::exec
