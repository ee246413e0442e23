#pragma once

#include "inference/plan.h"

namespace dubito {

class Follower;
class Lead;

/// The one loop behind every method. It runs the chains, reports progress, keeps the draws and
/// writes checkpoints. With a lead, the other ranks run some of the chains, to the same result.
Posterior drive(const Plan& plan, Lead* lead = nullptr);

/// What those ranks do meanwhile, with the same plan. It returns once they are dismissed.
void assist(const Plan& plan, Follower& follower);

}  // namespace dubito
