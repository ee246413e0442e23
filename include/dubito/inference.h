#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dubito/fit.h"
#include "dubito/sampler.h"

/// Inference beyond one method on one model: blocks of latents with a method each, a loop of your
/// own, and a density with no model. See docs/composition.md.
namespace dubito {

/// Some of a model's latent sites, and the method that infers them given the others.
struct Block {
  /// A name, a pattern with * and ?, or several of these joined by |. Empty takes every latent
  /// that no other block names.
  std::string sites{};
  Method method{};
  std::optional<Index> batch{};  ///< By default that of the fit's options.

  /// Scalars of the model's graph, whose sum takes the log-likelihood's place for this block. One
  /// that is per row is summed over the rows. The priors still count.
  std::vector<Value> objective{};
};

/// A method whose step is a step of each block in turn. Each latent belongs to one block.
using Blocks = std::vector<Block>;

/// A method that redraws one site from the conditional that you give. Set one of the functions.
/// Each gets the current value of every latent site, and may be called by several threads at once.
struct Conditional {
  std::function<Distribution(const Data& latents)> distribution{};
  std::function<Tensor(const Data& latents, Random& random)> draw{};
};

/// A fit that you step from your own loop. Stepped until it is done, it gives what fit does.
class Inference {
 public:
  /// Checks all that fit checks, and starts the chains.
  Inference(const Model& model, const Data& data, const Method& method = {},
            const FitOptions& options = {});
  Inference(Inference&& other) noexcept;
  Inference& operator=(Inference&& other) noexcept;
  ~Inference();

  /// Steps each block of each chain once. Throws InferenceError if a chain diverges.
  void step();

  /// Steps only this block, counting from 0. It does not count towards `steps` or `done`.
  void step(Index block);

  [[nodiscard]] Index steps() const;  ///< The calls of step() so far.
  [[nodiscard]] bool done() const;    ///< Whether fit would have stopped. You may go on.
  [[nodiscard]] Index chains() const;

  /// Minus the log joint density, or under a guide minus the ELBO, as the last step estimated it:
  /// the mean over the chains. NaN before the first step.
  [[nodiscard]] double loss() const;

  /// A latent site's current value, or a draw from its current guide.
  [[nodiscard]] Tensor value(const std::string& site, Index chain = 0) const;

  /// Moves a site that a sampler or a point estimate holds, in one chain or in all.
  void set(const std::string& site, const Tensor& value, std::optional<Index> chain = {});

  /// Keeps each chain's current values as a draw.
  void keep();

  /// From the draws that you kept; if there are none, from those that fit would have kept by now;
  /// and if there are none of those, from the current values.
  [[nodiscard]] Posterior posterior() const;

  class Engine;

 private:
  std::unique_ptr<Engine> engine_;
};

/// Samples a density that you compute yourself, in float64, with every chain starting at `start`.
/// The posterior has the one site "x". Chains call `log_density` from several threads at once.
Posterior fit(const LogDensity& log_density, const std::vector<double>& start,
              const Method& method = Nuts{}, const FitOptions& options = {});

}  // namespace dubito
