#pragma once

#include <string>

#include "frontends/rest/service.h"
#include "iceberg/catalog/rest/rest_messages.h"
#include "iceberg/commit/retry.h"

// The handler of each route, and what they share.
namespace bergy::server {

struct Call {
  Service& service;
  Catalog& catalog;
  const Request& request;
  TableName name;  // as much of it as the path gives
};

Reply ListNamespaces(const Call& call);
Reply CreateNamespace(const Call& call);
Reply LoadNamespace(const Call& call);
Reply NamespaceExists(const Call& call);
Reply DropNamespace(const Call& call);
Reply UpdateNamespace(const Call& call);
Reply ListTables(const Call& call);
Reply ListViews(const Call& call);

Reply CreateTable(const Call& call);
Reply RegisterTable(const Call& call);
Reply GetTable(const Call& call);
Reply TableExists(const Call& call);
Reply UpdateTable(const Call& call);
Reply DropTable(const Call& call);
Reply RenameTable(const Call& call);
Reply ReportMetrics(const Call& call);
Reply CommitTransaction(const Call& call);

Reply CreateView(const Call& call);
Reply RegisterView(const Call& call);
Reply GetView(const Call& call);
Reply ViewExists(const Call& call);
Reply UpdateView(const Call& call);
Reply DropView(const Call& call);
Reply RenameView(const Call& call);

// Has a commit that another process overtakes tried again, while clients would wait for the reply.
void RepeatIfOvertaken(Try& attempt);

// These throw kInvalid for a name that could not be listed, or be given in a path.
void ValidateName(const Namespace& space);
void ValidateName(const TableName& table);

// From its levels with the unit separator between them.
Namespace ParseNamespace(const std::string& text);

// Its properties. Throws the Refusal for a missing namespace.
Properties RequireNamespace(Catalog& catalog, const Namespace& space);

template <typename Message>
Message BodyOf(const Call& call) {
  return BlamingClient([&] { return rest::Decode<Message>(call.request.body); });
}

template <typename Message>
Reply Ok(const Message& message) {
  return {200, rest::Encode(message)};
}

}  // namespace bergy::server
