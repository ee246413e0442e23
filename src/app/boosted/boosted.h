#pragma once

#include "app/boosted/tree_scores.h"
#include "app/networks/network_problem.h"

namespace dubito {

/// The network `boosted`: a gated one that also reads the scores of boosted trees, and splines of
/// the numbers that those used most.
class BoostedInputs {
 public:
  /// Fits the trees, and adds the knots to the encoding of the `plain` network's problem. Null if
  /// neither would tell that network anything.
  static std::shared_ptr<const BoostedInputs> learn(const TrainingSet& set, NetworkProblem& plain,
                                                    const FitOptions& options,
                                                    const Console& console);

  explicit BoostedInputs(TreeScores scores) : scores_(std::move(scores)) {}

  /// No step of a fit changes the scores, or a row's places among the knots. So in fitting they are
  /// inputs of their own, with these values.
  [[nodiscard]] const Data& training() const { return training_; }

  /// What each row counts for. So supple a network would learn by heart noise that counted twice.
  [[nodiscard]] double evidence() const { return 1 / scores_.design_effect(); }

  /// The last hidden layer.
  Value hidden(Model& model, const Encoding& encoding, const Value& features,
               const std::vector<Index>& widths) const;

  /// Makes a fitted posterior compute those inputs from its features.
  void connect(PosteriorContents& contents) const;

 private:
  TreeScores scores_;
  Data training_;
};

/// Gives the default method the settings that suit that network, where the command leaves them
/// open.
void suit_boosted(const FitCommand& command, Index rows, Method& method, FitOptions& options);

}  // namespace dubito
