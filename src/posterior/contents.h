#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dubito/posterior.h"
#include "dubito/value.h"
#include "encoding/encoding.h"
#include "posterior/fitted_rows.h"
#include "posterior/health.h"
#include "posterior/novelty.h"
#include "predictive/calibration.h"

namespace dubito {

/// How a posterior was fitted. It holds no clock time, path or thread count.
struct FitRecord {
  std::string method;
  std::map<std::string, double> options;  ///< The method's own, with defaults filled in.
  std::map<std::string, std::string> choices;
  Index steps = 0;
  Index warmup = 0;
  Index batch = 0;
  Index chains = 0;
  std::uint64_t seed = 0;
  Index rows = 0;
  std::string network;            ///< The name of a stock network, or empty.
  std::uint64_t fingerprint = 0;  ///< Of all the rows that the fit command read; else 0.
};

/// The distribution of the site that a posterior predicts.
struct Outcome {
  std::string site;
  std::string family;
  std::map<std::string, Value> parameters;
};

/// A posterior is a graph and a table of parameter rows. A draw picks a row and runs the graph
/// with a key: samplers have many rows, while VI has one row and noise nodes.
struct PosteriorContents {
  std::map<std::string, Tensor> table;   ///< [stored rows, shape...] for each global variable.
  std::map<std::string, Value> latents;  ///< Each latent site, in terms of those variables.
  std::optional<Outcome> outcome;
  FitRecord record;
  std::optional<Encoding> encoding;  ///< How a user's file becomes the graph's input and target.
  std::optional<Health> health{};
  std::optional<Calibration> calibration{};

  /// For each per-row latent, the node that draws it from its prior within the outcome.
  std::map<std::string, Value> fresh_draws{};

  // Of a variational fit.
  std::map<std::string, std::string> estimators{};
  std::optional<double> elbo{};

  std::optional<FittedRows> fitted_rows{};  ///< If the fit command made it.

  std::vector<Outcome> other_outcomes{};  ///< The observed sites that `outcome` is not.
  Data sample_stats{};                    ///< Of a Hamiltonian sampler: [stored rows] for each.

  std::optional<Novelty> novelty{};   ///< Only with an encoding.
  std::vector<double> correlation{};  ///< As a Predictive has it.

  /// [rows, features] of made-up rows that are like those of a table.
  std::optional<Tensor> background{};

  // As Posterior gives them.
  std::optional<DescriptionLength> description_length{};
  std::map<std::string, std::vector<double>> hyperparameters{};

  /// The entries of `latents` that are no sites, but values that the model named.
  std::vector<std::string> deterministics{};

  Dimensions dimensions{};

  /// Each version only adds to the last. One that was loaded keeps its own until it changes.
  static constexpr int newest_format = 2;
  int format_version = newest_format;

  [[nodiscard]] Index stored_rows() const;
  [[nodiscard]] ElementType precision() const;

  /// Whether a draw depends on a key, as well as on a stored row.
  [[nodiscard]] bool draws_noise() const;

  /// The number of draws that predict and sample make with these options.
  [[nodiscard]] Index draw_count(const DrawOptions& options) const;

  static const PosteriorContents& of(const Posterior& posterior);
  static Posterior wrap(PosteriorContents contents);
};

}  // namespace dubito
