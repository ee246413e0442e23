#pragma once

#include "app/compare/run.h"
#include "ranks/payload.h"

/// How a run runs on one rank while its sink is on another.
namespace dubito {

class Follower;

Payload request_payload(const RunRequest& order);

/// Runs the run of each request that the lead sends, until the follower is dismissed.
void serve_runs(const CompareCommand& command, const ComparePlan& plan, Follower& follower);

/// Does at the real sink what the run did at its stand-in.
void replay(const Payload& update, RunSink& sink);

}  // namespace dubito
