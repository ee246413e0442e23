#pragma once

#include "app/datasets/training_set.h"
#include "graph/passes.h"
#include "posterior/contents.h"

/// The frozen layers in front of the random ones. They run once for each row, and all else is
/// learnt from their results.
namespace dubito {

struct Backbone {
  Bindings results;  ///< Each input of the remaining model, in terms of the whole model's.
  Data rows{};       ///< Those for the training rows, and the targets.
};

/// The frozen part of a model, at each of some rising lengths of its padded inputs. A row takes the
/// shortest that holds its tokens.
Bindings frozen_part(const Encoding& encoding, std::span<const Index> lengths,
                     const std::function<Model(std::optional<Index> length)>& model_at);

/// Computes the backbone's rows. One takes about `row_work` multiply-adds.
void run_backbone(Backbone& backbone, Index row_work, const TrainingSet& set,
                  const FitOptions& options, const Console& console);

/// The results as the data of a model of their own, which is quick to run.
struct FeatureSet {
  TrainingSet set;
  Value input;  ///< Its packed input, in terms of the whole model's.
};

/// Makes a posterior of the remaining model one of that set.
FeatureSet on_features(PosteriorContents& contents, const Backbone& backbone,
                       const TrainingSet& set);

/// Replaces those variables in all that the posterior predicts.
void substitute_inputs(PosteriorContents& contents, const Bindings& bindings);

}  // namespace dubito
