#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dubito/tensor.h"

/// What it takes to write a sampler of your own. Pass it to fit as the method, and it gets chains,
/// kept draws, health checks and the file. See docs/composition.md.
namespace dubito {

/// A stream of random numbers that depends on its seed alone. A fit hands a new one to each step
/// of each chain. It is also a generator for the distributions of <random>.
class Random {
 public:
  using result_type = std::uint64_t;  // NOLINT(readability-identifier-naming)

  explicit Random(std::uint64_t seed) : seed_(seed) {}

  double uniform();  ///< Between 0 and 1, and never either.
  double normal();   ///< With mean 0 and standard deviation 1.

  result_type operator()();
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

 private:
  std::uint64_t seed_;
  std::uint64_t used_ = 0;
};

/// Returns the log density at `position`, up to a constant, and sets each element of `gradient`,
/// which is empty if it is not wanted.
using LogDensity =
    std::function<double(std::span<const double> position, std::span<double> gradient)>;

/// All that changes as one chain runs.
struct SamplerState {
  /// The latent sites end to end, in the model's order and on the unconstrained scale.
  std::vector<double> position{};
  std::vector<double> memory{};  ///< The sampler's own.
};

/// What a fit hands to one step.
struct SamplerStep {
  const LogDensity& log_density;  ///< With its Jacobians, and any batch scaled up to all the rows.
  Random& random;
  Index index = 0;   ///< From 0.
  Index warmup = 0;  ///< Steps below this index are not kept, so they may tune the sampler.

  /// A density or gradient remembered from the last step no longer holds. Set on the first step.
  bool target_changed = false;
};

struct StepReport {
  double log_density = 0;              ///< At the old position or the new, for the health checks.
  std::optional<double> acceptance{};  ///< The probability with which a proposal was accepted.
};

/// Chains call the two functions from several threads at once, each with its own state.
struct Sampler {
  std::string name{};                         ///< As the posterior records it.
  std::function<void(SamplerState&)> init{};  ///< Optional. The position is already at its start.
  std::function<StepReport(SamplerState&, const SamplerStep&)> step{};
  bool uses_gradient = true;  ///< If not, it may also be given discrete sites, as whole numbers.
  bool uses_batches = false;  ///< If so, each step's density is estimated from a batch of rows.
};

/// Moves `position` to a proposal, and returns log q(old | new) - log q(new | old): 0 if symmetric.
using Proposal = std::function<double(std::span<double> position, Random& random)>;

/// Metropolis-Hastings with your own proposal.
Sampler metropolis_hastings(Proposal proposal);

}  // namespace dubito
