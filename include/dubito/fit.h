#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dubito/guide.h"
#include "dubito/model.h"
#include "dubito/posterior.h"

namespace dubito {

// One struct for each method. An option left unset takes the default in docs/methods.md.

/// Cosine restarts on preconditioned SGHMC. The default for networks: it needs no tuning.
struct RecastAdaptive {
  std::optional<double> rate{};
  std::optional<Index> cycle{};
  std::optional<double> temperature{};
  std::optional<double> momentum{};
  std::optional<double> muon{};
};

/// Langevin dynamics with cosine restarts (Seedat and Kanan 2019).
struct Recast {
  std::optional<double> rate{};
  std::optional<Index> cycle{};
  std::optional<double> temperature{};
};

/// Langevin dynamics with a decaying step (Welling and Teh 2011).
struct Sgld {
  std::optional<double> rate{};
  std::optional<double> temperature{};
};

/// Stochastic gradient Hamiltonian Monte Carlo (Chen, Fox and Guestrin 2014).
struct Sghmc {
  std::optional<double> rate{};
  std::optional<double> temperature{};
  std::optional<double> momentum{};
};

/// Hamiltonian Monte Carlo on all the rows (Neal 1995).
struct Hmc {
  std::optional<double> acceptance{};
  std::optional<Index> leapfrogs{};
  std::optional<std::string> mass{};  ///< "auto", "dense" or "diagonal".
};

/// The No-U-Turn sampler on all the rows (Hoffman and Gelman 2014).
struct Nuts {
  std::optional<double> acceptance{};
  std::optional<Index> depth{};
  std::optional<std::string> mass{};       ///< "auto", "dense" or "diagonal".
  std::optional<std::string> hierarchy{};  ///< "as-written" or "non-centred".
};

/// Microcanonical Langevin Monte Carlo on all the rows (Robnik et al. 2023). On a network, each
/// chain starts as a member of an ensemble (Sommer et al. 2025).
struct Mclmc {
  std::optional<double> energy_error{};  ///< Its variance in one step, for each parameter.
  std::optional<Index> ensemble_steps{};
};

/// Random-walk Metropolis-Hastings on all the rows. It needs no gradient.
struct Metropolis {
  std::optional<double> acceptance{};
};

/// Draws each finite discrete latent from its exact conditional, on all the rows.
struct Gibbs {};

/// MC dropout (Gal and Ghahramani 2016).
struct Dropout {
  std::optional<double> learning_rate{};
  std::optional<double> dropout{};        ///< The share of inputs dropped.
  std::optional<std::string> layers{};    ///< "all" or "dense".
  std::optional<std::string> schedule{};  ///< Of Adam's step: "cosine" or "constant".
  std::optional<double> validation{};
};

/// Black-box variational inference. On a network, by default, Blundell et al.'s (2015).
struct Variational {
  std::optional<double> learning_rate{};
  std::optional<std::string> noise{};  ///< "local" or "shared".
  std::optional<double> kl_weight{};
  Guide guide{};  ///< Sites that it does not bind get mean field.

  /// More updates of a mean field from each gradient, by importance sampling (Sakaya and Klami
  /// 2017).
  std::optional<Index> reuse{};
};

/// Improved variational online Newton: a Gaussian for each parameter (Shen et al. 2024).
struct Ivon {
  std::optional<double> learning_rate{};
  std::optional<double> temperature{};
  std::optional<double> validation{};
};

/// A Gaussian with the moments of an optimiser's late iterates (Maddox et al. 2019).
struct Swag {
  std::optional<double> learning_rate{};
  std::optional<Index> rank{};
  std::optional<double> validation{};
};

/// Plain networks from independent starts (Lakshminarayanan, Pritzel and Blundell 2017).
struct Ensemble {
  std::optional<double> learning_rate{};
  std::optional<double> validation{};
};

/// An ensemble whose members each resample the rows.
struct Bootstrap {
  std::optional<double> learning_rate{};
  std::optional<double> validation{};
};

/// The posterior's mode: one point, with no epistemic uncertainty.
struct Map {
  std::optional<double> learning_rate{};
  std::optional<double> validation{};
};

/// A Gaussian around the mode, with linearised predictions (MacKay 1992).
struct LaplaceApproximation {
  std::optional<double> learning_rate{};
  std::optional<double> validation{};
  /// "auto", "hessian", "full", "kronecker" or "diagonal".
  std::optional<std::string> curvature{};
  std::optional<std::string> layers{};   ///< "all" or "last".
  std::optional<double> prior_factor{};  ///< On the priors' scales; 1 keeps the model's own.
};

/// Probabilistic backpropagation (Hernández-Lobato and Adams 2015), for dense ReLU layers and
/// normal noise.
struct Pbp {
  std::optional<Index> passes{};
  std::optional<std::string> prior{};  ///< "auto", "learnt" or "model".
};

/// Noisy weights of the least description length, under a learnt mixture of Gaussians (Hinton and
/// van Camp 1993).
struct Mdl {
  std::optional<double> learning_rate{};
  std::optional<Index> components{};
};

/// A generative adversarial network: one point, whose simulated rows a critic cannot tell from the
/// data (Goodfellow et al. 2014). It needs no likelihood.
struct Adversarial {
  std::optional<std::string> game{};  ///< "plain" or "wasserstein".
  std::optional<double> learning_rate{};
  std::optional<double> penalty{};  ///< On the critic's slope.
  std::optional<Index> critic_units{};
};

/// Variational inference with a learnt density ratio in the likelihood's place (Tran, Ranganath
/// and Blei 2017).
struct LikelihoodFree {
  std::optional<std::string> guide{};  ///< "full-rank", "mean-field" or "flow".
  std::optional<Index> critic_units{};
};

// A user's own methods, from sampler.h and inference.h.
struct Sampler;
struct Conditional;
struct Block;

struct CustomMethod;

/// Any of the types above, or a method and its options by their command-line names.
class Method {
 public:
  /// RecastAdaptive, unless `fit` finds that an exact sampler suits the model: see docs/methods.md.
  Method();

  // NOLINTBEGIN(google-explicit-constructor)
  Method(const RecastAdaptive& options);
  Method(const Recast& options);
  Method(const Sgld& options);
  Method(const Sghmc& options);
  Method(const Hmc& options);
  Method(const Nuts& options);
  Method(const Mclmc& options);
  Method(const Metropolis& options);
  Method(const Gibbs& options);
  Method(const Dropout& options);
  Method(const Variational& options);
  Method(const Ivon& options);
  Method(const Swag& options);
  Method(const Ensemble& options);
  Method(const Bootstrap& options);
  Method(const Map& options);
  Method(const LaplaceApproximation& options);
  Method(const Pbp& options);
  Method(const Mdl& options);
  Method(const Adversarial& options);
  Method(const LikelihoodFree& options);
  Method(const Sampler& sampler);
  Method(const Conditional& conditional);
  Method(const std::vector<Block>& blocks);
  // NOLINTEND(google-explicit-constructor)

  /// `options` take numbers and `choices` words.
  /// Throws InputError for an unknown method, an option not its own or a value out of range.
  explicit Method(std::string name, std::map<std::string, double> options = {},
                  std::map<std::string, std::string> choices = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::map<std::string, double>& options() const { return options_; }
  [[nodiscard]] const std::map<std::string, std::string>& choices() const { return choices_; }
  [[nodiscard]] const Guide& guide() const { return guide_; }

  /// False for `Method()`, which leaves the choice to `fit`.
  [[nodiscard]] bool is_named() const { return is_named_; }

 private:
  friend struct CustomMethod;
  explicit Method(std::shared_ptr<const CustomMethod> custom);

  std::shared_ptr<const CustomMethod> custom_;
  std::string name_;
  std::map<std::string, double> options_;
  std::map<std::string, std::string> choices_;
  Guide guide_;
  bool is_named_ = true;
};

struct Progress {
  Index step = 0;   ///< Steps done, over all chains. It starts again if a fit lowers its rate.
  Index steps = 0;  ///< Steps to do, over all chains.
  double loss = 0;  ///< The recent mean negative log-likelihood of a training row.

  /// Names work that follows the steps, such as "curvature". The two counts are then of its parts.
  const char* stage = nullptr;
};

/// Lets a fit that was cancelled or killed go on, to the very result of an unbroken one. See
/// docs/large-fits.md.
struct Checkpoints {
  std::filesystem::path folder{};  ///< Made if absent, and removed at the end. Empty for none.
  bool resume = false;  ///< Go on from what it holds. Throws InputError if that is another fit's.
  double seconds = 60;  ///< Between checkpoints. A cancelled fit writes one too.
  bool keep = false;  ///< Leave the last checkpoint, for a caller that has yet to save the result.

  std::function<void(const std::string&)> note{};  ///< Told where a fit resumes.
  std::function<void(const std::string&)> warn{};  ///< Told of trouble that does not stop the fit.
};

/// What is left unset is chosen to suit the method and the model.
struct FitOptions {
  std::optional<Index> steps{};   ///< For each chain.
  std::optional<Index> warmup{};  ///< Steps before the first kept draw.
  std::optional<Index> keep{};    ///< The most draws to store from each chain.
  std::optional<Index> batch{};   ///< The most rows in a step.
  std::optional<Index> chains{};  ///< Also an ensemble's members.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is every core that the process may use. Results do not depend on it.
  Precision precision = Precision::automatic;

  /// Called every few steps, by one thread at a time. Returning false makes fit throw Cancelled.
  std::function<bool(const Progress&)> progress{};

  Checkpoints checkpoints{};

  /// Where every chain starts, in place of a site's own Start. Each is named and shaped as one row
  /// of a model file's draws, such as "noise:log".
  Data start{};

  /// "cpu" is dubito's own engine. "cuda" and "pjrt:PLUGIN" run through XLA.
  std::string device = "cpu";
};

/// Infers the sites that `data` does not name. Throws InferenceError if a chain diverges.
Posterior fit(const Model& model, const Data& data, const Method& method = {},
              const FitOptions& options = {});

}  // namespace dubito
