#pragma once

#include "frontends/connect/session.h"
#include "spark/plan/row_type.h"

// What each of the larger requests does to a session.
namespace bergy::connect {

// execute.cc. Sends all of the operation's replies but for a failure, which it throws.
void Execute(ClientSession& session, const proto::ExecutePlanRequest& request,
             const std::shared_ptr<Operation>& operation, Texts& texts);

// commands.cc. Returns the reply, unless the statement's result is all that there is to say.
std::optional<proto::ExecutePlanResponse> RunCommand(Decoder& decoder,
                                                     const proto::Command& command);

// analyze.cc
proto::AnalyzePlanResponse Analyze(ClientSession& session, const proto::AnalyzePlanRequest& request,
                                   Texts& texts);

// config.cc
proto::ConfigResponse Configure(ClientSession& session, const proto::ConfigRequest& request);

}  // namespace bergy::connect
