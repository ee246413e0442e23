#pragma once

#include "inference/chains/chain_run.h"
#include "ranks/payload.h"

/// How a chain runs on one rank while its desk is on another.
namespace dubito {

class Follower;

Letter brief_for(ChainOrder order);

/// Runs the chain of each brief that the lead sends, until the follower is dismissed.
template <class T>
void serve_chains(const CompiledPlan<T>& compiled, Follower& follower);

/// Does at the real desk what the chain did at its stand-in. Returns whether it has handed in.
bool replay(const Letter& letter, ChainDesk& desk);

}  // namespace dubito
