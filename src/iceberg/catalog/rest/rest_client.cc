#include "iceberg/catalog/rest/rest_client.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/codec/json.h"

namespace bergy::rest {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLongestMessage = 1000;
// A longer reply of success is not searched for an error, so that metadata is parsed only once.
constexpr size_t kLongestDisguisedError = 4096;

std::string Form(const Properties& fields) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : fields) pairs.push_back(key + '=' + PercentEncode(value));
  return Join(pairs, "&");
}

void ReplaceAll(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; !from.empty() && (at = text.find(from, at)) != std::string::npos;
       at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

// Servers quote what they were sent, as AWS does for a signature that it refuses.
std::string Harmless(std::string text, std::vector<std::string> secrets) {
  std::ranges::sort(secrets, std::greater(), &std::string::size);
  for (const std::string& secret : secrets) {
    ReplaceAll(text, secret, "***");
    ReplaceAll(text, PercentEncode(secret), "***");
  }
  std::ranges::replace_if(text, [](char c) { return static_cast<uint8_t>(c) < ' '; }, ' ');
  return std::string(Utf8Prefix(text, kLongestMessage));
}

struct Complaint : Failure {
  bool is_catalogs = false;  // it has the spec's form, which a gateway's lacks
};

// The spec's error, OAuth2's, AWS's or a gateway's. Nothing if the body is not a JSON object.
std::optional<Complaint> ComplaintIn(const std::string& body) {
  try {
    const Json json = ParseJson(body);
    JsonObject outer(json, "it");
    const Json* error = outer.Find("error");
    if (error != nullptr && error->is_object()) {
      const auto failure = Decode<Failure>(body);
      return Complaint{failure, !failure.type.empty()};
    }
    const Json* output = outer.Find("Output");
    JsonObject object(output != nullptr ? *output : json, "it");
    const auto text = [&](const char* key) {
      return object.Optional<std::string>(key).value_or("");
    };
    const std::string aws_type = text("__type");
    return Complaint{{0, text("error") + aws_type.substr(aws_type.find('#') + 1),
                      text("message") + text("Message") + text("error_description")}};
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool NeedsLogin(int status) { return status == 401 || status == 419; }

// Words the failure in a whole reply, if there is one, and takes from the status any meaning that
// the body does not bear out.
void Judge(Reply& reply, bool harmless) {
  const int status = reply.status;
  const std::string_view body = Trim(reply.body);
  const bool is_page = !body.empty() && !body.starts_with('{');
  const bool claims_success = reply.ok();
  if (claims_success && !is_page && body.size() > kLongestDisguisedError) return;
  const Complaint complaint = ComplaintIn(reply.body).value_or(Complaint{});
  if (claims_success && !is_page && complaint.type.empty() && complaint.code == 0) return;

  reply.type = complaint.type;
  reply.failure = fmt::format("the server answered {}", status);
  if (!complaint.type.empty()) reply.failure += " (" + complaint.type + ')';
  if (!complaint.message.empty()) reply.failure += ": " + complaint.message;
  if (is_page) reply.failure += " with a page that is not a catalog's JSON";

  if (complaint.type == "UnknownOperationException" && status < 500) {
    // Glue says so, with 200, of an endpoint that it lacks.
    reply.status = 501;
    reply.failure += ", so it does not support that";
  } else if (status == 404) {
    if (complaint.is_catalogs && complaint.type != "UnsupportedOperationException") return;
    // It does not say that a table is missing, and must not be taken for that.
    reply.status = 0;
    reply.failure += "; that is no route of a catalog, so check uri and prefix";
  } else if (status < 400 || (is_page && !NeedsLogin(status) && status != 429)) {
    // Whatever answered in the catalog's place may have passed the request on.
    reply.in_doubt = reply.in_doubt || !harmless;
    if (status == 409) reply.status = 0;
  }
}

// Keys from AWS's chain may be replaced at any time.
std::optional<Signing> CurrentSigning(const Settings& settings) {
  std::optional<Signing> signing = settings.signing;
  if (!signing || !signing->keys.id.empty()) return signing;
  signing->keys = DefaultAwsKeys();
  if (!signing->keys.id.empty()) return signing;
  throw Error(ErrorCode::kIo, "SigV4 needs keys, and AWS's usual places have none")
      .WithHint("set client.access-key-id and client.secret-access-key");
}

ErrorCode CodeOf(const Reply& reply) {
  switch (reply.status) {
    case 400:
    case 422:
      return ErrorCode::kInvalid;
    case 403:
      return ErrorCode::kForbidden;
    case 404:
      return ErrorCode::kNotFound;
    case 405:
    case 406:
    case 501:
      return ErrorCode::kUnsupported;
    case 409:
      return ErrorCode::kAlreadyExists;
    default:
      return ErrorCode::kIo;
  }
}

}  // namespace

Client::Client(std::string name, const Properties& properties,
               const std::function<void()>& check_cancelled)
    : name_(std::move(name)) {
  Configure(properties, check_cancelled);
  std::string url = settings_.uri + "/v1/config";
  if (const std::string warehouse = FirstOf(properties, {"warehouse"}); !warehouse.empty()) {
    url += '?' + Form({{"warehouse", warehouse}});
  }
  Config config = Read<Config>(Exchange({"GET", url, "", true}, ""), "get its configuration");
  endpoints_.insert(config.endpoints.begin(), config.endpoints.end());
  // Whom to trust, and which local files to read for that, is not for the server to say.
  const auto is_local = [](const auto& entry) { return entry.first.starts_with("ssl."); };
  std::erase_if(config.overrides, is_local);
  std::erase_if(config.defaults, is_local);
  config.overrides.insert(properties.begin(), properties.end());
  config.overrides.merge(config.defaults);
  Configure(std::move(config.overrides), check_cancelled);
}

// Keeps the connection and the token if it can.
void Client::Configure(Properties properties, const std::function<void()>& check_cancelled) {
  Settings settings = ReadSettings(properties);
  if (!http_ || settings.login != settings_.login) {
    authorization_ = settings.login.authorization;
    renew_at_ = Clock::time_point::max();
  }
  if (!http_ || settings.transport != settings_.transport) {
    http_ = std::make_unique<Http>(settings.transport, check_cancelled);
  }
  properties_ = std::move(properties);
  settings_ = std::move(settings);
}

bool Client::Offers(const Route& route) const {
  if (endpoints_.empty()) {
    // The spec's default set lacks these. Java has that property for older servers with views.
    const std::string_view path = route.path;
    if (path.ends_with("/credentials") || path.ends_with("/register-view")) return false;
    return path.find("views") == std::string_view::npos ||
           EqualsIgnoreCase(FirstOf(properties_, {"view-endpoints-supported"}), "true");
  }
  return endpoints_.contains(fmt::format("{} /v1/{{prefix}}/{}", route.method, route.path));
}

// Whatever stands between here and the server may resolve "..", even if it is escaped.
bool Client::CanSpell(const std::string& name) {
  return !name.empty() && name != "." && name != ".." && name.find('\0') == std::string::npos;
}

bool Client::CanSpell(const Namespace& space) const {
  return !space.empty() && std::ranges::all_of(space, [&](const std::string& level) {
    return CanSpell(level) && level.find(settings_.separator) == std::string::npos;
  });
}

std::string Client::Url(const Call& call) const {
  std::string url = settings_.uri + "/v1";
  if (!settings_.prefix.empty()) url += '/' + settings_.prefix;
  const auto& [space, table] = call.target;
  for (const std::string& segment : Split(call.route.path, '/')) {
    url += '/';
    if (segment == "{namespace}") {
      if (!CanSpell(space)) throw Invalid("catalog {} cannot have such a namespace", name_);
      // A server that asks for a dot between levels asks for it as %2E.
      std::string separator = PercentEncode(settings_.separator);
      if (separator == ".") separator = "%2E";
      for (size_t i = 0; i < space.size(); ++i) {
        url += (i == 0 ? "" : separator) + PercentEncode(space[i]);
      }
    } else if (segment == "{table}" || segment == "{view}") {
      if (!CanSpell(table)) throw Invalid("catalog {} cannot have a table '{}'", name_, table);
      url += PercentEncode(table);
    } else {
      url += segment;
    }
  }
  return call.query.empty() ? url : url + '?' + Form(call.query);
}

Reply Client::Send(const Call& call) {
  if (!Offers(call.route)) {
    throw Unsupported("the server of catalog {} does not offer {} /v1/{{prefix}}/{}", name_,
                      call.route.method, call.route.path);
  }
  HttpRequest request{call.route.method, Url(call), call.body, call.harmless};
  if (!call.body.empty()) request.headers["content-type"] = "application/json";
  return Exchange(std::move(request), call.token);
}

Reply Client::SendFor204(const Call& call) {
  Reply reply = Send(call);
  if (reply.ok() && reply.status != 204) reply.Doubt("only 204 would prove the change");
  return reply;
}

Reply Client::Exchange(HttpRequest request, const std::string& table_token) {
  request.headers.insert(settings_.headers.begin(), settings_.headers.end());
  request.signing = CurrentSigning(settings_);
  const auto send = [&](const std::string& authorization) {
    if (!authorization.empty()) request.headers["authorization"] = authorization;
    return Explained(http_->Send(request), request);
  };
  const std::string first = table_token.empty() ? Authorization("") : Bearer(table_token);
  Reply reply = send(first);
  if (!NeedsLogin(reply.status) || reply.in_doubt) return reply;
  const std::string second = Authorization(first);
  return second == first || second.empty() ? reply : send(second);
}

// Another thread may have replaced a token that was `refused` already.
std::string Client::Authorization(const std::string& refused) {
  const std::scoped_lock lock(login_mutex_);
  if (settings_.login.grant &&
      (authorization_.empty() || authorization_ == refused || Clock::now() >= renew_at_)) {
    FetchToken(*settings_.login.grant);
  }
  return authorization_;
}

void Client::FetchToken(const Grant& grant) {
  HttpRequest request{"POST", grant.url, Form(grant.form), true, settings_.headers};
  request.headers["content-type"] = "application/x-www-form-urlencoded";
  request.headers["authorization"] = grant.authorization;
  if (grant.url.starts_with(settings_.uri + '/')) request.signing = CurrentSigning(settings_);
  const Clock::time_point asked = Clock::now();
  const Reply reply = Explained(http_->Send(request), request);
  const std::string action = fmt::format("cannot get a token for catalog {} from {}", name_,
                                         grant.url.substr(0, grant.url.find('?')));
  // No code but kIo, or a caller would take it for news of a table.
  if (!reply.ok()) throw Error(ErrorCode::kIo, "{}: {}", action, reply.failure);
  try {
    const Json json = ParseJson(reply.body);
    JsonObject object(json, "the reply");
    authorization_ = Bearer(object.Get<std::string>("access_token"));
    // Some servers quote the number.
    const Json* life = object.Find("expires_in");
    const std::optional<int64_t> seconds =
        life == nullptr ? std::nullopt
                        : ParseInteger(life->is_string() ? life->get<std::string>() : Dump(*life));
    renew_at_ =
        seconds ? asked + std::chrono::milliseconds(900) * std::clamp<int64_t>(*seconds, 0, 1 << 30)
                : Clock::time_point::max();
  } catch (const Error& error) {
    throw Error(ErrorCode::kIo, "{}: {}", action, error.what());
  }
}

Reply Client::Explained(HttpReply reply, const HttpRequest& request) const {
  Reply result{std::move(reply)};
  if (result.status != 0) Judge(result, request.harmless);
  if (result.ok()) return result;
  std::vector<std::string> secrets = settings_.secrets;
  const std::string sent = FirstOf(request.headers, {"authorization"});
  secrets.push_back(sent.substr(sent.find(' ') + 1));
  if (request.signing) {
    secrets.insert(secrets.end(),
                   {request.signing->keys.secret, request.signing->keys.session_token});
  }
  result.failure = Harmless(std::move(result.failure), std::move(secrets));
  return result;
}

void Client::Settle(const Reply& reply, const std::string& action,
                    const std::function<bool()>& is_done) const {
  if (reply.ok()) return;
  try {
    if (reply.in_doubt && is_done()) return;
  } catch (const Error& error) {
    throw Failed(reply, action).WithHint(error.what());
  }
  throw Failed(reply, action);
}

Error Client::Failed(const Reply& reply, const std::string& action) const {
  if (reply.in_doubt) {
    return {ErrorCode::kCommitUnknown, "the request to {} may have been carried out: {}", action,
            reply.failure};
  }
  Error error(CodeOf(reply), "cannot {}: {}", action, reply.failure);
  if (!NeedsLogin(reply.status)) return error;
  return std::move(error).WithHint(
      fmt::format("check catalog.{0}.token or catalog.{0}.credential", name_));
}

}  // namespace bergy::rest
